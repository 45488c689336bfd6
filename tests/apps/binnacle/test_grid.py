"""`binnacle grid`, against B-splines that are written out here."""

import math
import time

import h5py
import harness
import numpy as np
import samples
from numpy.testing import assert_allclose, assert_array_equal

WIDTHS = {"ngp": 1, "cic": 2, "tsc": 3, "pcs": 4}
GRID = ("grid", "in.h5", "out.h5")
CUBE = [(0, 1)] * 3


def shares(x, bounds, cells, is_periodic, width):
    """Each particle's share of each cell. What hangs over an open edge stays in the edge cell."""
    samples_at = np.arange(-3, cells + 3)
    distances = ((x - bounds[0]) / (bounds[1] - bounds[0]) * cells)[:, None] - (samples_at + 0.5)
    spline = sum(
        (-1) ** k * math.comb(width, k) * np.where(t >= 0, t ** (width - 1), 0)
        for k in range(width + 1)
        for t in [distances + width / 2 - k]
    ) / math.factorial(width - 1)
    spline[np.abs(distances) > width / 2] = 0
    targets = samples_at % cells if is_periodic else np.clip(samples_at, 0, cells - 1)
    return spline @ (targets[:, None] == np.arange(cells))


def deposit(points, amounts, cells, scheme="cic", bounds=CUBE, periodic=(True,) * 3):
    axes = [shares(*of, WIDTHS[scheme]) for of in zip(points.T, bounds, cells, periodic)]
    return np.einsum("n,ni,nj,nk->ijk", np.broadcast_to(amounts, len(points)), *axes)


def sizes(cells):
    return "--cells=" + ",".join(map(str, cells))


def gas(count=400, **options):
    """Writes in.h5 with a field Heat, and returns the positions, the masses and that field."""
    with samples.gadget(counts=(count,), **options) as file:
        file["PartType0/Heat"] = samples.random.normal(size=count)
        return [file["PartType0"][name][()] for name in ("Coordinates", "Masses", "Heat")]


def assert_close(found, expected):
    assert_allclose(found, expected, rtol=1e-9, atol=1e-11)


