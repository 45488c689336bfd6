"""The programs that read an input, or its format, can use what binnacle makes of it."""

import importlib
import importlib.util
import unittest

import h5py
import harness
import numpy as np
import samples
import test_vtkhdf
from numpy.testing import assert_array_equal

BITSHUFFLE = 32008
HALF = "--region=0,0.5,0,1,0,1"


class Readers(harness.Case):
    def reader(self, name):
        if importlib.util.find_spec(name.partition(".")[0]) is None:
            self.skipTest(f"{name} is not installed")
        return importlib.import_module(name)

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


if __name__ == "__main__":
    harness.main()
