"""A file that a release wrote opens, whole, in every later one.

binnacle 1.0.0 wrote data/format_1.h5, which must never be written again. It has two lattices in a
periodic unit cube: /PartType0 of 4^3 points along the Hilbert curve, and /PartType1 of 2^3 along
the Morton curve, both with an index at level 1. The point at (i, j, k) has the id 100 i + 10 j + k.
Its mass is 1 + i in the first set, and 0.25 in the second. Before the sort, the ids descended.
"""

import itertools
from pathlib import Path

import check
import harness

OLD = Path(__file__).resolve().parent / "data" / "format_1.h5"


def entry_of(file, path):
    return next(entry for entry in file["binnacle/sets"].values() if entry.attrs["path"] == path)


class FormatOne(harness.Case):
    def assert_permutations_lead_to_the_lattices(self, name):
        file = self.open(name)
        for path, side in (("/PartType0", 4), ("/PartType1", 2)):
            points = itertools.product(range(side), repeat=3)
            first_ids = sorted((100 * i + 10 * j + k for i, j, k in points), reverse=True)
            rows = entry_of(file, path)["permutation"][()]
            self.assertEqual([first_ids[row] for row in rows], list(file[path]["ParticleIDs"]))

    def test_extract(self):
        said = self.succeeds("extract", OLD, "part.h5", "--region", "0.7,0.2,0,0.3,0.5,1").stdout
        self.assertIn("5 particles in the region, of 18 rows read", said)
        part = self.open("part.h5")
        self.assertEqual(sorted(part["PartType0/ParticleIDs"]), [2, 3, 302, 303])
        self.assertEqual(list(part["PartType1/ParticleIDs"]), [101])
        self.assertEqual(list(part["Header"].attrs["NumPart_Total"][:2]), [4, 1])
        self.assert_permutations_lead_to_the_lattices("part.h5")

    def test_cells(self):
        self.succeeds("cells", OLD, "cells.h5", "--level", 1)
        file = self.open("cells.h5")
        gas, dark = (entry_of(file, path)["cells"] for path in ("/PartType0", "/PartType1"))
        self.assertEqual(list(gas["key"]), list(range(8)))
        self.assertEqual(list(gas["count"]), [8] * 8)
        self.assertEqual(list(gas["mass"]), [12] * 4 + [28] * 4)
        self.assertEqual(list(gas["center_of_mass"][7]), [21.5 / 28, 0.75, 0.75])
        self.assertEqual(list(dark["density"]), [2] * 8)
        check.check_cells(OLD, "cells.h5", -1)

    def test_sorting_it_again_keeps_its_permutations(self):
        self.assertNotIn("left out", self.succeeds("sort", OLD, "sorted.h5").stderr)
        self.assert_permutations_lead_to_the_lattices("sorted.h5")


if __name__ == "__main__":
    harness.main()
