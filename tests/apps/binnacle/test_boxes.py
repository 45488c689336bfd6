"""Which box a set gets, and what becomes of the particles that have no place in it."""

import h5py
import harness
import numpy as np
import samples
from numpy.testing import assert_allclose, assert_array_equal


def cosmological(lower=0.0, upper=1.0):
    """A snapshot that does not say whether it is periodic. Its z runs between these bounds."""
    with samples.gadget(counts=(500,), periodic=False) as file:
        file["Header"].attrs["Omega0"] = 0.3
        points = file["PartType0/Coordinates"]
        points[:, 2] = lower + (upper - lower) * points[:, 2]
        return points[()]


class Boxes(harness.Case):
    def test_a_cosmological_run_is_periodic_where_it_reaches_both_faces(self):
        points = cosmological()
        gas = self.info("in.h5")["/PartType0"]
        self.assertEqual((gas["periodic"], gas["upper"]), ([True] * 3, [1] * 3))
        self.assertIn("BoxSize and Omega0", self.succeeds("info", "in.h5").stdout)
        self.succeeds("extract", "in.h5", "part.h5", "--region=0.8,1.1,0,1,0,1")
        inside = (points[:, 0] >= 0.8) | (points[:, 0] < 0.1)
        assert_array_equal(self.open("part.h5")["PartType0/Coordinates"], points[inside])
        self.assertEqual(self.info("in.h5", "--periodic=x")["/PartType0"]["periodic"], [1, 0, 0])

        cosmological(0.3, 0.6)
        self.assertEqual(self.info("in.h5")["/PartType0"]["periodic"], [True, True, False])

    def test_a_coordinate_that_a_flag_moves_to_another_axis_keeps_its_box(self):
        with h5py.File("steps.h5", "w") as file:
            step = file.create_group("Step#0")
            samples.add_columns(step, "x y z", 50)
            step.attrs.update(box=[-1, 1, -2, 2, -3, 3], boundaryType=np.array([1, 0, 1], "i1"))
            y = step["y"][()]
        found = self.info("steps.h5", "--positions=x,z")["/Step#0"]
        self.assertEqual((found["lower"], found["upper"]), ([-1, -3], [1, 3]))
        found = self.info("steps.h5", "--positions=y,z,x")["/Step#0"]
        self.assertEqual((found["periodic"], found["upper"]), ([0, 1, 1], [y.max(), 3, 1]))

        with samples.gadget(counts=(50,)) as file:
            file["Header"].attrs["BoxSize"] = [1.0, 2.0, 3.0]
        found = self.info("in.h5", "--positions=Coordinates:2,Coordinates:0")["/PartType0"]
        self.assertEqual(found["upper"], [3, 1])

    def test_info_shows_the_box_of_the_sort(self):
        samples.gadget(periodic=False).close()
        self.succeeds("sort", "in.h5", "sorted.h5", "--box=-1,2,0,1,0,4", "--periodic=y")
        self.assertRegex(self.succeeds("info", "sorted.h5").stdout, r"-1 to 2, open")

    def test_particles_outside_a_given_box_are_counted_in_a_warning(self):
        with samples.gadget(counts=(1000,)) as file:
            outside = (file["PartType0/Coordinates"][()] > 0.3).any(axis=1).sum()
        for words in (["sort"], ["cells", "--level=1"], ["grid", "--cells=2"]):
            for box, warns in ((0.3, True), (1, False)):
                said = self.succeeds(*words, "in.h5", "out.h5", "--force", "--box", box).stderr
                self.assertRegex(said, rf"\b{outside} .*outside.*--region" if warns else "^$")
        assert_allclose(self.grids("in.h5", "--cells=2", "--box=0.3")["count"].sum(), 1000)

    def test_positions_that_are_not_finite_are_counted_and_may_be_skipped(self):
        points = samples.random.random((200, 3))
        points[[3, 150], [0, 2]] = np.nan, -np.inf
        with h5py.File("in.h5", "w") as file:
            file["pos"], file["mass"] = points, np.arange(200.0)
        finite = np.delete(points, [3, 150], axis=0)
        found = self.info("in.h5")["/"]
        self.assertEqual((found["invalid"], found["lower"]), (2, list(finite.min(axis=0))))
        self.fails("row 3.*--skip-invalid", "extract", "in.h5", "out.h5", "--sphere=0,0,0,9")

        self.succeeds("cells", "in.h5", "cells.h5", "--level=0", "--skip-invalid")
        self.assertEqual(self.open("cells.h5")["binnacle/sets/0/cells/mass"][0], 19900 - 153)
        self.succeeds("sort", "in.h5", "sorted.h5", "--skip-invalid")
        self.assertEqual(list(self.open("sorted.h5")["mass"][-2:]), [3, 150])
        self.succeeds("extract", "in.h5", "part.h5", "--sphere=0,0,0,9", "--skip-invalid")
        assert_array_equal(self.open("part.h5")["pos"], finite)

        words = ("extract", "sorted.h5", "cut.h5", "--sphere=0,0,0,9")
        self.fails("row 198.*--skip-invalid", *words)
        self.succeeds(*words, "--skip-invalid")
        assert_array_equal(self.open("cut.h5")["pos"], self.open("sorted.h5")["pos"][:198])

    def test_the_box_has_each_extreme_wherever_its_row_is(self):
        for axes in (2, 3):
            for row in (0, 1, 15, 16, 47, 48, 98, 99):
                points = samples.random.random((100, axes))
                points[row], points[99 - row] = -1 - np.arange(axes), 2 + np.arange(axes)
                with h5py.File("in.h5", "w") as file:
                    file["pos"] = points
                found = self.info("in.h5")["/"]
                assert_array_equal([found["lower"], found["upper"]], points[[row, 99 - row]])

    def test_the_cells_of_a_region_with_weighted_means(self):
        with samples.gadget(counts=(2000,)) as file:
            heat = file["PartType0/Heat"] = samples.random.random(2000)
            points, masses = (file["PartType0"][name][()] for name in ("Coordinates", "Masses"))
        flags = ("--level=1", "--region=0.8,0.2,0,0.5,0,1", "--mean=Heat", "--weight=mass")
        said = self.succeeds("cells", "in.h5", "cells.h5", *flags).stdout
        points[points[:, 0] < 0.2, 0] += 1

        def total(amounts):
            bounds = [(0.8, 1.2), (0, 0.5), (0, 1)]
            return np.histogramdd(points, 2, bounds, weights=amounts)[0].ravel()

        cells = self.open("cells.h5")["binnacle/sets/0/cells"]
        assert_array_equal(cells["count"], total(None))
        self.assertIn(f"{2000 - int(total(None).sum())} are left out", said)
        assert_allclose(cells["mean/Heat"], total(masses * heat) / total(masses))
        assert_allclose(cells["density"], total(masses) * 8 / 0.2)
        assert_allclose(cells["center_of_mass"][:, 0], total(masses * points[:, 0]) / total(masses))
        assert_allclose(cells["center"][[0, 7]], [[0.9, 0.125, 0.25], [1.1, 0.375, 0.75]])


if __name__ == "__main__":
    harness.main()
