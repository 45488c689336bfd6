"""A copy of a SWIFT snapshot has a true /Cells, and true counts on each type."""

import itertools
import subprocess
import unittest

import check
import h5py
import harness
import numpy as np
import samples
from numpy.testing import assert_allclose, assert_array_equal
from test_ranks import MPIEXEC, contents, launcher

SIDE = 3
CENTRES = (np.array(list(itertools.product(range(SIDE), repeat=3))) + 0.5) / SIDE
HALF = [(0.8, 0.3), (0, 1), (0.1, 0.9)]


def snapshot(names=("in.h5",), counts=(600, 90, 3), offsets="OffsetsInFile"):
    """Deals the cells out to the files at random. The last type is in the last file alone."""
    owners = samples.random.integers(len(names), size=len(CENTRES))
    owners[0] = len(names) - 1
    files = [samples.gadget(name, (), counts) for name in names]
    for number, count in enumerate(counts):
        name = f"PartType{number}"
        cells = samples.random.integers(len(CENTRES), size=count) * (number < 2)
        sizes = np.bincount(cells, minlength=len(CENTRES))
        firsts = np.zeros_like(sizes)
        for owner, file in enumerate(files):
            own = samples.random.permutation(np.flatnonzero(owners == owner))
            firsts[own] = np.cumsum(sizes[own]) - sizes[own]
            points = np.repeat(CENTRES[own], sizes[own], axis=0)
            if len(points) or not count:
                samples.add_type(file, number, len(points))
                points += (samples.random.random(points.shape) - 0.5) / SIDE
                file[name]["Coordinates"][...] = points
                file[name].attrs.update(NumberOfParticles=[len(points)])
                file[name].attrs.update(TotalNumberOfParticles=[count])
        for file in files:
            for table, values in (("Counts", sizes), (offsets, firsts), ("Files", owners)):
                file[f"Cells/{table}/{name}"] = values
    for file in files:
        file["Header"].attrs.update(Code=np.bytes_("SWIFT"), NumFilesPerSnapshot=len(names))
        file["Cells/Centres"] = CENTRES
        description = file.create_group("Cells/Meta-data")
        description.attrs.update(nr_cells=[SIDE**3], dimension=[SIDE] * 3, size=[1 / SIDE] * 3)
        file.close()


