"""Under $MPIEXEC, any number of ranks writes the files that the program writes without it."""

import os
import shutil
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

import h5py
import harness
import numpy as np
import samples

MPIEXEC = os.environ.get("MPIEXEC", "")
ALL_COUNTS = (1, 2, 3, 5)
# Open MPI otherwise waits two seconds after a failure, for ranks that have ended already.
NO_GRACE = os.environ | {"OMPI_MCA_odls_base_sigkill_timeout": "0"}


def launcher(ranks):
    return [MPIEXEC, os.environ.get("MPIEXEC_NUMPROC_FLAG", "-n"), str(ranks)]


def is_mpich():
    return (
        b"HYDRA" in subprocess.run([MPIEXEC, "--version"], capture_output=True, check=False).stdout
    )


def own_lines(text):
    """Without what the launcher adds."""
    return [line for line in text.splitlines() if line.startswith("binnacle")]


def contents(name):
    """Every bit of each dataset, and the names and values of attributes."""
    found = {}

    def plain(value):
        """As Python's own values, with each reference replaced by the path that it names."""
        if isinstance(value, np.ndarray | np.generic):
            value = value.tolist()
        if isinstance(value, list | tuple):
            return [plain(part) for part in value]
        if isinstance(value, h5py.Reference):
            return file[value].name if value else None
        return value

    def note(path, node):
        found[path + "@"] = {key: plain(value) for key, value in node.attrs.items()}
        if isinstance(node, h5py.Dataset):
            values = np.asarray(node[()])
            data = values.tolist() if values.dtype == object else values.tobytes()
            found[path] = (node.dtype, node.shape, node.chunks, node.compression, data)

    with h5py.File(name, "r") as file:
        file.visititems(note)
    return found


