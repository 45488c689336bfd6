"""Runs the program named by $MD on files."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import h5py
import numpy as np


def by_id(path):
    with h5py.File(path) as file:
        atoms = file["PartType1"]
        order = np.argsort(atoms["ParticleIDs"][:])
        return [atoms[name][:][order] for name in ("ParticleIDs", "Coordinates", "Velocities")]


class MdTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)

    def md(self, *arguments, status=0):
        run = subprocess.run(
            [os.environ["MD"], *map(str, arguments)], capture_output=True, text=True
        )
        self.assertEqual(run.returncode, status, run.stderr)
        return run.stdout + run.stderr

    def test_a_run_goes_on_from_its_snapshot(self):
        self.assertIn("-6.7733681", self.md("whole.h5", "--cells", 4, "--steps", 20))
        self.md("first.h5", "--cells", 4, "--steps", 12)
        self.md("second.h5", "--from", "first.h5", "--steps", 8)
        for whole, second in zip(by_id("whole.h5"), by_id("second.h5"), strict=True):
            np.testing.assert_allclose(second, whole, rtol=0, atol=1e-10)

    def test_two_atoms_at_rest_in_plain_columns_pull_each_other(self):
        with h5py.File("in.h5", "w") as file:
            file["position"] = [[1.5, 0, 0], [0, 0, 0]]
        self.md("out.h5", "--from", "in.h5", "--steps", 1, "--time-step", 1e-4)
        pull = 24 / 1.5**7 - 48 / 1.5**13
        expected = 1e-4 * pull * np.array([[-1, 0, 0], [1, 0, 0]])
        np.testing.assert_allclose(by_id("out.h5")[2], expected, rtol=1e-6)

    def test_bad_input_is_refused_and_leaves_no_output(self):
        for message, columns in {
            "every mass is 1": {"position": [[2.0, 0, 0], [0, 0, 0]], "mass": [1.0, 2.0]},
            "energy is not finite": {"position": np.ones((2, 3))},
            "atoms overlap, or the time step": {"position": [[0.1, 0, 0], [0, 0, 0]]},
            "position": {"position": [[np.nan, 0, 0], [0, 0, 0], [0, 2, 0], [0, 4, 0]]},
            "2 dimensions": {"position": np.arange(10.0).reshape(5, 2)},
        }.items():
            with h5py.File("in.h5", "w") as file:
                file.update(columns)
            self.assertIn(message, self.md("out.h5", "--from", "in.h5", status=1))
        self.assertIn("less than half", self.md("out.h5", "--cells", 3, status=1))
        self.assertIn("must be finite", self.md("out.h5", "--skin", "nan", status=1))
        self.assertIn("excludes", self.md("out.h5", "--from", "in.h5", "--cells", 5, status=2))
        self.assertEqual(list(Path().iterdir()), [Path("in.h5")])


if __name__ == "__main__":
    unittest.main()
