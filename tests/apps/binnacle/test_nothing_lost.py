"""No run destroys a file that it must not, drops data silently, or leaves anything behind."""

import os
import signal
import stat
import subprocess
import time
import unittest.mock
import zlib
from pathlib import Path

import h5py
import harness
import numpy as np
import samples

SORT = ("sort", "in.h5", "out.h5")


def write_numbers(name, path="numbers"):
    with h5py.File(name, "a") as file:
        file[path] = np.arange(5.0)


def add_virtual(file, source):
    layout = h5py.VirtualLayout((5,), "f8")
    layout[:] = h5py.VirtualSource(source, "numbers", (5,))
    file.create_virtual_dataset("joined", layout)


def add_pattern(file, pattern):
    """A virtual dataset with a source for every number in the place of %b."""
    space = h5py.h5s.create_simple((0,), (h5py.h5s.UNLIMITED,))
    space.select_hyperslab((0,), (h5py.h5s.UNLIMITED,), (5,), (5,))
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    creation.set_virtual(space, pattern.encode(), b"numbers", h5py.h5s.create_simple((5,)))
    h5py.h5d.create(file.id, b"joined", h5py.h5t.NATIVE_DOUBLE, space, creation)


class FilesOfTheInput(harness.Case):
    def is_never_replaced(self, name, source="in.h5", **options):
        cells = ("cells", source, "--level", 1, "--force")
        self.fails("same file", "sort", source, name, "--force", **options)
        self.fails("same file", *cells, name, **options)
        self.fails("same file", *cells, "cells.h5", "--image", name, **options)

    def test_another_piece(self):
        names = samples.pieces()
        self.is_never_replaced(names[2], names[0])

    def test_sources_of_virtual_datasets_that_are_not_particles(self):
        for name in ("plain%.h5", "part0.h5", "part1.h5", "other.h5"):
            write_numbers(name)
        with samples.gadget() as file:
            add_virtual(file.create_group("a"), "plain%%.h5")
            add_pattern(file.create_group("b"), "part%b.h5")
        self.is_never_replaced("plain%.h5")
        self.is_never_replaced("part1.h5")
        self.succeeds("sort", "in.h5", "other.h5", "--force")
        self.assertEqual(list(self.open("other.h5")["b/joined"]), list(range(5)) * 2)

    def test_files_behind_a_chain_of_links_in_another_folder(self):
        os.mkdir("run")
        write_numbers("run/last.h5")
        Path("raw.bin").write_bytes(bytes(40))
        with h5py.File("run/middle.h5", "w") as file:
            add_virtual(file, "last.h5")
            file["back"] = h5py.ExternalLink("in.h5", "/")
            file.create_dataset("raw", (5,), "f8", external=[("raw.bin", 0, 40)])
        with samples.gadget("run/in.h5") as file:
            file["Header/More"] = h5py.ExternalLink("middle.h5", "/")
            file["Broken"] = h5py.ExternalLink("absent.h5", "/")
        for name in ("run/middle.h5", "run/last.h5", "raw.bin"):
            self.is_never_replaced(name, "run/in.h5")
        self.succeeds("sort", "run/in.h5", "out.h5")
        self.succeeds("sort", "run/in.h5", "out.h5", "--force")
        self.fails(
            "same file",
            "extract",
            "out.h5",
            "run/last.h5",
            "--force",
            "--region=0,1,0,1,0,1",
            env=os.environ | {"HDF5_EXT_PREFIX": "nowhere:run"},
        )

    def test_external_storage_beside_its_file(self):
        os.mkdir("run")
        Path("run/raw.bin").write_bytes(bytes(40))
        with samples.gadget("run/in.h5") as file:
            file.create_dataset("raw", (5,), "f8", external=[("raw.bin", 0, 40)])
        self.is_never_replaced("run/raw.bin", "run/in.h5")

    def test_a_linked_file_that_cannot_be_read(self):
        write_numbers("cut.h5")
        os.truncate("cut.h5", 1000)
        with samples.gadget() as file:
            file["More"] = h5py.ExternalLink("cut.h5", "/")
        self.succeeds(*SORT)
        self.fails("out.h5 exists", *SORT)
        self.fails("cannot tell whether the input needs out.h5.*truncated", *SORT, "--force")

    def test_a_source_beside_the_target_of_a_symbolic_link(self):
        os.mkdir("run")
        write_numbers("run/source.h5")
        with samples.gadget("run/in.h5") as file:
            add_virtual(file, "source.h5")
        os.symlink("run/in.h5", "in.h5")
        self.is_never_replaced("run/source.h5")

    def test_sources_are_found_where_hdf5_finds_them(self):
        os.mkdir("run")
        samples.virtual("in.h5").close()
        expected = self.grids("in.h5", "--cells=2")["mass"]
        for name in ("in.h5", "snap.0.hdf5", "snap.1.hdf5"):
            os.rename(name, f"run/{name}")
        os.symlink("run/in.h5", "link.h5")
        self.assertEqual(self.grids("link.h5", "--cells=2")["mass"].tolist(), expected.tolist())
        os.rename("run/in.h5", "in.h5")
        self.fails("snap.0.hdf5 is missing", "info", "in.h5")
        with unittest.mock.patch.dict(os.environ, HDF5_VDS_PREFIX=os.path.abspath("run")):
            self.assertEqual(self.grids("in.h5", "--cells=2")["mass"].tolist(), expected.tolist())


