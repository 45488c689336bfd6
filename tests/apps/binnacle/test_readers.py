"""Other programs can open what binnacle writes, and find the right numbers there."""

import shutil
import unittest

import h5py
import harness
import numpy as np
import samples
import test_vtkhdf
from numpy.testing import assert_allclose, assert_array_equal

BITSHUFFLE = 32008
HALF = "--region=0,0.5,0,1,0,1"


class Copies(harness.Case):
    def test_yt_loads_what_is_generated_sorted_and_extracted(self):
        yt = self.reader("yt")
        yt.set_log_level("error")
        for model in ("plummer", "uniform"):
            names = [f"{model}{suffix}.hdf5" for suffix in ("", "-sorted", "-part")]
            self.succeeds("generate", names[0], "--model", model, "-n", 300)
            self.succeeds("sort", *names[:2])
            self.succeeds("extract", *names[1:], "--sphere=0.5,0.5,0.5,0.5", "--fields=Masses")
            for name in names:
                data, stored = yt.load(name).all_data(), self.open(name)["PartType1"]
                order = np.argsort(data["PartType1", "ParticleIDs"].d)
                expected = stored["Coordinates"][()][np.argsort(stored["ParticleIDs"])]
                assert_array_equal(data["PartType1", "Coordinates"].d[order], expected)
                assert_array_equal(data["PartType1", "Masses"].d, 1 / 300)

    def test_netcdf_appends_to_a_copy(self):
        netcdf = self.reader("netCDF4")
        columns = dict(zip(("x", "y", "z", "mass", "heat"), samples.random.random((5, 80))))
        with netcdf.Dataset("in.nc", "w") as file:
            file.createDimension("particle", 80)
            for name, values in columns.items():
                file.createVariable(name, "f8", ("particle",))[:] = values
        self.succeeds("sort", "in.nc", "sorted.nc")
        self.succeeds("extract", "sorted.nc", "part.nc", HALF)
        self.assertEqual(
            self.succeeds("extract", "in.nc", "few.nc", HALF, "--fields=mass").stderr, ""
        )
        for name in ("sorted.nc", "part.nc", "few.nc"):
            with netcdf.Dataset(name, "a") as file:
                file.createVariable("twice", "f8", ("particle",))[:] = 2 * file["mass"][:]
            with netcdf.Dataset(name) as file:
                rows = file["binnacle/sets/0/permutation"][:]
                self.assertEqual(len(rows), 80 if name == "sorted.nc" else sum(columns["x"] < 0.5))
                assert_array_equal(file["twice"][:], 2 * columns["mass"][rows])
            self.succeeds("sort", name, "again.nc", "--force")
        self.succeeds("cells", "in.nc", "cells.nc", "--level", 1)
        netcdf.Dataset("cells.nc", "a").close()

    def test_vtk_finds_the_same_points_in_each_cell(self):
        io = self.reader("vtkmodules.vtkIOHDF")
        cells = test_vtkhdf.VERTICES
        test_vtkhdf.unstructured(cells).close()
        self.succeeds("sort", "in.h5", "sorted.h5")
        self.succeeds("extract", "sorted.h5", "part.h5", HALF)
        points = self.open("in.h5")["VTKHDF/Points"][()]
        for name, expected in (
            ("sorted.h5", cells),
            ("part.h5", test_vtkhdf.cells_within_half(cells)),
        ):
            reader = io.vtkHDFReader()
            reader.SetFileName(name)
            reader.Update()
            grid = reader.GetOutputAsDataSet()
            self.assertEqual(grid.GetNumberOfCells(), len(expected))
            for number, rows in enumerate(expected):
                cell = grid.GetCell(number)
                ids = [cell.GetPointId(i) for i in range(cell.GetNumberOfPoints())]
                assert_array_equal([grid.GetPoint(i) for i in ids], points[rows])

    @unittest.skipUnless(h5py.h5z.filter_avail(BITSHUFFLE), "the bitshuffle plugin is missing")
    def test_bitshuffle_keeps_its_parameters(self):
        with samples.gadget(counts=(4000,)) as file:
            # The options are the size of a block, and then 2 for LZ4.
            for name, options in (("Bare", ()), ("Packed", (0, 2)), ("Blocks", (512, 2))):
                file["PartType0"].create_dataset(
                    name, data=np.arange(4000) % 2, compression=BITSHUFFLE, compression_opts=options
                )
        self.sorts("in.h5")
        self.extracts([(0, 0.5), (0, 1), (0, 1)])
        for result in ("sorted.h5", "part.h5"):
            old, new = self.open("in.h5")["PartType0"], self.open(result)["PartType0"]
            for name in ("Bare", "Packed", "Blocks"):
                parameters = [g[name].id.get_create_plist().get_filter(0)[2] for g in (old, new)]
                self.assertEqual(*parameters)
            self.assertLess(new["Packed"].id.get_storage_size(), new["Packed"].nbytes / 10)

    def test_pandas_gets_its_rows_back_with_their_index(self):
        pandas = self.reader("pandas")
        self.reader("tables")
        frame = pandas.DataFrame(samples.random.random((90, 3)), columns=["mass", "y", "x"])
        frame["kind"] = np.arange(90) % 4
        frame.index = pandas.Index(np.arange(90) * 7)
        table = {"format": "table"}
        by_number = ["--positions", "values_block_0:2,values_block_0:1"]
        for form, flags in (({}, []), (table | {"data_columns": True}, []), (table, by_number)):
            frame.to_hdf("in.h5", key="p", mode="w", **form)
            self.succeeds("sort", "in.h5", "sorted.h5", "--force", *flags)
            self.succeeds("extract", "sorted.h5", "part.h5", "-f", "--region=0,0.5,0,1", *flags)
            for name, kept in (("sorted.h5", frame), ("part.h5", frame[frame.x < 0.5])):
                found = pandas.read_hdf(name, "p")
                self.assertFalse(found.index.is_monotonic_increasing)
                pandas.testing.assert_frame_equal(found.sort_index(), kept)


