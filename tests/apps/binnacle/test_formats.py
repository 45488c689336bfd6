import check
import h5py
import harness
import numpy as np
import samples
from numpy.testing import assert_array_equal

ELECTRONS = "/data/20/particles/electrons"


class OpenPMD(harness.Case):
    def test_a_record_and_one_of_its_components_cannot_both_be_added_up(self):
        samples.openpmd().close()
        for flag in ("--sum", "--mean"):
            flags = ("--level=1", flag, "momentum", flag, "momentum/x")
            self.fails("momentum/x is a part of momentum", "cells", "in.h5", "out.h5", *flags)

    def test_integer_offsets_units_and_weighting(self):
        for axes in ("xyz", "xz", "z"):
            samples.openpmd(axes=axes).close()
            self.assertEqual(self.info("in.h5")[ELECTRONS]["axes"], axes)
            self.handles("in.h5", "--sum", "momentum", "--mean", "weighting")
            self.sorts("in.h5", "--curve", "hilbert")
            self.assertGreater(self.extracts([(0, 1)] * len(axes)), 0)

    def test_frames_are_iterations_in_the_order_of_their_numbers(self):
        samples.openpmd().close()
        self.assertEqual([s["step"] for s in self.info("in.h5").values()], [20, 20, 100, 100])
        self.assertEqual([s["step"] for s in self.info("in.h5", "--frame=-1").values()], [100] * 2)
        self.assertEqual(
            self.info("in.h5", "--set", ELECTRONS)[ELECTRONS], self.info("in.h5")[ELECTRONS]
        )

    def test_patches_are_left_out_even_if_there_is_one_a_particle(self):
        with samples.openpmd(count=4) as file:
            patches = file[ELECTRONS].create_group("particlePatches")
            patches["numParticles"] = np.ones(4, "u8")
            patches["numParticlesOffset"] = np.arange(4, dtype="u8")
            for axis in "xyz":
                patches[f"offset/{axis}"] = file[f"{ELECTRONS}/position/{axis}"][()]
                samples.constant(patches, f"extent/{axis}", 1e-3, 4)
        self.assertIn("particlePatches", self.handles("in.h5"))

    def test_extract_corrects_the_shape_of_constants(self):
        samples.openpmd().close()
        self.sorts("in.h5")
        self.extracts([(0, 1), (-1, 1), (-1, 1)])
        species = self.open("part.h5")[ELECTRONS]
        self.assertEqual(species["mass"].attrs["shape"], [len(species["weighting"])])

    def test_dead_particles_are_kept_but_are_in_no_cell(self):
        with h5py.File("in.h5", "w") as file:
            file.attrs.update(openPMD="2.0.0", basePath="/screens/%T/", particlesPath="particles/")
            beam = file.create_group("screens/007/particles")
            samples.add_columns(beam, "position/x position/y position/z weight", 90)
            samples.constant(beam, "positionOffset/z", 5.0, 1)
            beam["particleStatus"] = np.arange(90) % 3
            beam["position/x"][0] = np.nan
        self.handles("in.h5")
        self.assertEqual(self.open("cells.h5")["binnacle/sets/0/cells/count"][()].sum(), 30)
        self.assertEqual(self.extracts([(-9, 9)] * 3), 89)


class BeamPhysics(harness.Case):
    def test_every_offset_is_added(self):
        with samples.openpmd(iterations=["1"]) as file:
            ions = file["data/1/particles/ions"]
            ions["time"] = np.ones(240)
            samples.constant(ions, "timeOffset", 50.0, 240, unitSI=2.0)
            ions["spin/x"], ions["spin/y"] = np.ones((2, 240))
            ions["spinOffset/y"] = np.full(240, 100.0)
        grid = self.grids("in.h5", "--set", ions_path(), "--cells=1", "--mean=time", "--mean=spin")
        means = [grid[f"mean_{name}"].item() for name in ("time", "spin_0", "spin_1")]
        self.assertEqual(means, [101, 1, 101])

    def test_an_empty_component_and_a_missing_mass_get_warnings(self):
        with samples.openpmd(iterations=["1"]) as file:
            del file[ions_path("mass")], file[ions_path("position/z")]
            file.create_group(ions_path("position/z"))
        said = self.succeeds("info", "in.h5").stderr
        self.assertRegex(said, "ions/position/z has neither data nor a value.*lack an axis")
        self.assertRegex(said, "ions has its weighting taken as its mass.*electrons.*--mass")
        self.assertNotIn("as its mass", self.succeeds("info", "in.h5", "--mass=weighting").stderr)

    def test_a_species_at_the_root_can_be_sorted_twice(self):
        with h5py.File("in.h5", "w") as file:
            file.attrs.update(openPMD="2.0.0", basePath="/", particlesPath="./")
            samples.add_columns(file, "position/x position/y position/z", 70)
        self.succeeds("sort", "in.h5", "sorted.h5")
        self.succeeds("sort", "sorted.h5", "again.h5", "--curve", "hilbert")
        self.assertEqual(self.info("again.h5")["/"]["fields"], self.info("in.h5")["/"]["fields"])
        again = self.open("again.h5")
        rows = again["binnacle/sets/0/permutation"][()]
        assert_array_equal(again["position/y"], self.open("in.h5")["position/y"][()][rows])