@unittest.skipUnless(MPIEXEC, "the program is built without MPI")
class Ranks(harness.Case):
    def on(self, ranks, *words, before=(), **options):
        line = [*launcher(ranks), *before, *self.command(*words)]
        return subprocess.run(
            line, capture_output=True, text=True, timeout=120, check=False, **options
        )

    def assert_same_outputs(self):
        one, many = contents("one.h5"), contents("many.h5")
        self.assertEqual([name for name in one | many if one.get(name) != many.get(name)], [])

    def agree(self, counts, command, source, *flags):
        """The plain run is checked against the reference, and the others against it."""
        drawn = command == "cells"
        if drawn:
            level, *rest = flags
            warnings = self.aggregates(
                source, *rest, "--image", "one.png", level=level, result="one.h5"
            )
            flags = ("--level", *flags, "--image", "many.png")
        else:
            warnings = self.sorts(source, *flags, result="one.h5")
        for ranks in counts:
            with self.subTest(command=command, source=source, ranks=ranks):
                result = self.on(ranks, command, source, "many.h5", "--force", *flags)
                self.assertEqual((result.returncode, result.stderr), (0, warnings))
                self.assertEqual(result.stdout.count("back end"), 1)
                self.assertEqual(f"{ranks} ranks" in result.stdout, ranks > 1)
                self.assert_same_outputs()
                if drawn:
                    self.assertEqual(Path("many.png").read_bytes(), Path("one.png").read_bytes())

    def test_sets_of_every_size_with_data_of_every_kind(self):
        storage = {"compression": "gzip", "chunks": True}
        with samples.gadget(counts=(3000, 3, 0, 1), periodic=False, **storage) as file:
            gas = file["PartType0"]
            gas["Names"] = [f"particle {i}" for i in range(3000)]
            gas["Tags"] = np.array([str(i) for i in range(3000)], "S5")
            gas["Heat"] = np.exp(samples.random.normal(0, 20, (3000, 2))).astype(">f8")
            gas["Coordinates"][:2000] = 0.25
        self.agree(ALL_COUNTS, "cells", "in.h5", 2, "--sum", "Heat", "--mean", "Heat")
        self.agree(ALL_COUNTS, "sort", "in.h5")
        shutil.copy("many.h5", "sorted.h5")
        second = ("sort", "sorted.h5", "--curve", "hilbert", "--level", 4)
        self.agree([3], *second)

    def test_frames_bonds_and_dead_particles(self):
        with samples.h5md(dimension=2) as file:
            file["connectivity/bonds"] = samples.random.integers(150, size=(40, 2))
            file["connectivity/bonds"].attrs["particles_group"] = file["particles/all"].ref
        self.succeeds("sort", "in.h5", "one.h5")
        self.assertEqual(self.on(3, "sort", "in.h5", "many.h5").returncode, 0)
        self.assert_same_outputs()

        with samples.openpmd(iterations=["1"]) as file:
            alive = np.arange(240) % 3 == 0
            file["data/1/particles/ions/particleStatus"] = alive.astype("i4")
            file["data/1/particles/ions/position/x"][1] = np.nan
        self.agree([3], "cells", "in.h5", 0)

    def test_grids_and_the_cells_of_a_region(self):
        with samples.gadget(counts=(3000, 3), periodic=False) as file:
            heat = file["PartType0/Heat"] = np.exp(samples.random.normal(0, 20, 3000))
            file["PartType0/Heat"][[5, 2900]] = [np.inf, -heat[2900]]
            file["PartType0/Coordinates"][2999, 1] = np.nan
        asked = ("--mean=Heat", "--weight=mass", "--region=0,0.9,-inf,inf,0,1", "--skip-invalid")
        for counts, command, *flags in (
            (ALL_COUNTS, "grid", "--cells=9,8,7", "--sum=Velocities"),
            ([3], "grid", "--cells=1,16,16", "--scheme=tsc", "--show=mean_Heat"),
            ([3], "cells", "--level=2"),
        ):
            flags += ["--force", *asked]
            alone = self.succeeds(command, "in.h5", "one.h5", "--image=one.png", *flags)
            for ranks in counts:
                result = self.on(ranks, command, "in.h5", "many.h5", "--image=many.png", *flags)
                self.assertEqual((result.returncode, result.stderr), (0, alone.stderr))
                self.assertEqual(*(run.stdout.partition("back end")[0] for run in (result, alone)))
                self.assert_same_outputs()
                self.assertEqual(Path("many.png").read_bytes(), Path("one.png").read_bytes())

    def test_a_snapshot_in_pieces(self):
        self.agree([2], "sort", samples.pieces()[0])

    def test_shares_of_several_messages(self):
        self.succeeds("generate", "in.h5", "--model", "plummer", "-n", 400000)
        self.agree([2], "sort", "in.h5")

    def test_other_commands_run_once(self):
        samples.gadget().close()
        self.assertEqual(
            self.on(2, "info", "in.h5", "--json").stdout,
            self.launch("info", "in.h5", "--json").stdout,
        )
        result = self.on(2, "sort", "in.h5", env=NO_GRACE)
        self.assertEqual((result.returncode, len(own_lines(result.stderr))), (2, 1))

    def ends_all(self, cause, ranks, *words, **options):
        state = self.folder_state()
        result = self.on(ranks, *words, env=NO_GRACE, **options)
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertEqual(len(own_lines(result.stderr)), 1, result.stderr)
        self.assertRegex(own_lines(result.stderr)[0], cause)
        self.assertEqual(self.folder_state(), state)

    def test_a_fault_on_one_rank(self):
        sort = ("sort", "in.h5", "out.h5")
        with samples.gadget() as file:
            file["PartType1/Coordinates"][199, 0] = np.nan
        self.ends_all("non-finite position in row 199", 2, *sort)
        self.ends_all("non-finite position in row 199", 2, "grid", *sort[1:], "--cells=4")

        with samples.gadget(counts=(3000,)) as file:
            heat = file.create_dataset(
                "PartType0/Heat", data=np.ones(3000), chunks=(100,), compression=1
            )
            heat.id.write_direct_chunk((1500,), b"not deflate")
        self.ends_all("Heat.*corrupt", 3, "cells", *sort[1:], "--level", 1, "--sum", "Heat")

    def test_a_missing_input_fails_in_the_same_way_every_time(self):
        for _ in range(10):
            self.ends_all("nosuch.h5: No such file", 3, "sort", "nosuch.h5", "out.h5")

    def test_a_write_that_fails_while_others_wait_their_turn(self):
        self.succeeds("generate", "in.h5", "--model", "uniform", "-n", 400000)
        # In blocks of 512 bytes. It leaves room for the files that MPI itself makes.
        limited = ("sh", "-c", 'ulimit -f 17000; exec "$@"', "sh")
        self.ends_all("cannot write out.h5", 2, "sort", "in.h5", "out.h5", before=limited)

    def interrupted(self, choose):
        """Returns the lines of a run that must fail, because `choose(launcher)` gets SIGINT."""
        with h5py.File("in.h5", "w") as file:
            samples.add_columns(file, "x y z", 100)
            file.create_dataset("slow", (100, 10**6), "f4", compression=9, chunks=(1, 10**6))
        with tempfile.NamedTemporaryFile("r") as statuses:
            noting = (
                "sh",
                "-c",
                'trap : INT TERM; "$@"; s=$?; echo $s >>"$0"; exit $s',
                statuses.name,
            )
            line = [*launcher(2), *noting, *self.command("sort", "in.h5", "out.h5")]
            with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as process:
                harness.wait_until_it_writes(process)
                os.kill(choose(process.pid), signal.SIGINT)
                said = process.communicate(timeout=120)[1]
            # A rank that the launcher kills outright notes no status.
            noted = set(statuses.read().split())
        self.assertLessEqual(noted, {"1"})
        # MPICH's launcher may give 0 for any program whose ranks end at about the same time. It
        # kills no rank until one has ended, and that one has noted its status.
        self.assertTrue(noted if is_mpich() else process.returncode != 0)
        self.assertEqual(os.listdir(), ["in.h5"])
        return own_lines(said)

    def test_an_interrupt_of_one_rank(self):
        lines = self.interrupted(lambda pid: harness.children(self.last_rank(pid))[0])
        # MPICH's launcher kills the other ranks outright, which leaves rank 0 no time to speak.
        if lines or not is_mpich():
            self.assertEqual(lines, ["binnacle: interrupted"])

    def test_an_interrupt_of_the_launcher_leaves_nothing(self):
        self.interrupted(lambda pid: pid)

    def last_rank(self, pid):
        """Some launchers start the ranks through a process of their own."""
        below = harness.children(pid)
        return max(below) if len(below) > 1 else self.last_rank(*below)


if __name__ == "__main__":
    harness.main()
