"""Runs the program named by $BINNACLE in a temporary folder."""

import contextlib
import hashlib
import json
import os
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

import check
import h5py

SKIP_STATUS = 77


def children(pid):
    """The ids of the processes that this one has started."""
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            if int(path.read_text().rpartition(")")[2].split()[1]) == pid:
                found.append(int(path.parent.name))
    return found


def bytes_written(pid):
    """The size of the files in this folder that a process or its children have open to write."""
    total = sum(map(bytes_written, children(pid)))
    with contextlib.suppress(OSError):
        for link in Path(f"/proc/{pid}/fd").iterdir():
            if link.lstat().st_mode & 0o200 and link.readlink().parent == Path.cwd():
                total += link.stat().st_size
    return total


def wait_until_it_writes(process):
    """An output has no name until it is whole, so it is found among the open files."""
    while bytes_written(process.pid) < 4096 and process.poll() is None:
        time.sleep(0.002)


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)

    @staticmethod
    def command(*words):
        return [os.environ["BINNACLE"], *map(str, words)]

    def launch(self, *words, **options):
        return subprocess.run(
            self.command(*words),
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
            **options,
        )

    def succeeds(self, *words):
        result = self.launch(*words)
        self.assertEqual(result.returncode, 0, result.stderr)
        for line in result.stderr.splitlines():
            self.assertRegex(line, "^binnacle: warning: ")
        return result

    @staticmethod
    def folder_state():
        files = [path for path in Path().rglob("*") if path.is_file()]
        return {path: hashlib.sha1(path.read_bytes()).digest() for path in files}

    def fails(self, cause, *words, status=1, **options):
        """It prints one line that matches `cause`, and leaves the folder as it was."""
        before = self.folder_state()
        result = self.launch(*words, **options)
        self.assertEqual(result.returncode, status, result.stderr)
        self.assertEqual(len(result.stderr.splitlines()), 1, result.stderr)
        self.assertRegex(result.stderr, f"^binnacle: .*{cause}")
        self.assertEqual(self.folder_state(), before)

    def info(self, *words):
        """The sets, by path."""
        sets = json.loads(self.succeeds("info", *words, "--json").stdout)["sets"]
        return {entry["path"]: entry for entry in sets}

    def open(self, name):
        file = h5py.File(name, "r")
        self.addCleanup(file.close)
        return file

    def sorts(self, source, *flags, result="sorted.h5", frame=-1, excused=()):
        """Returns the warnings."""
        warnings = self.succeeds("sort", source, result, "--force", *flags).stderr
        check.check_sorted(source, result, frame, excused)
        return warnings

    def aggregates(self, source, *flags, level=2, result="cells.h5", frame=-1):
        warnings = self.succeeds(
            "cells", source, result, "--force", "--level", level, *flags
        ).stderr
        check.check_cells(source, result, frame)
        return warnings

    def extracts(self, region, source="sorted.h5", result="part.h5", **options):
        """Returns the number of particles in the region."""
        bounds = ",".join(repr(float(bound)) for pair in region for bound in pair)
        self.succeeds("extract", source, result, "--force", f"--region={bounds}")
        return check.check_extracted(source, result, region, **options)

    def handles(self, source, *cell_flags):
        """Sorts and aggregates, and returns the warnings of the sort."""
        self.aggregates(source, *cell_flags)
        return self.sorts(source)


def main():
    result = unittest.main(exit=False, verbosity=2).result
    sys.exit(1 if not result.wasSuccessful() else SKIP_STATUS if result.skipped else 0)
