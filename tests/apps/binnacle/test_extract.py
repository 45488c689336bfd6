import itertools
import re

import check
import h5py
import harness
import numpy as np
import reference
import samples
from numpy.testing import assert_array_equal

WHOLE = (0, 1)
EVERYTHING = "--region=-inf,inf,-inf,inf,-inf,inf"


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
        self.succeeds("extract", "sorted.h5", "part.h5", EVERYTHING, "--set", "PartType1")
        part = self.open("part.h5")
        self.assertEqual(part["PartType0/Coordinates"].shape, (0, 3))
        assert_array_equal(part["Header"].attrs["NumPart_Total"][:2], [0, 200])

    def test_an_index_that_does_not_fit_is_refused(self):
        samples.gadget().close()
        words = ("extract", "sorted.h5", "part.h5", "--region", "0,1,0,1,0,1")
        for path in ("PartType0/Coordinates", "binnacle/sets/0/cells/count"):
            self.sorts("in.h5", "--level", 2)
            self.fails("another box", *words, "--box", 2)
            with h5py.File("sorted.h5", "a") as file:
                file[path][0] += 1 if "count" in path else 0.5
            self.fails("index does not fit", *words)

    def test_other_positions_are_refused_even_if_the_index_has_one_cell(self):
        with h5py.File("in.h5", "w") as file:
            samples.add_columns(file, "x y z", 50)
        for curve in ("morton", "hilbert"):
            self.sorts("in.h5", "--level", 0, "--curve", curve)
            self.extracts([(0, 0.5), WHOLE, WHOLE])
            words = ("extract", "sorted.h5", "other.h5", EVERYTHING, "--positions=z,y,x")
            self.fails("index does not fit", *words)

    def test_other_positions_are_refused_even_if_they_fit_the_cells_that_are_touched(self):
        with h5py.File("in.h5", "w") as file:
            samples.add_columns(file, "x y z", 400)
            file["later"] = np.column_stack([file[axis] for axis in "xyz"])
            file["x"][:] = file["x"][()] / 2
            file["later"][:, 0] = np.where(file["x"][()] < 0.25, file["x"], file["x"][()] + 0.5)
        self.succeeds("sort", "in.h5", "sorted.h5", "--level=2", "--box=1")
        # The first has no occupied cell. In the second, no particle has moved.
        for shape in ("--region=.75,1,0,1,0,1", "--sphere=.1,.5,.5,.1"):
            words = ("extract", "sorted.h5", "part.h5", shape, "--force")
            self.succeeds(*words)
            self.fails("index does not fit", *words, "--positions=later")

    def test_positions_that_are_forgotten_are_refused(self):
        with h5py.File("in.h5", "w") as file:
            samples.add_columns(file, "x y z", 400)
            file["half"] = file["x"][()] / 2
        self.succeeds("sort", "in.h5", "sorted.h5", "--level=2", "--box=1", "--positions=half,y,z")
        self.assertEqual(self.open("sorted.h5")["binnacle/sets/0"].attrs["positions"], "half, y, z")
        words = ("extract", "sorted.h5", "part.h5", "--region=.75,1,0,1,0,1")
        self.fails("which was sorted by half, y, z", *words)
        result = self.succeeds(*words, "--positions=half,y,z")
        self.assertIn("0 particles in the region, of 0 rows read", result.stdout)

    def test_another_particle_axis_is_refused(self):
        with h5py.File("in.h5", "w") as file:
            file["pos"] = samples.random.random((40, 40, 3))
            file["pos"][-1] = file["pos"][-1] / 2
        self.succeeds("sort", "in.h5", "sorted.h5", "--level=2", "--box=1", "--particle-axis=1")
        words = ("extract", "sorted.h5", "part.h5", "--region=.75,1,0,1,0,1")
        self.fails("index does not fit", *words, "--particle-axis=0")
        self.assertIn("of 0 rows read", self.succeeds(*words).stdout)

    def test_positions_whose_name_ends_in_a_blank_are_known_again(self):
        with h5py.File("in.h5", "w") as file:
            file["place "] = samples.random.random((300, 3)) / 2
        self.succeeds("sort", "in.h5", "sorted.h5", "--level=2", "--box=1", "--positions=place ")
        words = ("extract", "sorted.h5", "part.h5", "--region=.75,1,0,1,0,1", "--positions=place ")
        self.assertIn("of 0 rows read", self.succeeds(*words).stdout)

    def test_the_same_positions_by_other_names_are_checked_and_taken(self):
        samples.gadget(counts=(500,)).close()
        self.sorts("in.h5", "--level", 2)
        columns = ",".join(f"Coordinates:{axis}" for axis in range(3))
        words = ("extract", "sorted.h5", "part.h5", "--region=0,.25,0,1,0,1")
        self.assertIn("of 500 rows read", self.succeeds(*words, "--positions", columns).stdout)
        check.check_extracted("sorted.h5", "part.h5", [(0, 0.25), WHOLE, WHOLE])