class Grids(harness.Case):
    """Each axis has its own bounds and number of cells, so that no two can be taken for another."""

    BOUNDS = [(0.1, 0.9), (0, 1), (0.25, 0.5)]

    def each_grid(self):
        """Writes grid.h5, and yields its edges and its quantities by x, y and z."""
        with samples.gadget(counts=(2000,)) as file:
            file["Header"].attrs["Time"] = 2.5
            heat = file["PartType0/Heat/Per.Mass"] = samples.random.random(2000)
            points, masses = (file["PartType0"][name][()] for name in ("Coordinates", "Masses"))
        region = "--region=" + ",".join(str(bound) for pair in self.BOUNDS for bound in pair)
        for cells in ((4, 3, 2), (1, 5, 3), (6, 2, 1)):
            sizes = ",".join(map(str, cells))
            self.grids("in.h5", "--cells", sizes, "--scheme=ngp", region, "--sum=Heat/Per.Mass")
            mass, edges = np.histogramdd(points, cells, self.BOUNDS, weights=masses)
            total = np.histogramdd(points, cells, self.BOUNDS, weights=heat)[0]
            density = mass * mass.size / 0.2
            yield edges, {"mass": mass, "density": density, "sum_Heat_Per_Mass": total}

    def test_vtk(self):
        io = self.reader("vtkmodules.vtkIOHDF")
        version = self.reader("vtkmodules.vtkCommonCore").vtkVersion
        if (version.GetVTKMajorVersion(), version.GetVTKMinorVersion()) < (9, 3):
            self.skipTest("VTK reads the cell data of an image only from version 9.3 on")
        to_numpy = self.reader("vtkmodules.util.numpy_support").vtk_to_numpy
        for edges, quantities in self.each_grid():
            reader = io.vtkHDFReader()
            reader.SetFileName("grid.h5")
            reader.Update()
            image = reader.GetOutputAsDataSet()
            assert_allclose(image.GetBounds(), np.ravel(self.BOUNDS), atol=1e-15)
            self.assertEqual(image.GetDimensions(), tuple(map(len, edges)))
            for name, values in quantities.items():
                found = to_numpy(image.GetCellData().GetArray(name))
                assert_allclose(found, values.ravel("F"), rtol=1e-13)
            del reader

    def test_xarray_and_netcdf(self):
        xarray, netcdf = self.reader("xarray"), self.reader("netCDF4")
        for edges, quantities in self.each_grid():
            with xarray.open_dataset("grid.h5", engine="netcdf4") as grid:
                self.assertEqual(grid.attrs["time"], 2.5)
                for axis, bounds in zip("xyz", edges):
                    assert_allclose(grid[axis], (bounds[1:] + bounds[:-1]) / 2)
                for name, values in quantities.items():
                    assert_allclose(grid[name].transpose("x", "y", "z"), values, rtol=1e-13)
            with netcdf.Dataset("grid.h5") as grid:
                self.assertEqual(grid["mass"].dimensions, ("z", "y", "x"))

    def test_yt(self):
        yt = self.reader("yt")
        yt.set_log_level("error")
        for number, (edges, quantities) in enumerate(self.each_grid()):
            # yt remembers a file by its name.
            grid = yt.load(shutil.copy("grid.h5", f"grid{number}.vtkhdf"))
            self.assertEqual(grid.current_time.d, 2.5)
            cells = grid.all_data()
            centers = np.column_stack([cells["index", axis].to("code_length").d for axis in "xyz"])
            places = tuple(np.digitize(x, bounds) - 1 for x, bounds in zip(centers.T, edges))
            self.assertEqual(len(set(zip(*places))), quantities["mass"].size)
            for name, values in quantities.items():
                assert_allclose(cells["gdf", name].d, values[places], rtol=1e-13)


if __name__ == "__main__":
    harness.main()