def ions_path(below=""):
    return f"/data/1/particles/ions/{below}".rstrip("/")


class H5MD(harness.Case):
    def test_frames_are_matched_by_step(self):
        for dimension in (2, 3):
            samples.h5md(dimension=dimension).close()
            self.assertIn("has no id", self.handles("in.h5"))
            for frame, velocity in ((1, "velocity"), (2, None)):
                found = self.info("in.h5", "--frame", frame)["/particles/all"]
                self.assertEqual(found["velocity"], velocity)
                self.aggregates("in.h5", "--frame", frame, frame=frame)
                self.sorts("in.h5", "--frame", frame, frame=frame)
                self.assertGreater(
                    self.extracts([(3, 1), (0, 2)] + [(-99, 99)] * (dimension - 2), frame=frame), 0
                )

    def test_steps_may_be_a_fixed_interval(self):
        with samples.h5md() as file:
            del file["particles/all/velocity/step"]
            file["particles/all/velocity/step"] = 20
            file["particles/all/velocity/step"].attrs["offset"] = 10
            file["particles/all/velocity/value"][1] = 3
        self.succeeds("cells", "in.h5", "cells.h5", "--level", 0, "--mass", 1)
        assert_array_equal(self.open("cells.h5")["binnacle/sets/0/cells/mean_velocity"], [[3] * 3])

    def test_bonds_whose_type_cannot_hold_their_new_rows_are_refused(self):
        with samples.h5md(count=2000) as file:
            file["connectivity/bonds"] = np.arange(100, dtype="i1").reshape(-1, 2)
            file["connectivity/bonds"].attrs["particles_group"] = file["particles/all"].ref
        self.fails("bonds would have to hold .* only 8 bits", "sort", "in.h5", "out.h5")

    def test_bonds_follow_their_rows(self):
        bonds = np.array([[0, 1], [149, 7], [-1, -1]], "i4")
        with samples.h5md() as file:
            file["connectivity/bonds"] = bonds
            file["connectivity/bonds"].attrs["particles_group"] = file["particles/all"].ref
        self.sorts("in.h5", excused=["/connectivity/bonds"])
        output = self.open("sorted.h5")
        rows = output["connectivity/bonds"][()]
        masses = self.open("in.h5")["particles/all/mass"][()]
        assert_array_equal(output["particles/all/mass"][()][rows[:2]], masses[bonds[:2]])
        assert_array_equal(rows[2], [-1, -1])
        self.extracts([(0, 2), (0, 2), (-99, 99)], excused=["/connectivity/bonds"])
        self.assertNotIn("connectivity/bonds", self.open("part.h5"))

    def test_bonds_between_ids_stay_and_vacant_rows_are_in_no_cell(self):
        with samples.h5md() as file:
            file["connectivity/bonds"] = [[0, 1], [149, 7]]
            ids = np.maximum(np.arange(150) - 10, -1)
            file["particles/all"].create_dataset("id", data=ids, fillvalue=-1)
        self.assertEqual(self.sorts("in.h5"), "")
        self.succeeds("cells", "in.h5", "cells.h5", "--level", 0)
        assert_array_equal(self.open("cells.h5")["binnacle/sets/0/cells/count"], [140])


class H5Part(harness.Case):
    def test_the_box_of_a_step_without_y_is_taken_by_letter(self):
        with h5py.File("in.h5", "w") as file:
            step = file.create_group("Step#0")
            samples.add_columns(step, "x z", 50)
            step.attrs.update(box=[0, 1, 0, 2, 0, 3], boundaryType=np.array([1, 0, 1], "i1"))
        assert_array_equal(self.grids("in.h5", "--cells=3")["z"], [0.5, 1.5, 2.5])

    def test_the_box_holds_for_positions_that_a_flag_names(self):
        with h5py.File("in.h5", "w") as file:
            step = file.create_group("Step#0")
            samples.add_columns(step, "a b c", 50)
            step.attrs.update(box=[0, 1, 0, 2, 0, 3], boundaryType=np.array([1], "i1"))
        found = self.info("in.h5", "--positions=a,b,c")["/Step#0"]
        self.assertEqual(found["upper"], [1, 2, 3])

    def test_sph_exa(self):
        with samples.sph_exa() as file:
            file["Step#0/Block/mesh"] = np.arange(130)
        sets = self.info("in.h5")
        self.assertEqual(list(sets), ["/Step#0", "/Step#2", "/Step#10"])
        self.assertEqual(sets["/Step#10"]["periodic"], [True, True, False])
        self.handles("in.h5", "--mean", "rho")
        self.extracts([(0.25, -0.25), (0, 2), (0, 2)])
        step = self.open("part.h5")["Step#10"]
        self.assertEqual(step.attrs["numParticlesGlobal"], len(step["x"]))