class Numbers(harness.Case):
    def test_each_scheme_on_cubes_maps_and_lines(self):
        for is_periodic in (True, False):
            points, masses, heat = gas(periodic=is_periodic)
            bounds = CUBE if is_periodic else list(zip(points.min(axis=0), points.max(axis=0)))
            volume = np.prod(np.diff(bounds))
            for scheme in WIDTHS:
                for cells in ((5, 4, 3), (1, 6, 2), (3, 1, 7), (4, 5, 1), (1, 1, 6), (1, 1, 1)):
                    grid = self.grids("in.h5", sizes(cells), "--scheme", scheme, "--sum=Heat")
                    where = (cells, scheme, bounds, [is_periodic] * 3)
                    for name, amounts in (("count", 1), ("mass", masses), ("sum_Heat", heat)):
                        assert_close(grid[name], deposit(points, amounts, *where))
                    assert_close(grid["density"], grid["mass"] * np.prod(cells) / volume)

    def test_a_weighted_map_of_a_region_that_crosses_a_periodic_edge(self):
        points, masses, heat = gas(3000)
        flags = ("--cells=1,6,5", "--region=0.2,0.4,0.7,0.3,0,1", "--mean=Heat")
        points[points[:, 1] < 0.3, 1] += 1
        inside = (points[:, 0] >= 0.2) & (points[:, 0] < 0.4) & (points[:, 1] >= 0.7)

        def total(amounts):
            where = ((1, 6, 5), "cic", [(0.2, 0.4), (0.7, 1.3), (0, 1)], [False, False, True])
            return deposit(points[inside], amounts[inside], *where)

        for weight, weights in (("mass", masses), ("Masses", masses), ("Heat", heat)):
            grid = self.grids("in.h5", *flags, "--weight", weight)
            assert_close(grid["mean_Heat"], total(weights * heat) / total(weights))
        self.assertIn(f"{inside.sum()} particles on 1 by 6 by 5 cells", self.last.stdout)
        self.assertIn(f"{(~inside).sum()} are left out", self.last.stdout)
        assert_close(grid["y"], np.linspace(0.75, 1.25, 6))
        assert_close(self.grids("in.h5", *flags)["mean_Heat"], total(heat) / total(heat**0))

    def test_a_region_of_one_period_wraps_however_its_bounds_are_rounded(self):
        points, masses, _ = gas()
        for bounds in ((0.4, 1.4), (1.2, 2.2)):
            self.assertNotEqual(bounds[1] - bounds[0], 1)
            grid = self.grids("in.h5", "--cells=5,2,2", "--region={},{},0,1,0,1".format(*bounds))
            points[:, 0] = bounds[0] + (points[:, 0] - bounds[0]) % 1
            where = ((5, 2, 2), "cic", [bounds, (0, 1), (0, 1)])
            assert_close(grid["mass"], deposit(points, masses, *where))

    def test_sets_share_the_grid_and_a_mean_covers_those_that_have_the_field(self):
        with samples.gadget() as file:
            heat = file["PartType0/Heat"] = samples.random.random(300)
            sets = [{name: d[()] for name, d in file[f"PartType{k}"].items()} for k in (0, 1)]
        grid = self.grids("in.h5", "--cells=9", "--mean=Heat", "--sum=Velocities", "--scheme=ngp")
        self.assertIn("/PartType1 has no numeric field Heat", self.last.stderr)
        points = np.vstack([own["Coordinates"] for own in sets])
        velocities = np.vstack([own["Velocities"] for own in sets])

        def total(amounts, rows=slice(None)):
            return deposit(points[rows], amounts, (9, 9, 9), "ngp")

        assert_close(grid["mass"], total(np.r_[sets[0]["Masses"], [0.25] * 200]))
        assert_close(grid["sum_Velocities_2"], total(velocities[:, 2]))
        with np.errstate(invalid="ignore"):
            assert_close(grid["mean_Heat"], total(heat, slice(300)) / total(1, slice(300)))
        self.assertTrue(np.isnan(grid["mean_Heat"]).any())

    def test_no_bit_depends_on_the_order_of_the_rows_or_on_the_threads(self):
        with samples.gadget(counts=(70000,), periodic=False) as file:
            file["PartType0/Heat"] = np.exp(samples.random.normal(0, 8, 70000))
        self.succeeds("sort", "in.h5", "sorted.h5")
        for flags in (["--cells=12"], ["--cells=40,1,30", "--scheme=tsc"]):
            flags += ["--mean=Heat", "--weight=mass"]
            first = self.grids("in.h5", *flags, "--kokkos-num-threads=1")
            # Kokkos warns of more threads than cores.
            flags.append("--kokkos-disable-warnings")
            second = self.grids("sorted.h5", *flags, "--kokkos-num-threads=3")
            assert_close(first["count"].sum(), 70000)
            for name, values in first.items():
                self.assertEqual(values.tobytes(), second[name].tobytes(), name)

    def test_small_amounts_survive_beside_large_ones_and_others_stay_in_their_cells(self):
        values = [1e300, -3e-300, 0.7, 1e-17, 5e-324, 0, np.inf, -np.inf, np.nan, 1e9 + 0.3]
        with h5py.File("in.h5", "w") as file:
            file["xy"] = np.repeat([[i + 0.5, 0.5] for i in range(10)], 2, axis=0)
            file["heat"] = np.repeat(values, 2)
        grid = self.grids("in.h5", "--cells=10,1", "--box=0,10,0,1", "--scheme=ngp", "--sum=heat")
        assert_allclose(grid["sum_heat"].ravel(), 2 * np.array(values), rtol=2.0**-36)

    def test_dead_and_invalid_particles_are_left_out(self):
        with samples.openpmd(iterations=["1"]) as file:
            file["data/1/particles/ions/particleStatus"] = (np.arange(240) % 3 == 0).astype("i4")
            file["data/1/particles/ions/position/x"][[1, 3]] = np.nan
        grid = self.grids("in.h5", "--cells=3", "--skip-invalid")
        assert_close(grid["count"].sum(), 240 + 79)
        self.assertIn("161 are left out", self.last.stdout)

    def test_a_flat_axis_has_one_cell_and_no_share_in_the_volume(self):
        points = samples.random.random((100, 2))
        with h5py.File("in.h5", "w") as file:
            file["x"], file["z"], file["mass"] = *points.T, np.full(100, 2)
            file["xyz"] = np.insert(points, 1, 5, axis=1)
        expected = 2 * np.histogram2d(*points.T, 4)[0][:, None] * 16 / np.ptp(points, axis=0).prod()
        for positions in ("xyz", "x,z"):
            grid = self.grids("in.h5", "--cells=4", "--scheme=ngp", "--positions", positions)
            assert_close(grid["density"].squeeze(), expected.squeeze())
        grid = self.grids("in.h5", "--cells=1500", "--scheme=ngp", "--positions=xyz")
        self.assertEqual((grid["count"].shape, grid["count"].sum()), ((1500, 1, 1500), 100))
        self.fails("no extent along y", *GRID, "--positions=xyz", "--cells=4,4,4")
        self.fails("no axis z", *GRID, "--positions=x,z", "--cells=4,4,4")

    def test_a_file_without_particles(self):
        samples.gadget(counts=(0,)).close()
        grid = self.grids("in.h5", "--cells=2", "--image=empty.png")
        assert_array_equal(grid["count"], np.zeros((2, 2, 2)))

    def test_the_last_step_is_taken_and_recorded(self):
        with samples.sph_exa() as file:
            file["Step#0"].attrs["time"], file["Step#10"].attrs["time"] = 0.5, 7.25
        for flags, count, when in (([], 170, (7.25, 10)), (["--frame=0"], 130, (0.5, 0))):
            assert_close(self.grids("in.h5", "--cells=2", *flags)["count"].sum(), count)
            self.assertEqual("only the last of 3 steps" in self.last.stderr, not flags)
            with h5py.File("grid.h5") as file:
                self.assertEqual((file.attrs["time"], file.attrs["step"]), when)
        self.succeeds("cells", "in.h5", "cells.h5", "--level=1", "--frame=-1")
        entry = self.open("cells.h5")["binnacle/sets/0"].attrs
        self.assertEqual((entry["time"], entry["step"]), (7.25, 10))


