import check
import h5py
import harness
import numpy as np
import samples
from numpy.testing import assert_array_equal

WHOLE = (0, 1)


class Extract(harness.Case):
    def test_regions_on_both_curves(self):
        with samples.gadget(counts=(2000, 300)) as file:
            file["PartType0/Coordinates"][:5, 0] = [1.0, -0.25, 7.5, 0.25, 0.5]
        for curve in ("morton", "hilbert"):
            self.sorts("in.h5", "--curve", curve, "--level", 3)
            self.assertEqual(self.extracts([WHOLE] * 3), 2300)
            self.assertEqual(self.extracts([(0.3, 0.3), WHOLE, WHOLE]), 0)
            for region in (
                [(0.25, 0.5), WHOLE, WHOLE],
                [(0.13, 0.77), (0.4, 0.61), (0.01, 0.99)],
                [(0.9, 0.2), (0.7, 0.1), (0.52, 0.51)],
            ):
                self.assertGreater(self.extracts(region), 0)

    def test_bounds_past_a_periodic_edge_wrap(self):
        samples.gadget().close()
        self.sorts("in.h5", "--level", 2)
        self.succeeds("extract", "sorted.h5", "part.h5", "--region", "-0.25,0.25,-3,3,0.5,inf")
        check.check_extracted("sorted.h5", "part.h5", [(0.75, 0.25), WHOLE, (0.5, 1)])

    def test_an_open_box_has_its_last_particle_and_no_edge_to_cross(self):
        samples.gadget(periodic=False).close()
        self.sorts("in.h5", "--level", 4)
        self.assertEqual(self.extracts([(-np.inf, np.inf)] * 3), 500)
        self.assertEqual(self.extracts([(2, 3)] * 3), 0)
        self.fails("backwards along y", "extract", "sorted.h5", "o.h5", "--region", "0,1,1,0,0,1")

    def test_a_part_can_be_cut_and_sorted_again(self):
        samples.gadget().close()
        self.sorts("in.h5", "--level", 2)
        self.extracts([(0, 0.6), WHOLE, WHOLE])
        self.extracts([WHOLE, (0.5, 0.9), WHOLE], "part.h5", "smaller.h5")
        self.sorts("smaller.h5", "--curve", "hilbert", result="again.h5")
        again = self.open("again.h5")
        masses = self.open("in.h5")["PartType0/Masses"][()]
        rows = again["binnacle/sets/0/permutation"][()]
        assert_array_equal(again["PartType0/Masses"], masses[rows])

    def test_rows_of_other_cells_are_not_read(self):
        samples.gadget(counts=(4000,), chunks=True, fletcher32=True).close()
        self.sorts("in.h5", "--level", 2)
        expected = self.extracts([(0, 0.25)] * 3)
        with h5py.File("sorted.h5", "a") as file:
            for dataset in file["PartType0"].values():
                for chunk in list(dataset.iter_chunks()):
                    if chunk[0].start > 0:
                        dataset.id.write_direct_chunk([part.start for part in chunk], b"damaged")
        result = self.succeeds("extract", "sorted.h5", "b.h5", "--region", "0,.25,0,.25,0,.25")
        self.assertIn(f"{expected} particles in the region, of {expected} rows read", result.stdout)
        self.fails("cannot read", "extract", "sorted.h5", "c.h5", "--region", "0,1,0,1,0,1")

    def test_other_sets_come_out_empty(self):
        samples.gadget().close()
        self.succeeds("sort", "in.h5", "sorted.h5", "--set", "PartType1")
        words = ("extract", "sorted.h5", "part.h5", "--region", "0,1,0,1,0,1")
        self.fails("/PartType0 has no cell index.*--set", *words)
        self.succeeds(*words, "--set", "PartType1")
        part = self.open("part.h5")
        self.assertEqual(part["PartType0/Coordinates"].shape, (0, 3))
        assert_array_equal(part["Header"].attrs["NumPart_Total"][:2], [0, 200])

    def test_an_index_that_does_not_fit_is_refused(self):
        samples.gadget().close()
        words = ("extract", "sorted.h5", "part.h5", "--region", "0,1,0,1,0,1")
        self.fails("run binnacle sort", "extract", "in.h5", *words[2:])
        for path in ("PartType0/Coordinates", "binnacle/sets/0/cells/count"):
            self.sorts("in.h5", "--level", 2)
            self.fails("another box", *words, "--box", 2)
            with h5py.File("sorted.h5", "a") as file:
                file[path][0] += 1 if "count" in path else 0.5
            self.fails("index does not fit", *words)


if __name__ == "__main__":
    harness.main()
