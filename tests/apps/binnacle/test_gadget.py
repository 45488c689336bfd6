import os

import check
import h5py
import harness
import numpy as np
import samples
from numpy.testing import assert_array_equal


class Gadget(harness.Case):
    def box(self, *flags):
        found = self.info("in.h5", *flags)["/PartType0"]
        return found["upper"], found["periodic"]

    def test_both_curves_at_any_level(self):
        samples.gadget(periodic=False).close()
        for curve, level in (("morton", 0), ("morton", 21), ("hilbert", 3), ("hilbert", 21)):
            self.sorts("in.h5", "--curve", curve, "--level", level)
            with h5py.File("sorted.h5") as file:
                attributes = file["binnacle/sets/0"].attrs
                self.assertEqual((attributes["curve"], attributes["level"]), (curve, level))
        for level in (0, 3, 21):
            self.aggregates("in.h5", "--sum", "Velocities", "--mean", "Masses", level=level)

    def test_default_level_has_64_particles_a_cell(self):
        samples.gadget(counts=(511, 512, 4095, 4096, 1, 0)).close()
        self.handles("in.h5")
        levels = [
            entry.attrs["level"] for entry in self.open("sorted.h5")["binnacle/sets"].values()
        ]
        self.assertEqual(levels, [0, 1, 1, 2, 0, 0])

    def test_second_sort_still_restores_the_first_order(self):
        samples.gadget().close()
        self.sorts("in.h5")
        self.sorts("sorted.h5", "--curve", "hilbert", result="again.h5")
        again = self.open("again.h5")
        original = self.open("in.h5")["PartType1/ParticleIDs"][()]
        rows = again["binnacle/sets/1/permutation"][()]
        assert_array_equal(again["PartType1/ParticleIDs"], original[rows])

    def test_one_set_is_sorted_and_the_other_keeps_its_index(self):
        samples.gadget(periodic=False).close()
        self.succeeds("sort", "in.h5", "half.h5", "--set", "PartType1")
        source, half = self.open("in.h5"), self.open("half.h5")
        assert_array_equal(half["PartType0/Masses"], source["PartType0/Masses"])
        self.assertEqual(list(check.entries(half)), ["/PartType1"])
        self.succeeds("sort", "half.h5", "whole.h5", "--set", "/PartType0")
        check.check_sorted("in.h5", "whole.h5")

    def test_cells_do_not_depend_on_the_order_of_rows(self):
        with samples.gadget(counts=(3000,)) as file:
            file["PartType0/Masses"][...] = 10 ** samples.random.uniform(-12, 12, 3000)
        self.handles("in.h5")
        self.aggregates("sorted.h5", result="again.h5")
        state = {path.name: digest for path, digest in self.folder_state().items()}
        self.assertEqual(state["cells.h5"], state["again.h5"])

    def test_positions_outside_a_periodic_box(self):
        with samples.gadget() as file:
            file["PartType0/Coordinates"][:4, 0] = [1.0, -0.25, 7.5, -1e-30]
        self.handles("in.h5")

    def test_what_makes_a_box_periodic(self):
        for group, attributes, expected in (
            ("Config", {"LONG_X": 3.0, "REFLECTIVE_Z": 1.0}, [True, True, False]),
            ("Parameters", {"InitialConditions:periodic": np.bytes_("1")}, [True] * 3),
            ("Parameters", {"InitialConditions:periodic": "0"}, [False] * 3),
        ):
            with samples.gadget(periodic=False) as file:
                file.create_group(group).attrs.update(attributes)
            self.assertEqual(self.box()[1], expected)
            self.handles("in.h5")

    def test_gadget_4_is_periodic_only_if_it_says_so(self):
        with samples.gadget(periodic=False) as file:
            del file["Header"].attrs["NumPart_Total_HighWord"]
            file.create_group("Config").attrs["LONG_Y_BITS"] = 1.0
        self.assertEqual(self.box()[1], [False] * 3)
        with h5py.File("in.h5", "a") as file:
            file["Config"].attrs["PERIODIC"] = ""
        self.assertEqual(self.box(), ([1, 0.5, 1], [True] * 3))

    def test_overrides(self):
        with samples.gadget(periodic=False) as file:
            file["PartType0/Centres"] = np.full((300, 3), 0.75)
        self.assertEqual(self.box("--periodic", "xyz"), ([1, 1, 1], [True] * 3))
        self.assertEqual(self.box("--box", "2", "--periodic", "y"), ([2] * 3, [False, True, False]))
        flags = ("--positions", "/PartType0/Centres", "--box=-1,1,0,4,0,1", "--mass", "2")
        self.succeeds("cells", "in.h5", "cells.h5", "--level", 1, *flags)
        (entry,) = self.open("cells.h5")["binnacle/sets"].values()
        found = [entry["cells"][name][0] for name in ("key", "mass", "density")]
        self.assertEqual(found, [0b101, 600, 600])

    def test_stale_indices_are_left_out(self):
        with samples.gadget() as file:
            file["Cells/OffsetsInFile/PartType0"] = [0, 150]
            file["HashTable/PartType0/FirstKeyInFile"] = [0]
        warnings = self.sorts("in.h5")
        for part in ("/Cells", "/HashTable"):
            self.assertIn(part, warnings)

    def test_halo_catalogues_get_one_note_and_no_warning(self):
        samples.gadget().close()
        for command, *flags in (["sort"], ["extract", "--sphere=0,0,0,1"]):
            words = (command, "in.h5", "out.h5", "--force", *flags)
            result = self.succeeds(*words)
            self.assertEqual((result.stdout.count("halo catalogues"), result.stderr), (1, ""))
            result = self.succeeds(*words, "--quiet")
            self.assertEqual(result.stdout + result.stderr, "")

    def test_pieces_become_one_file(self):
        names = samples.pieces()
        self.assertEqual([s["count"] for s in self.info(names[1]).values()], [200, 150, 5])
        self.handles(names[1])
        self.assertGreater(self.extracts([(0.5, 0.2), (0, 1), (0, 1)]), 0)

    def test_pieces_of_sets_that_are_not_sorted_are_joined_too(self):
        names = samples.pieces()
        for i, name in enumerate(names):
            with h5py.File(name, "a") as file:
                file["PartType3/TracerID"] = [2 * i, 2 * i + 1]
        self.succeeds("sort", names[0], "sorted.h5", "--set", "/PartType0")
        output = self.open("sorted.h5")
        assert_array_equal(output["PartType3/TracerID"], range(6))
        ids = [self.open(name)["PartType1/ParticleIDs"] for name in names[1:]]
        assert_array_equal(output["PartType1/ParticleIDs"], np.concatenate(ids))
        assert_array_equal(output["Header"].attrs["NumPart_ThisFile"], [200, 150, 5, 6, 0, 0])

    def test_a_count_that_outgrows_its_type_is_widened(self):
        names = samples.pieces()
        with h5py.File(names[0], "a") as file:
            file["Header"].attrs["NumPart_ThisFile"] = np.array([120, 0, 0, 0, 0, 0], "i1")
        self.sorts(names[0])

    def test_a_renamed_piece_is_read_alone_with_a_warning(self):
        os.rename(samples.pieces()[2], "in.h5")
        self.assertIn("read alone", self.sorts("in.h5"))

    def test_virtual_datasets_become_real(self):
        samples.virtual().close()
        os.mkdir("elsewhere")
        os.chdir("elsewhere")
        self.handles("../snap.hdf5")

    def test_the_checker_notices_a_wrong_output(self):
        samples.gadget().close()
        for name, path, verify in (
            ("sorted.h5", "PartType0/Masses", check.check_sorted),
            ("sorted.h5", "binnacle/sets/1/cells/offset", check.check_sorted),
            ("cells.h5", "binnacle/sets/0/cells/velocity_dispersion", check.check_cells),
        ):
            self.handles("in.h5")
            with h5py.File(name, "a") as file:
                file[path][0] += 1
            self.assertRaisesRegex(AssertionError, path.split("/")[-1], verify, "in.h5", name)


if __name__ == "__main__":
    harness.main()