class Refusals(harness.Case):
    def test_a_grid_past_memory_is_refused_before_anything_is_read(self):
        with samples.gadget(periodic=False, compression="gzip") as file:
            file["PartType0/Coordinates"].id.write_direct_chunk((0, 0), b"not deflate")
        start = time.monotonic()
        for cells in ("100000", "2147483647", "1,2000000,2000000"):
            self.fails("a grid of .* needs .* of memory", *GRID, "--cells", cells)
        self.assertLess(time.monotonic() - start, 30)

    def test_a_grid_of_which_only_a_layer_fits_is_refused_once_the_box_is_known(self):
        samples.gadget(periodic=False).close()
        self.fails("a grid of 3000 by 3000 by 3000 cells needs .* of memory", *GRID, "--cells=3000")

    def test_flags_that_do_not_fit_the_file(self):
        with samples.gadget(periodic=False) as file:
            samples.add_columns(file["PartType0"], "a.b a_b", 300)
        for cause, flags in (
            ("no set has a numeric field Heat", "--mean Heat"),
            ("Velocities of one number per particle", "--mean Masses --weight Velocities"),
            ("/PartType1 has no field a_b", "--mean Velocities --weight a_b"),
            ("both be named sum_a_b", "--sum a.b --sum a_b"),
            ("no heat for --show; it has count, mass, density", "--image out.png --show heat"),
            ("--region is empty along y", "--region 0,1,1,1,0,1"),
            ("--region runs backwards along x", "--region 1,0,0,1,0,1"),
            ("--region takes 6 numbers", "--region 0,1,0,1"),
        ):
            self.fails(cause, *GRID, "--cells=4", *flags.split())
        self.fails("--cells takes one number, or one per axis", *GRID, "--cells=4,4")


class Pictures(harness.Case):
    def corners(self, *flags):
        """The shades at the lower left, lower right, upper left and upper right."""
        with h5py.File("in.h5", "w") as file:
            file["y"], file["z"] = [0.2, 0.7, 0.7, 0.7], [0.2, 0.2, 0.2, 0.7]
            file["x"], file["m"], file["charge"] = (
                [0.2, 0.2, 0.7, 0.2],
                [1, 4, 6, 100],
                [-8, 0, 4, 8],
            )
        self.grids("in.h5", "--box=1", "--scheme=ngp", "--image=out.png", *flags)
        return list(harness.read_png("out.png")[1][[-1, -1, 0, 0], [0, -1, 0, -1]])

    def test_it_looks_along_the_axis_of_one_cell_on_a_log_scale(self):
        one, ten, empty, hundred = self.corners("--cells=1,2,2")
        self.assertTrue(empty < one < ten < hundred)
        self.assertAlmostEqual(ten - one, hundred - ten, delta=1)
        self.assertIn("density from 4 to 400, on a log scale", self.last.stdout)

    def test_a_cube_is_projected_along_z(self):
        self.assertEqual(self.corners("--cells=2"), self.corners("--cells=2,2,1"))

    def test_a_mean_of_either_sign_gets_a_linear_scale(self):
        low, two, empty, high = self.corners("--cells=1,2,2", "--mean=charge", "--show=mean_charge")
        self.assertLess(empty, low)
        self.assertAlmostEqual((two - low) / (high - low), 10 / 16, delta=0.01)

    def test_a_range_clips(self):
        one, ten, _, hundred = self.corners("--cells=1,2,2", "--show=mass", "--range=0.1,10")
        self.assertEqual((ten, hundred), (255, 255))
        self.assertTrue(100 < one < 180)


if __name__ == "__main__":
    harness.main()