class Outputs(harness.Case):
    def start_long_run(self, *flags):
        """Returns a process that has begun to write out.h5."""
        words = self.command("generate", "out.h5", "--model", "plummer", "-n", 3 * 10**6, *flags)
        process = self.enterContext(subprocess.Popen(words, stderr=subprocess.PIPE, text=True))
        harness.wait_until_it_writes(process)
        return process

    def test_of_two_runs_to_one_new_name_one_fails(self):
        slow = self.start_long_run("--quiet")
        (worker,) = harness.children(slow.pid)
        os.kill(worker, signal.SIGSTOP)
        try:
            self.succeeds("generate", "out.h5", "--model", "uniform", "-n", 7)
        finally:
            os.kill(worker, signal.SIGCONT)
        self.assertRegex(slow.communicate()[1], r"\Abinnacle: out.h5 exists.*\n\Z")
        self.assertEqual((slow.returncode, os.listdir()), (1, ["out.h5"]))
        self.assertEqual(len(self.open("out.h5")["PartType1/Masses"]), 7)

    def test_a_kill_of_both_processes_leaves_nothing(self):
        try:
            os.close(os.open(".", os.O_TMPFILE | os.O_RDWR))
        except (AttributeError, OSError):
            self.skipTest("this file system has no nameless files")
        process = self.start_long_run()
        process.kill()
        process.communicate()
        self.assertEqual((process.returncode, os.listdir()), (-signal.SIGKILL, []))

    def test_a_replaced_file_passes_on_its_mode(self):
        samples.gadget().close()
        cells = ("cells", "in.h5", "out.h5", "--level", 1, "--image", "out.png", "--force")
        self.assertEqual(self.launch(*cells, umask=0o027).returncode, 0)
        for mode in (0o640, 0o600, 0o664, 0o444):
            for name in ("out.h5", "out.png"):
                if mode != 0o640:
                    os.chmod(name, mode)
            self.succeeds(*cells)
            for name in ("out.h5", "out.png"):
                self.assertEqual(stat.S_IMODE(os.stat(name).st_mode), mode)

    def test_the_output_is_kept_if_nothing_can_be_printed(self):
        samples.gadget().close()
        self.succeeds("sort", "in.h5", "expected.h5")
        reader, unread = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, unread)
        full = self.enterContext(open("/dev/full", "w"))
        for streams in (
            {"stdout": full},
            {"stdout": unread},
            {"stdout": unread, "stderr": unread},
            {"preexec_fn": lambda: os.close(1)},
            {"preexec_fn": lambda: os.closerange(0, 3)},
        ):
            options = {"stderr": subprocess.PIPE, "text": True} | streams
            result = subprocess.run(self.command(*SORT), check=False, **options)
            self.assertEqual(result.returncode, 0, streams)
            if result.stderr:
                self.assertIn("binnacle: warning: cannot print", result.stderr)
            self.assertEqual(Path("out.h5").read_bytes(), Path("expected.h5").read_bytes())
            os.remove("out.h5")
        info = subprocess.run(
            self.command("info", "in.h5"), stdout=full, stderr=subprocess.PIPE, check=False
        )
        self.assertEqual((info.returncode, info.stderr[:22]), (1, b"binnacle: cannot print"))

    def test_a_join_keeps_the_attributes_that_only_a_later_piece_has(self):
        names = samples.pieces()
        paths = ("/", "Header", "PartType0/Masses")
        for number, name in enumerate(names[1:]):
            with h5py.File(name, "a") as file:
                for path in paths:
                    file[path].attrs["late"] = number
        self.succeeds("sort", names[0], "out.h5")
        self.assertEqual([self.open("out.h5")[path].attrs["late"] for path in paths], [0, 0, 0])

    def test_what_a_user_adds_to_the_index_is_named_when_it_is_left_out(self):
        samples.gadget().close()
        self.succeeds("sort", "in.h5", "sorted.h5")
        added = [
            "notes",
            "sets/notes",
            "sets/0/notes",
            "sets/0/cells/heat",
            "sets/0/cells/key@unit",
        ]
        with h5py.File("sorted.h5", "a") as file:
            for path in (*added[:-1], "sets/1/kept"):
                file["binnacle"][path] = [1, 2]
            file["binnacle/sets/0/cells/key"].attrs["unit"] = "none"
        warnings = self.succeeds("sort", "sorted.h5", "again.h5", "--set", "PartType0").stderr
        named = [line.split()[2] for line in warnings.splitlines() if "is left out" in line]
        self.assertCountEqual(named, [f"/binnacle/{path}" for path in added])
        self.assertEqual(list(self.open("again.h5")["binnacle/sets/1/kept"]), [1, 2])
        cut = self.succeeds("extract", "sorted.h5", "part.h5", "--region=0,1,0,1,0,1")
        self.assertIn("/binnacle/sets/1/kept is left out", cut.stderr)

    def test_nothing_that_a_sort_wrote_is_taken_for_an_addition(self):
        with samples.sph_exa() as file:
            file["Step#10"].attrs["time"] = 7.25
        with h5py.File("frames.h5", "w") as file:
            file["pos"], file["time"] = samples.random.random((5, 40, 3)), np.arange(5.0)
        for source in ("in.h5", "frames.h5"):
            self.succeeds("sort", source, "sorted.h5", "--force")
            for words in (["sort"], ["extract", "--sphere=0,0,0,9"]):
                said = self.succeeds(*words, "sorted.h5", "again.h5", "--force").stderr
                self.assertNotIn("left out", said)