class Unsorted(harness.Case):
    def test_rows_keep_their_order_and_can_be_traced_through_a_sort(self):
        samples.gadget().close()
        self.assertEqual(self.extracts([(0.3, 0.3), WHOLE, WHOLE], "in.h5"), 0)
        self.assertGreater(self.extracts([(0.8, 0.4), WHOLE, (0.1, 0.9)], "in.h5"), 0)
        self.assertGreater(self.extracts([WHOLE, (0, 0.5), WHOLE], "part.h5", "smaller.h5"), 0)
        self.sorts("smaller.h5")
        output = self.open("sorted.h5")
        masses = self.open("in.h5")["PartType0/Masses"][()]
        assert_array_equal(
            output["PartType0/Masses"], masses[output["binnacle/sets/0/permutation"]]
        )

    def test_one_set_is_sorted_and_the_other_is_not(self):
        samples.gadget().close()
        self.succeeds("sort", "in.h5", "sorted.h5", "--set", "PartType1")
        self.assertGreater(self.extracts([(0.2, 0.7)] * 3), 0)

    def test_other_formats(self):
        self.assertGreater(self.extracts([(0.5, 0.2), WHOLE, WHOLE], samples.pieces()[1]), 0)
        for write in (samples.h5md, samples.openpmd, samples.sph_exa):
            write().close()
            self.assertGreater(self.extracts([(0, 0.4), (0, 2), (-99, 99)], "in.h5"), 0)

    def test_rows_that_are_read_in_several_parts(self):
        with h5py.File("in.h5", "w") as file:
            samples.add_columns(file, "x y z", 700)
            file["spectrum"] = samples.random.random((700, 2000))
        self.extracts([(0, 0.9), WHOLE, WHOLE], "in.h5")
        self.sorts("in.h5", "--level", 2)
        self.extracts([WHOLE, WHOLE, (0.3, 0.9)])

    def test_overrides_and_positions_that_are_not_finite(self):
        with h5py.File("in.h5", "w") as file:
            file["xy"] = [[0.1, 0], [np.nan, 0], [1.9, 0], [1, 0], [np.inf, 0], [4.1, 0]]
        words = ("extract", "in.h5", "part.h5", "--sphere=0,0,0.2", "--box=2", "--periodic=x")
        self.fails("non-finite position in row 1", *words)
        warnings = self.succeeds(*words, "--skip-invalid").stderr
        self.assertRegex(warnings, "2 particles at non-finite.*\n.*1 particles outside --box")
        assert_array_equal(self.open("part.h5")["xy"][:, 0], [0.1, 1.9, 4.1])