class Swift(harness.Case):
    def has_cells(self, name, shape):
        """The grid has this shape, in row-major order, and every particle is in its cell."""
        with h5py.File(name) as file:
            check.check_swift_cells(file)
            cells = file["Cells"]
            assert_array_equal(cells["Meta-data"].attrs["dimension"], shape)
            size, centres = cells["Meta-data"].attrs["size"], cells["Centres"][()]
            assert_allclose(centres - centres[0], np.indices(shape).reshape(3, -1).T * size)
            for kind, counts in cells["Counts"].items():
                order = np.argsort(cells["OffsetsInFile"][kind])
                expected = np.repeat(centres[order], counts[()][order], axis=0)
                apart = file[kind]["Coordinates"][()] - expected
                self.assertTrue((abs(apart - np.round(apart)) <= size / 2 + 1e-12).all())

    def has_counts(self, name):
        with h5py.File(name) as file:
            for kind in file["Cells/Counts"]:
                for attribute in ("NumberOfParticles", "TotalNumberOfParticles"):
                    self.assertEqual(file[kind].attrs[attribute], [len(file[kind]["Coordinates"])])

    def test_all_types_get_the_cells_of_the_finest_index(self):
        snapshot(counts=(4096, 90, 3, 0))
        with h5py.File("in.h5", "a") as file:
            file["PartType0/Coordinates"][:3, 0] = [1, -0.01, 0.25]
        for flags, side in (
            ((), 4),
            (("--level", 0), 2),
            (("--level", 21), 32),
            (("--level", 3, "--curve", "hilbert"), 8),
        ):
            self.assertEqual(self.sorts("in.h5", *flags), "")
            self.has_cells("sorted.h5", [side] * 3)
        for region in (HALF, [(0, 0)] * 3):
            self.extracts(region)
            self.has_cells("part.h5", [8] * 3)
            self.has_counts("part.h5")

    def test_an_extract_of_a_snapshot_that_is_not_sorted_keeps_its_grid(self):
        snapshot(offsets="Offsets")
        self.extracts(HALF, "in.h5")
        self.has_cells("part.h5", [SIDE] * 3)
        cells = self.open("part.h5")["Cells"]
        self.assertEqual(cells["Offsets"], cells["OffsetsInFile"])

    def test_pieces(self):
        names = [f"snap.{i}.hdf5" for i in range(3)]
        snapshot(names)
        self.sorts(names[1])
        self.has_cells("sorted.h5", [2] * 3)
        self.has_counts("sorted.h5")
        self.extracts(HALF, names[0])
        self.has_cells("part.h5", [SIDE] * 3)
        self.has_counts("part.h5")

    def test_a_flat_open_box(self):
        snapshot(counts=(600,))
        with h5py.File("in.h5", "a") as file:
            del file["RuntimePars"]
            file["PartType0/Coordinates"][:, 2] = 0
        self.sorts("in.h5", "--level", 2)
        self.has_cells("sorted.h5", [4, 4, 1])
        self.assertEqual(self.open("sorted.h5")["Cells/Meta-data"].attrs["size"][2], 1)

    def test_the_cells_keep_the_axes_of_the_file_whatever_positions_are_sorted(self):
        snapshot(counts=(600,))
        with h5py.File("in.h5", "a") as file:
            file["Header"].attrs["BoxSize"] = [1.0, 2.0, 3.0]
        for columns, side in (("20", 1), ("210", 1), ("012", 2)):
            names = ",".join(f"Coordinates:{column}" for column in columns)
            self.succeeds("sort", "in.h5", f"{columns}.h5", "--positions", names)
            self.has_cells(f"{columns}.h5", [side] * 3)
            size = self.open(f"{columns}.h5")["Cells/Meta-data"].attrs["size"]
            assert_array_equal(side * size, [1, 2, 3])

    def test_rows_in_no_known_order_get_one_cell(self):
        snapshot()
        said = self.succeeds("sort", "in.h5", "half.h5", "--set", "PartType1").stderr
        self.assertIn("single cell", said)
        self.has_cells("half.h5", [1] * 3)
        self.succeeds("sort", "half.h5", "whole.h5", "--set", "PartType0", "--set", "PartType2")
        self.has_cells("whole.h5", [2] * 3)
        with h5py.File("in.h5", "a") as file:
            file["Cells/OffsetsInFile/PartType0"][5] += 1
            file["Cells/Heat"] = np.ones(SIDE**3)
        said = self.succeeds("extract", "in.h5", "part.h5", "--sphere=0,0,0,0.5").stderr
        self.assertRegex(said, "single cell.*\n.*/Cells/Heat is left out")
        self.has_cells("part.h5", [1] * 3)

    def test_a_sorted_snapshot_without_cells_gets_them_back(self):
        snapshot()
        self.sorts("in.h5", "--level", 2)
        with h5py.File("sorted.h5", "a") as file:
            del file["Cells"]
        self.succeeds("extract", "sorted.h5", "part.h5", "--sphere=0,0,0,0.5")
        self.has_cells("part.h5", [4] * 3)

    @unittest.skipUnless(MPIEXEC, "the program is built without MPI")
    def test_several_ranks(self):
        snapshot()
        self.sorts("in.h5", "--level", 2)
        words = self.command("sort", "in.h5", "many.h5", "--level", 2, "--quiet")
        subprocess.run([*launcher(3), *words], check=True, timeout=120)
        self.assertEqual(contents("many.h5"), contents("sorted.h5"))


if __name__ == "__main__":
    harness.main()