class Plain(harness.Case):
    def moves_together(self, paths, *flags):
        self.succeeds("sort", "in.h5", "sorted.h5", "--force", *flags)
        with h5py.File("in.h5") as source, h5py.File("sorted.h5") as output:
            rows = output["binnacle/sets/0/permutation"][()]
            self.assertFalse((rows == np.arange(len(rows))).all())
            for path in paths.split():
                assert_array_equal(output[path], source[path][()][rows])

    def test_columns_in_any_case_and_dimension(self):
        for names in ("X Y Z VX VY VZ Mass", "x y vx vy m"):
            with h5py.File("in.h5", "w") as file:
                samples.add_columns(file, names, 200)
                file["times"] = [0.0, 0.5]
            self.assertIn("/times has 2 rows", self.handles("in.h5"))

    def test_tables(self):
        with h5py.File("in.h5", "w") as file:
            file["run/stars"] = samples.table(200)
            file["run/stars"].attrs["NROWS"] = 200
            file["run/gas"] = samples.table(90)
            file["run/_i_stars/X/indices"] = np.arange(200)
        self.assertIn("_i_stars", self.handles("in.h5", "--sum", "ID"))
        self.extracts([(0, 0.5)] * 3)
        stars = self.open("part.h5")["run/stars"]
        self.assertEqual(stars.attrs["NROWS"], len(stars))

    def test_a_member_that_is_an_array(self):
        rows = np.zeros(50, [("id", "u2"), ("Pos", "f8", 3)])
        rows["Pos"] = samples.random.random((50, 3))
        with h5py.File("in.h5", "w") as file:
            file["rows"] = rows
        self.assertEqual(self.info("in.h5")["/rows"]["upper"], list(rows["Pos"].max(axis=0)))
        self.moves_together("rows")

    def test_vectors_as_groups_of_columns(self):
        paths = "position/x position/y position/z B/x B/y B/z extra/heat mass"
        with h5py.File("in.h5", "w") as file:
            samples.add_columns(file, paths, 60)
            samples.add_columns(file, "stars/x stars/y stars/age", 60)
        self.assertEqual(list(self.info("in.h5")), ["/", "/stars"])
        self.moves_together(paths)

    def test_without_masses_only_counts_are_given(self):
        with h5py.File("in.h5", "w") as file:
            samples.add_columns(file, "x y z vx vy vz", 60)
        self.assertIn("--mass", self.aggregates("in.h5"))

    def test_the_only_dataset_shaped_like_positions_is_taken(self):
        with h5py.File("in.h5", "w") as file:
            samples.add_columns(file, "cloud/data cloud/vel", (60, 3))
        self.moves_together("cloud/data cloud/vel")

    def test_a_choice_is_left_to_the_user(self):
        for names, shape, flag in (
            ("a b", (60, 2), "/b"),
            ("pos coords", (60, 3), "coords"),
            ("ra dec distance", 60, "ra,dec,distance"),
        ):
            with h5py.File("in.h5", "w") as file:
                samples.add_columns(file, names, shape)
            self.fails(f"--positions.*{names.split()[1]}", "sort", "in.h5", "out.h5")
            self.moves_together(names, "--positions", flag)

    def test_a_catalogue_within_a_snapshot(self):
        with samples.gadget() as file:
            samples.add_columns(file, "Group/GroupPos Group/GroupVel", (40, 3))
        self.moves_together("Group/GroupPos Group/GroupVel", "--positions", "/Group/GroupPos")

    def test_amuse_keys_move_with_the_columns(self):
        with h5py.File("in.h5", "w") as file:
            samples.add_columns(file.create_group("data/1/attributes"), "x y z mass", 70)
            file["data/1/keys"] = np.arange(70, dtype="u8")
            file["data/1"].attrs["number_of_particles"] = 70
        self.handles("in.h5", "--sum", "mass")
        count = self.extracts([(0, 0.5)] * 3)
        self.assertEqual(self.open("part.h5")["data/1"].attrs["number_of_particles"], count)

    def test_phantom_masses_and_counts_go_by_type(self):
        with h5py.File("in.h5", "w") as file:
            samples.add_columns(file, "particles/xyz particles/vxyz", (80, 3))
            file["particles/itype"] = np.array([1, 3] * 40, "i1")
            file["header/massoftype"] = [0.5, 0, 2]
            file["header/npartoftype"] = [40, 0, 40]
            file["header/nparttot"] = 80
        self.handles("in.h5")
        count = self.extracts([(0, 0.5), (0, 1), (0, 1)])
        part = self.open("part.h5")
        self.assertEqual(part["header/nparttot"][()], count)
        assert_array_equal(part["header/npartoftype"], np.bincount(part["particles/itype"])[1:])
        self.assertEqual(list(check.entries(part)), ["/particles"])


if __name__ == "__main__":
    harness.main()
