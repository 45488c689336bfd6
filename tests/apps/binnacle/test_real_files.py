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
                region = [(-np.inf, np.inf)] * points.shape[1]
                region[0] = (np.median(points[:, 0]) * (1 - 1e-9), np.inf)
                self.assertGreater(self.extracts(region, "again.h5"), 0)


if __name__ == "__main__":
    harness.main()
