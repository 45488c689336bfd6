import contextlib
import os
import pty
import re
import subprocess

import check
import h5py
import harness
import numpy as np
import samples
from numpy.testing import assert_allclose, assert_array_equal


class Interface(harness.Case):
    def test_help_and_version(self):
        for command in ([], ["generate"], ["info"], ["sort"], ["cells"], ["grid"], ["extract"]):
            self.assertIn("Examples:\n  binnacle ", self.succeeds(*command, "--help").stdout)
        self.assertRegex(self.succeeds("--version").stdout, r"^binnacle \d+\.\d+\.\d+\n$")

    def test_bad_usage(self):
        for cause, line in (
            ("command", ""),
            ("shuffle", "shuffle in.h5"),
            ("OUT", "sort in.h5"),
            ("--level", "cells in.h5 out.h5"),
            ("--level", "sort in.h5 out.h5 --level -1"),
            ("--curve", "sort in.h5 out.h5 --curve peano"),
            ("--periodic", "sort in.h5 out.h5 --periodic yes"),
            ("--region", "extract in.h5 out.h5 --region 0,1,2"),
            ("--cells", "grid in.h5 out.h5"),
            ("--cells", "grid in.h5 out.h5 --cells 4,0,4"),
            ("--scheme", "grid in.h5 out.h5 --cells 4 --scheme sph"),
            ("--weight.*--mean", "grid in.h5 out.h5 --cells 4 --weight mass"),
            ("--show.*--image", "grid in.h5 out.h5 --cells 4 --show count"),
            ("--range", "grid in.h5 out.h5 --cells 4 --image a.png --range 2,1"),
            ("-n", "generate out.h5 --model uniform -n -5"),
        ):
            self.fails(cause, *line.split(), status=2)

    def test_a_run_prints_its_back_end_and_phases_unless_quiet(self):
        words = ("generate", "in.h5", "--model", "uniform", "-n", 100, "--force")
        self.assertRegex(self.succeeds(*words).stdout, r"back end +\w+")
        report = self.succeeds("sort", "in.h5", "sorted.h5").stdout
        for phase in ("read", "keys", "sort", "write", "total"):
            self.assertRegex(report, rf"\n{phase} +\d+\.\d+ s")
        for quiet in (self.succeeds("--quiet", *words), self.succeeds(*words, "--quiet")):
            self.assertEqual(quiet.stdout + quiet.stderr, "")

    def test_many_warnings_are_cut_short(self):
        with h5py.File("in.h5", "w") as file:
            samples.add_columns(file, "x y z", 10)
            samples.add_columns(file, " ".join(f"log{i}" for i in range(50)), 4)
        lines = self.sorts("in.h5").splitlines()
        self.assertEqual((len(lines), lines[-1]), (41, "binnacle: warning: and 10 more"))

    def test_flags_reach_kokkos(self):
        self.assertIn("--kokkos-", self.launch("--kokkos-help").stdout)
        samples.gadget().close()
        self.sorts("in.h5", "--kokkos-disable-warnings")

    def test_files_are_read_and_gathered_on_the_threads_that_the_user_asks_for(self):
        self.succeeds("generate", "in.h5", "--model", "uniform", "-n", 100000)
        # This makes OpenMP print the size of each team that it starts.
        shown = {"OMP_DISPLAY_AFFINITY": "true", "OMP_AFFINITY_FORMAT": "team of %N"}
        for flags, threads in (
            ([], 3),
            (["--kokkos-num-threads=4"], 4),
            (["--kokkos-num-threads=2"], 2),
        ):
            environment = os.environ | shown | {"OMP_NUM_THREADS": "3"}
            result = self.launch("sort", "in.h5", "out.h5", "-f", *flags, env=environment)
            teams = [int(n) for n in re.findall(r"team of (\d+)", result.stdout + result.stderr)]
            if not teams and not flags:
                self.skipTest("the program is built without OpenMP")
            self.assertEqual(result.returncode, 0)
            # A Kokkos with OpenMP starts a team of the default size before it obeys its flag.
            self.assertIn(threads, teams)
            self.assertEqual(set(teams[teams.index(threads) :]) - {1}, {threads})
            check.check_sorted("in.h5", "out.h5", -1, ())

    def test_the_example_sorts_a_file_finds_its_densest_cell_and_maps_it(self):
        name, cube = self.generated("clumps", 3000)
        words = [os.environ["BINNACLE_EXAMPLE"], name, "out.h5"]
        said = subprocess.run(words, capture_output=True, text=True, check=True).stdout
        check.check_sorted(name, "out.h5", -1, ())
        counts = np.histogramdd(cube["Coordinates"][()], 8, [(0, 1)] * 3)[0]
        expected = [np.count_nonzero(counts), counts.max() / 3000 * 8**3, 1]
        assert_allclose([float(word) for word in re.findall(r"[\d.]+", said)], expected, rtol=1e-5)

    def test_a_terminal_gets_a_progress_bar(self):
        for flags, has_bar in (([], True), (["--quiet"], False)):
            ours, theirs = pty.openpty()
            words = self.command("generate", "o.h5", "--model", "uniform", "-n", 9, "-f", *flags)
            subprocess.run(words, stdout=subprocess.DEVNULL, stderr=theirs, check=True)
            os.close(theirs)
            shown = b""
            with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as terminal:
                shown = terminal.read(4096)
            self.assertEqual(b"%" in shown, has_bar)

    def test_names_from_a_file_stay_text(self):
        name = 'a"\\\x1b[2J\n%s'
        with samples.gadget() as file:
            file["PartType0"][name] = np.zeros(300)
            file["PartType0"].create_dataset(b"latin\xe9", (300,), "f4")
        fields = [field["name"] for field in self.info("in.h5")["/PartType0"]["fields"]]
        self.assertIn(name, fields)
        self.assertIn("latin\ufffd", fields)
        shown = self.succeeds("info", "in.h5").stdout
        self.assertIn('a"\\\\x1b[2J\\x0a%s', shown)
        self.assertIn("latin\\xe9", shown)
        self.fails(r"\\x1b\[2J\\x0a", "info", "in.h5", "--mass", "none")

    def generated(self, model, count, *flags):
        name = f"{model}-{count}{''.join(flags)}.h5"
        self.succeeds("generate", name, "--model", model, "-n", count, *flags)
        return name, self.open(name)["PartType1"]

    def test_plummer_is_in_equilibrium(self):
        name, sphere = self.generated("plummer", 140000)
        radii = np.linalg.norm(sphere["Coordinates"], axis=1)
        self.assertTrue(40 < radii.max() <= 50)
        assert_allclose(np.median(radii), (2 ** (2 / 3) - 1) ** -0.5, rtol=0.02)
        kinetic = sphere["Masses"][()] @ (sphere["Velocities"][()] ** 2).sum(axis=1) / 2
        assert_allclose(kinetic, 3 * np.pi / 64, rtol=0.02)
        assert_array_equal(sphere["ParticleIDs"], np.arange(1, 140001))
        self.assertEqual(self.info(name)["/PartType1"]["periodic"], [False] * 3)

    def test_uniform_and_clumps_fill_the_periodic_cube(self):
        for model, background in (("uniform", 1), ("clumps", 0.2)):
            name, cube = self.generated(model, 40000)
            counts = np.histogramdd(cube["Coordinates"][()], 16, [(0, 1)] * 3)[0]
            self.assertEqual(counts.sum(), 40000)
            assert_allclose(np.median(counts), background * 40000 / 16**3, atol=1.2)
            self.assertEqual(self.info(name)["/PartType1"]["periodic"], [True] * 3)
            self.handles(name)

    def test_a_particle_depends_on_the_seed_and_its_number(self):
        first = self.generated("clumps", 50)[1]["Coordinates"][()]
        assert_array_equal(self.generated("clumps", 70)[1]["Coordinates"][:50], first)
        self.assertFalse(
            (self.generated("clumps", 50, "--seed=2")[1]["Coordinates"] == first).any()
        )
        self.handles(self.generated("plummer", 0)[0], "--image", "empty.png")

    def test_the_image_is_the_logarithm_of_the_projection(self):
        with h5py.File("in.h5", "w") as file:
            file["xyz"] = [[0.2, 0.2, 0.2], [0.7, 0.2, 0.2], [0.7, 0.2, 0.7], [0.7, 0.7, 0.2]]
            file["m"] = [1, 4, 6, 100]
        self.succeeds("cells", "in.h5", "out.h5", "--level", 1, "--box", 1, "--image", "out.png")
        palette, shades = harness.read_png("out.png")
        empty, hundred, one, ten = shades[[0, 0, -1, -1], [0, -1, 0, -1]]
        self.assertTrue(empty < one < ten < hundred)
        self.assertAlmostEqual(ten - one, hundred - ten, delta=1)

        linear = np.where(palette < 11, palette / 3294.6, ((palette / 255 + 0.055) / 1.055) ** 2.4)
        luminance = linear @ [0.2126, 0.7152, 0.0722]
        lightness = 116 * np.cbrt(luminance[one:]) - 16
        assert_allclose(lightness, np.linspace(*lightness[[0, -1]], len(lightness)), atol=3)


if __name__ == "__main__":
    harness.main()
