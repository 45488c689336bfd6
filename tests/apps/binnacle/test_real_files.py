"""Every HDF5 file in the folder $BINNACLE_SNAPSHOTS goes through each command with no flags."""

import os
import unittest
from pathlib import Path

import check
import h5py
import harness
import numpy as np
import reference

FOLDER = os.environ.get("BINNACLE_SNAPSHOTS", "")


@unittest.skipUnless(os.path.isdir(FOLDER), "BINNACLE_SNAPSHOTS names no folder")
class RealFiles(harness.Case):
    def test_each_file(self):
        paths = [path for path in sorted(Path(FOLDER).iterdir()) if h5py.is_hdf5(path)]
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(path.name):
                self.handles(path, "--image", "density.png")
                self.sorts("sorted.h5", "--curve", "hilbert", "--level", 3, result="again.h5")
                with check.opened(path, "sorted.h5") as (_, sets, _):
                    counts = {name: len(found.positions) for name, found in sets.items()}
                    largest = sets[max(counts, key=counts.get)]
                    points = reference.wrapped(largest.positions, reference.box_of(largest, sets))
                self.assertEqual({n: s["count"] for n, s in self.info(path).items()}, counts)
                self.assert_grid_has_the_last_step(path, sets)
                region = [(-np.inf, np.inf)] * points.shape[1]
                region[0] = (np.median(points[:, 0]) * (1 - 1e-9), np.inf)
                self.assertGreater(self.extracts(region, "again.h5"), 0)

    def assert_grid_has_the_last_step(self, path, sets):
        last = max(found.step for found in sets.values() if len(found.positions))
        count = mass = 0
        for found in (found for found in sets.values() if found.step == last):
            alive = np.ones(len(found.positions), bool) if found.alive is None else found.alive
            count += alive.sum()
            mass += 0 if found.mass is None else (found.mass * alive).sum(dtype="f8")
        grid = self.grids(path, "--cells", 8, "--image", "grid.png")
        totals = [grid["count"].sum(), np.sum(grid.get("mass", 0))]
        np.testing.assert_allclose(totals, [count, mass], rtol=1e-12)


if __name__ == "__main__":
    harness.main()