class Watchdog(harness.Case):
    def test_a_chunk_that_is_slow_to_compress(self):
        bits = samples.random.integers(2, size=(300, 16000), dtype="u1")
        with samples.gadget(counts=(300,)) as file:
            flags = file.create_dataset(
                "PartType0/Flags", bits.shape, "u1", chunks=bits.shape, compression=9
            )
            flags.id.write_direct_chunk((0, 0), zlib.compress(bits.tobytes(), 1))
        self.sorts("in.h5")

    def test_a_heap_on_which_hdf5_loops(self):
        with samples.gadget() as file:
            file["Header"].attrs["BoxSize"] = "1"
            # The time that a filter may take does not apply to an attribute.
            storage = {"chunks": (10**6,), "maxshape": (None,), "compression": 1}
            file.create_dataset("PartType0/Heat", (300,), "f8", **storage)
        data = bytearray(Path("in.h5").read_bytes())
        # The first object of the global heap becomes free space of no size.
        first = data.index(b"GCOL") + 16
        data[first : first + 16] = bytes(16)
        Path("in.h5").write_bytes(data)
        words = self.command(*SORT, "--no-watchdog")
        with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as unwatched:
            try:
                self.fails("corrupt", *SORT)
                time.sleep(2)
            finally:
                unwatched.terminate()
            said = unwatched.stderr.read()
        # Later versions of HDF5 notice the damage themselves.
        self.assertRegex(said, r"\Abinnacle: (interrupted|cannot .*HDF5 says.*)\n\Z")


if __name__ == "__main__":
    harness.main()