class Spheres(harness.Case):
    def takes(self, *sphere, source="sorted.h5", flags=()):
        """Returns the particles in the sphere, and the rows that were read."""
        flag = "--sphere=" + ",".join(map(str, sphere))
        said = self.succeeds("extract", source, "part.h5", "--force", flag, *flags).stdout
        count = check.check_extracted(source, "part.h5", sphere)
        return count, int(re.search(f"^{count} particles in the sphere, of (\\d+) rows", said)[1])

    def test_nearest_images_with_and_without_an_index(self):
        with samples.gadget(counts=(2000, 300)) as file:
            file["PartType0/Coordinates"][:3] = [[1, 1, 1], [-0.05, 7, 0], [3.5, -2.5, 0.5]]
        for curve in ("morton", "hilbert"):
            self.sorts("in.h5", "--curve", curve, "--level", 3)
            for sphere in ((0.5, 0.5, 0.5, 0.2), (0.02, 0.99, 0, 0.3), (-3.1, 8.4, 0.5, 0.7)):
                self.assertGreater(self.takes(*sphere)[0], 0)
        self.assertEqual(self.takes(0, 0, 0, np.inf), (2300, 2300))
        self.assertEqual(self.takes(0.02, 0.99, 0, 0.3, source="in.h5")[1], 2300)

    def test_only_the_cells_that_it_touches_are_read(self):
        points = np.array(list(itertools.product((np.arange(8) + 0.5) / 8, repeat=3)))
        with samples.gadget(counts=(512,)) as file:
            file["PartType0/Coordinates"][...] = points
        self.sorts("in.h5", "--level", 3)
        # It reaches the 8 cells at the corner, and the 3 face neighbours of each.
        self.assertEqual(self.takes(0, 0, 0, 0.15), (8, 32))

    def test_the_surface_is_inside_in_two_dimensions(self):
        with h5py.File("in.h5", "w") as file:
            file["x"], file["y"] = np.indices((17, 17), "f8").reshape(2, -1)
        self.sorts("in.h5", "--level", 4)
        self.assertEqual(self.takes(8, 8, 5)[0], 81)
        self.assertEqual(self.takes(16, 0, 0)[0], 1)
        self.fails("axes xy, so --sphere takes 3", "extract", "in.h5", "o.h5", "--sphere=0,0,0,1")

    def test_particles_beyond_an_open_box_and_a_flat_axis(self):
        with samples.gadget(counts=(500,), periodic=False) as file:
            file["PartType0/Coordinates"][:2] = [[9, 0.5, 0.5], [0.5, -9, 3]]
        self.succeeds("sort", "in.h5", "sorted.h5", "--level", 3, "--box=0,1,0,1,0,0")
        self.assertEqual(self.takes(9, 0.5, 0.5, 1)[0], 1)
        self.assertEqual(self.takes(0.5, -9, 3, 1)[0], 1)

    def test_bad_spheres(self):
        samples.gadget().close()
        words = ("extract", "in.h5", "part.h5")
        self.fails("--region or --sphere", *words, status=2)
        self.fails("excludes", *words, EVERYTHING, "--sphere=0,0,0,1", status=2)
        self.fails("--sphere", *words, "--sphere=0,0,0,1,1", status=2)
        self.fails("--sphere takes 4", *words, "--sphere=0,0,1")
        for numbers in ("0,0,0,-1", "0,0,0,nan", "0,inf,0,1"):
            self.fails("--sphere needs", *words, f"--sphere={numbers}")


