"""Plain files as numpy, pandas, MATLAB and trajectory writers lay them out.

Every file holds the same particles, so each must give the same grid.
"""

import re

import h5py
import harness
import numpy as np
import samples
from numpy.testing import assert_allclose, assert_array_equal

COUNT = 60
FRAMES = samples.random.random((5, COUNT, 3))
POINTS = FRAMES[-1]
MASSES = 1 + samples.random.random(COUNT)
TABLE = np.column_stack([POINTS, samples.random.random((COUNT, 3)), MASSES])


def write(**datasets):
    with h5py.File("in.h5", "w") as file:
        for name, values in datasets.items():
            file[name.replace("__", "/")] = values


def coordinates(arrays, names=("x", "y", "z")):
    return dict(zip(names, arrays))


class Layouts(harness.Case):
    def assert_is_read(self, *flags, points=POINTS, moving):
        """`moving` gives the axis of particles of each dataset. All others must stay put."""
        axes = points.shape[1]
        grid = self.grids("in.h5", "--cells=3", "--scheme=ngp", *flags)
        assert_allclose(grid["mass"].squeeze(), np.histogramdd(points, 3, weights=MASSES)[0])
        self.succeeds("sort", "in.h5", "sorted.h5", "--force", *flags)
        # The few that are left would suggest another axis, if the file did not record it.
        for source, bound in (("in.h5", 0.5), ("sorted.h5", np.sort(points[:, 0])[2])):
            region = f"--region=0,{float(bound)!r}" + ",0,1" * (axes - 1)
            self.succeeds("extract", source, f"part-{source}", "--force", region, *flags)
            self.assert_has_rows(f"part-{source}", points[:, 0] < bound, moving)
        self.assert_has_rows("sorted.h5", np.ones(COUNT, bool), moving)
        self.assertEqual([s["count"] for s in self.info("part-sorted.h5", *flags).values()], [2])

    def assert_has_rows(self, name, is_kept, moving):
        with h5py.File("in.h5") as source, h5py.File(name) as copy:
            rows = copy["binnacle/sets/0/permutation"][()].astype(int)
            self.assertEqual(sorted(rows), list(np.flatnonzero(is_kept)))

            def compare(path, node):
                if isinstance(node, h5py.Dataset):
                    values = node[()].take(rows, moving[path]) if path in moving else node[()]
                    assert_array_equal(copy[path][()], values, path)

            source.visititems(compare)

    def suggestion(self):
        """The flags that the refusal of in.h5 gives as its last example."""
        result = self.launch("info", "in.h5")
        self.assertEqual(result.returncode, 1)
        return re.search(r"as in (.*)", result.stderr)[1].split()

    def test_transposed_arrays(self):
        write(pos=POINTS.T, mass=MASSES, vel=POINTS.T[::-1])
        self.assert_is_read(moving={"pos": 1, "mass": 0, "vel": 1})

    def test_row_and_column_vectors(self):
        for shape, axis in (((1, COUNT), 1), ((COUNT, 1), 0)):
            write(**coordinates(POINTS.T.reshape(3, *shape)), mass=MASSES.reshape(shape))
            self.assert_is_read(moving=dict.fromkeys(["x", "y", "z", "mass"], axis))

    def test_frames_beside_a_box_that_is_shaped_like_positions(self):
        write(positions=FRAMES, box=np.ones((5, 3)), time=np.arange(5) / 4, mass=MASSES)
        moving = {"positions": 1, "mass": 0}
        self.assert_is_read(moving=moving)
        self.assert_is_read("--frame=1", points=FRAMES[1], moving=moving)
        self.assertIn("60 particles in 5 frames", self.last.stderr)
        self.assertEqual(self.info("in.h5", "--frame=1")["/"]["time"], 0.25)
        self.assertEqual(self.succeeds("info", "in.h5", "--particle-axis=1").stderr, "")

    def test_frames_in_the_order_of_fortran(self):
        write(coords=FRAMES.T, mass=MASSES)
        self.assert_is_read("--particle-axis=1", moving={"coords": 1, "mass": 0})

    def test_a_coordinate_per_dataset_with_frames_needs_its_axis(self):
        for arrays, axis in ((FRAMES.T, 0), (FRAMES.transpose(2, 0, 1), 1)):
            write(**coordinates(arrays), mass=MASSES)
            self.fails(f"--particle-axis {axis} for 60 particles in 5 frames", "info", "in.h5")
            moving = {"x": axis, "y": axis, "z": axis, "mass": 0}
            self.assert_is_read(f"--particle-axis={axis}", moving=moving)
            self.fails("cannot be on axis 2", "info", "in.h5", "--particle-axis=2")

    def test_a_format_that_fixes_the_axis_refuses_the_flag(self):
        samples.gadget().close()
        self.fails("--particle-axis is for plain columns", "info", "in.h5", "--particle-axis=1")

    def test_numbered_coordinates_win_over_a_shape(self):
        for names in (("x1", "x2", "x3"), ("pos_0", "pos_1", "pos_2")):
            write(**coordinates(POINTS.T, names), force=FRAMES[0], m=MASSES)
            self.assert_is_read(moving=dict.fromkeys([*names, "force", "m"], 0))

    def test_a_choice_by_shape_alone_is_named(self):
        write(force=POINTS)
        self.assertRegex(self.succeeds("info", "in.h5").stderr, "/force is taken .* by its shape")
        self.assertEqual(self.succeeds("info", "in.h5", "--positions=force").stderr, "")

    def test_columns_without_names_are_read_with_the_flags_of_the_message(self):
        rows = np.zeros(COUNT, [("index", "i8"), ("values_block_0", "f8", 7)])
        rows["index"], rows["values_block_0"] = np.arange(COUNT), TABLE
        for name, values, axis in (("data", TABLE, 0), ("data", TABLE.T, 1), ("p/table", rows, 0)):
            write(**{name: values})
            self.assert_is_read(*self.suggestion(), moving={name: axis})

    def test_a_column_by_number_is_a_field_in_every_flag(self):
        write(data=TABLE)
        positions = "--positions=data:0,data:1,data:2"
        grid = self.grids("in.h5", positions, "--cells=1", "--mean=data:4", "--weight=data:6")
        assert_allclose(grid["mean_data_4"], np.average(TABLE[:, 4], weights=MASSES))
        self.fails("data:7", "info", "in.h5", positions, "--mass=data:7")

    def test_columns_by_their_labels(self):
        values, labels = np.column_stack([MASSES, POINTS[:, 1::-1]]), [b"mass", b"y", b"x"]
        write(
            p__axis0=labels,
            p__axis1=np.arange(COUNT),
            p__block0_items=labels,
            p__block0_values=values,
        )
        self.assert_is_read(points=POINTS[:, :2], moving={"p/axis1": 0, "p/block0_values": 0})
        with h5py.File("in.h5", "w") as file:
            file.create_dataset("data", data=values).attrs["columns"] = "mass, y, x"
        self.assert_is_read(points=POINTS[:, :2], moving={"data": 0})

    def test_members_of_a_member(self):
        vector = [(axis, "f8") for axis in "xyz"]
        rows = np.zeros(COUNT, [("u", vector), ("r", vector), ("wgt", "f8")])
        for axis, x in zip("xyz", POINTS.T):
            rows["r"][axis], rows["u"][axis] = x, x[::-1]
        rows["wgt"] = MASSES
        write(source_bank=rows)
        self.assert_is_read("--mass=wgt", moving={"source_bank": 0})


if __name__ == "__main__":
    harness.main()
