"""Each fault ends in status 1 and one line, and leaves every file as it was."""

import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import h5py
import harness
import numpy as np
import samples

SORT = ("sort", "in.h5", "out.h5")
CELLS = ("cells", "in.h5", "out.h5", "--level", 2, "--image", "out.png")
GRID = ("grid", "in.h5", "out.h5", "--cells", 4, "--image", "out.png")
INFO = ("info", "in.h5")


class Faults(harness.Case):
    def all_fail(self, cause, commands=(INFO, SORT, CELLS, GRID)):
        for words in commands:
            self.fails(cause, *words)

    def test_files_that_are_not_particle_files(self):
        self.all_fail("in.h5: No such file")
        for contents in (b"", b"x,y,z\n1,2,3\n"):
            Path("in.h5").write_bytes(contents)
            self.all_fail("not an HDF5 file")
        h5py.File("in.h5", "w").close()
        self.all_fail("holds no particles")
        self.fails("not a regular file", "info", ".")

    def test_a_file_that_is_being_written(self):
        with samples.gadget() as file:
            file.flush()
            self.fails(
                "cannot be locked", *SORT, env=os.environ | {"HDF5_USE_FILE_LOCKING": "TRUE"}
            )

    def test_a_truncated_file(self):
        samples.gadget().close()
        os.truncate("in.h5", os.path.getsize("in.h5") - 100)
        self.all_fail("truncated")

    def test_a_corrupt_chunk(self):
        with samples.gadget(compression="gzip") as file:
            file["PartType1/Velocities"].id.write_direct_chunk((0, 0), b"not deflate")
        self.all_fail("/PartType1/Velocities.*corrupt", (SORT, CELLS))

    def test_corrupt_metadata(self):
        samples.gadget().close()
        Path("in.h5").write_bytes(Path("in.h5").read_bytes().replace(b"SNOD", b"XXXX"))
        self.all_fail("corrupt")

    def test_a_position_that_is_not_finite(self):
        for periodic, value, commands in (
            (True, np.nan, (SORT, CELLS, GRID)),
            (False, np.inf, (SORT,)),
        ):
            with samples.gadget(periodic=periodic) as file:
                file["PartType1/Coordinates"][17, 2] = value
            self.all_fail(
                "/PartType1 has a non-finite position in row 17.*--skip-invalid", commands
            )

    def test_datasets_of_unequal_length(self):
        for make, path, shape in (
            (samples.gadget, "PartType0/Nested/Metals", 299),
            (samples.openpmd, "data/20/particles/ions/id", 7),
            (samples.h5md, "particles/all/force/value", (4, 149, 3)),
            (samples.sph_exa, "Step#10/u", 130),
        ):
            with make() as file:
                file[path] = np.zeros(shape)
            self.all_fail(f"unequal length.*{path}")
        for short in ("z", "mass"):
            with h5py.File("in.h5", "w") as file:
                for name in ("x", "y", "z", "mass"):
                    file[name] = np.zeros(9 if name == short else 10)
            self.all_fail(f"unequal length.*{short}")

    def test_a_missing_or_mismatched_piece(self):
        names = samples.pieces()
        with h5py.File(names[2], "a") as file:
            file["PartType0/Masses"] = file.pop("PartType0/Masses")[()].astype("f4")
        self.fails("Masses differs in type", "sort", names[0], "out.h5")
        os.remove(names[1])
        self.fails("snap.1.hdf5 is missing", "sort", names[0], "out.h5")

    def test_a_missing_source_of_a_virtual_dataset(self):
        samples.virtual("in.h5").close()
        os.remove("snap.1.hdf5")
        self.all_fail("snap.1.hdf5 is missing")

    def test_a_broken_external_link_in_a_set(self):
        with samples.gadget() as file:
            file["PartType0/Heat"] = h5py.ExternalLink("absent.h5", "/heat")
        self.all_fail("Heat is an external link whose target is missing")

    def test_a_filter_that_is_not_installed(self):
        with samples.gadget() as file:
            storage = {"compression": 305, "allow_unknown_filter": True, "chunks": (300,)}
            heat = file.create_dataset("PartType0/Heat", (300,), "f8", **storage)
            heat.id.write_direct_chunk((0,), b"encoded")
        self.all_fail("Heat needs HDF5 filter 305", (SORT, (*CELLS, "--sum", "Heat")))
        self.succeeds(*CELLS)

    def test_a_missing_filter_is_named_with_its_package(self):
        with samples.gadget(compression="lzf") as file:
            file["PartType0/Coordinates"][...] = 0.5
        no_plugins = os.environ | {"HDF5_PLUGIN_PATH": os.getcwd()}
        self.fails("32000.*HDF5_PLUGIN_PATH.*hdf5-plugin-lzf", *SORT, env=no_plugins)

    def test_a_name_that_stands_for_a_snapshot_gets_a_hint(self):
        os.mkdir("snapdir")
        for name in samples.pieces():
            os.rename(name, f"snapdir/{name}")
        for name in ("snapdir", "snapdir/snap", "snapdir/snap.hdf5"):
            self.fails("such as snapdir/snap.0.hdf5", "info", name)

    def test_a_skewed_box(self):
        with samples.h5md() as file:
            del file["particles/all/box/edges"]
            file["particles/all/box/edges"] = [[4, 0, 0], [1, 4, 0], [0, 0, 4]]
        self.all_fail("skewed.*--periodic none")
        self.succeeds(*SORT, "--periodic", "none")

    def test_link_cycles(self):
        for target in ("/PartType0/Loop", "/PartType0", None):
            with samples.gadget() as file:
                file["PartType0/Loop"] = h5py.SoftLink(target) if target else file["/"]
            self.all_fail("/PartType0/Loop is a link cycle")

    def test_a_shape_past_memory_is_refused_at_once(self):
        with h5py.File("in.h5", "w") as file:
            file.create_dataset("PartType1/Coordinates", (2**50, 3), "f8", chunks=(1024, 3))
        start = time.monotonic()
        self.all_fail("Coordinates.*needs .* of memory")
        self.assertLess(time.monotonic() - start, 30)

    def test_the_output_is_an_input(self):
        samples.virtual("in.h5").close()
        os.symlink("in.h5", "soft.h5")
        os.link("in.h5", "hard.h5")
        for name in ("./in.h5", "soft.h5", "hard.h5", "snap.1.hdf5"):
            self.fails("same file", "sort", "in.h5", name, "--force")
        self.fails("same file", "cells", "snap.0.hdf5", "snap.1.hdf5", "--level", 1, "--force")
        self.fails("same file", "grid", "in.h5", "snap.1.hdf5", "--cells", 1, "--force")
        for words in (CELLS, GRID):
            for image in ("in.h5", "./out.h5"):
                self.fails("same file", *words[:-1], image, "--force")

    def test_an_output_that_exists_or_cannot(self):
        samples.gadget().close()
        Path("out.png").write_text("keep")
        self.fails("out.png exists: give --force", *CELLS)
        Path("out.h5").write_text("keep")
        self.fails("out.h5 exists: give --force", *SORT)
        self.fails("no/out.h5: No such file", "sort", "in.h5", "no/out.h5")
        self.fails("no/out.png: No such file", *CELLS[:-1], "no/out.png", "--force")
        self.fails("not a regular file", "sort", "in.h5", ".", "--force")

    def test_flags_that_do_not_fit_the_file(self):
        samples.gadget().close()
        self.fails("no set /Gas; it has /PartType0, /PartType1", *SORT, "--set", "/Gas")
        self.fails("no field Heat; it has Coordinates", *CELLS, "--mass", "Heat")
        self.fails("no set has a numeric field Heat", *CELLS, "--sum", "Heat")
        self.fails("no frame 1", *SORT, "--frame", 1)
        self.fails("at most 21", *SORT, "--level", 22)
        self.fails("takes 6 numbers", *SORT, "--box", "0,1,0,1")
        self.fails("finite bounds", *SORT, "--box", "1,0,0,1,0,1")

    def test_a_later_format_version(self):
        with samples.gadget() as file:
            file.create_group("binnacle").attrs["format_version"] = 2
        self.fails("format_version", *SORT)

    def test_a_full_disk_at_any_moment(self):
        generate = ("generate", "out.h5", "--model", "uniform", "-n", 500)
        for storage, words in (
            ({}, SORT),
            ({"compression": "gzip"}, SORT),
            ({}, CELLS),
            ({}, GRID),
            ({}, generate),
        ):
            with samples.gadget(counts=(3000, 200), **storage) as file:
                file["NotParticles"] = np.arange(9000)
            self.succeeds(*words, "--force")
            for size in np.linspace(0, os.path.getsize("out.h5") - 1, 8, dtype=int):

                def limit(size=size):
                    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

                self.fails("cannot (write|copy)", *words, "--force", preexec_fn=limit)

    def test_a_snapshot_past_the_disk_is_refused(self):
        self.fails("its disk has", "generate", "out.h5", "--model", "uniform", "-n", 2**48)

    def stopped(self, stop):
        """What a long run says if `stop` is given its process once it has begun to write."""
        words = self.command("generate", "out.h5", "--model", "plummer", "-n", 10**7)
        with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
            harness.wait_until_it_writes(process)
            stop(process.pid)
            said = process.stderr.read()
        self.assertEqual((process.returncode, os.listdir()), (1, []))
        return said

    def test_an_interrupt(self):
        for number in (signal.SIGINT, signal.SIGTERM):
            said = self.stopped(lambda pid, number=number: os.kill(pid, number))
            self.assertEqual(said, "binnacle: interrupted\n")

    def test_the_death_of_the_working_process(self):
        for number, cause in ((signal.SIGABRT, "crashed"), (signal.SIGKILL, "killed")):
            said = self.stopped(lambda pid, number=number: os.kill(*harness.children(pid), number))
            self.assertRegex(said, rf"\Abinnacle: {cause}.*\n\Z")


if __name__ == "__main__":
    harness.main()