class Fields(harness.Case):
    def keeps(self, fields, source="in.h5"):
        """Returns the datasets of an extract of every row, which must be those of the input."""
        self.succeeds("extract", source, "part.h5", "--force", EVERYTHING, "--fields", fields)
        with h5py.File(source) as old, h5py.File("part.h5") as new:
            names = {n for n in reference.datasets_in(new) if not n.startswith("binnacle/")}
            for name in names:
                members = list(new[name].dtype.names or [])
                assert_array_equal(new[name], old[name][()][members] if members else old[name])
        return names

    def test_a_snapshot_keeps_its_positions_and_ids(self):
        with samples.gadget() as file:
            samples.add_columns(file["PartType0"], "Metals/Iron Metals/Zinc Dust/Small", 300)
            file["PartType0/Weights"] = h5py.SoftLink("Masses")
            file["PartType0"].attrs["NumberOfFields"] = 8
        needed = {f"PartType{k}/{n}" for k in (0, 1) for n in ("Coordinates", "ParticleIDs")}
        self.sorts("in.h5")
        for source, fields, more in (
            ("in.h5", "Weights", "0/Masses 0/Weights"),
            ("in.h5", "Metals,/PartType1/Velocities", "0/Metals/Iron 0/Metals/Zinc 1/Velocities"),
            ("sorted.h5", "Velocities,Metals/Iron", "0/Velocities 1/Velocities 0/Metals/Iron"),
        ):
            expected = needed | {f"PartType{name}" for name in more.split()}
            self.assertEqual(self.keeps(fields, source), expected)
        gas = self.open("part.h5")["PartType0"]
        self.assertEqual((len(gas), gas.attrs["NumberOfFields"]), (4, 4))
        self.extracts([(0, 0.5)] * 3, "part.h5", "smaller.h5")
        for fields in ("Masses,Heat", "Metals/Iro", ""):
            words = ("extract", "in.h5", "o.h5", EVERYTHING, "--fields", fields)
            self.fails("--fields names .*no set has.*Velocities", *words)

    def test_pieces(self):
        self.succeeds("extract", samples.pieces()[0], "part.h5", EVERYTHING, "--fields=Masses")
        part = self.open("part.h5")
        self.assertEqual(list(part["PartType1"]), ["Coordinates", "ParticleIDs"])
        self.assertEqual(list(part["PartType2"]), ["Coordinates", "Masses", "ParticleIDs"])

    def test_a_record_goes_whole_and_the_weighting_stays(self):
        samples.openpmd(iterations=("1",)).close()
        self.keeps("mass")
        ions = self.open("part.h5")["data/1/particles/ions"]
        self.assertEqual(list(ions), ["mass", "position", "positionOffset", "weighting"])
        self.aggregates("part.h5")

    def test_an_element_goes_with_its_steps_and_the_ids_stay(self):
        with samples.h5md() as file:
            file["particles/all/id"] = np.arange(150)
        self.keeps("mass")
        with h5py.File("part.h5") as part:
            self.assertEqual(list(part["particles/all"]), ["box", "id", "mass", "position"])
        self.succeeds("extract", "in.h5", "early.h5", EVERYTHING, "--frame=0", "--fields=velocity")
        self.assertEqual(self.open("early.h5")["particles/all/velocity/value"].shape, (2, 150, 3))

    def test_a_table_loses_members_unless_its_attributes_list_them(self):
        with h5py.File("in.h5", "w") as file:
            file.create_dataset("table", data=samples.table(90), compression="gzip", shuffle=True)
        self.keeps("tag")
        with h5py.File("part.h5") as part:
            expected = [("X", ">f4"), ("Y", ">f4"), ("Z", ">f4"), ("tag", "S5")]
            self.assertEqual(part["table"].dtype, np.dtype(expected))
        with h5py.File("in.h5", "a") as file:
            file["table"].attrs["CLASS"] = np.bytes_("TABLE")
        self.fails("--fields cannot", "extract", "in.h5", "o.h5", EVERYTHING, "--fields=tag")

    def test_a_dimension_scale_stays_and_lists_the_datasets_that_are_left(self):
        with h5py.File("in.h5", "w") as file:
            samples.add_columns(file, "heat x y z row", 30)
            file["row"].make_scale()
            for name in ("heat", "x", "y", "z"):
                file[name].dims[0].attach_scale(file["row"])
        self.assertEqual(self.keeps("x"), {"x", "y", "z", "row"})
        part = self.open("part.h5")
        users = [part[user].name for user, _ in part["row"].attrs["REFERENCE_LIST"]]
        self.assertEqual(users, ["/x", "/y", "/z"])


if __name__ == "__main__":
    harness.main()
