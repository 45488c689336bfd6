"""Memory follows the particles of one frame, however a file is chunked."""

import os
import subprocess

import h5py
import harness
import numpy as np
import samples


class Memory(harness.Case):
    def peak_megabytes(self, *words):
        # The address sanitizer would otherwise hold on to what is freed.
        sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":quarantine_size_mb=0"
        process = subprocess.Popen(
            self.command(*words, "--quiet", "--force"), env=os.environ | {"ASAN_OPTIONS": sanitizer}
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        self.assertEqual(process.returncode, 0)
        return usage.ru_maxrss / 1024

    def test_an_extract_does_not_grow_with_the_frames(self):
        peaks = []
        for frames in (10, 400):
            with h5py.File("in.h5", "w") as file:
                file.create_group("h5md").attrs["version"] = [1, 1]
                element = file.create_group("particles/all/position")
                element["step"] = np.arange(frames)
                frame = samples.random.random((1, 30000, 3), "f4")
                value = element.create_dataset(
                    "value", (frames, 30000, 3), "f4", chunks=frame.shape
                )
                for i in range(frames):
                    value[i] = frame[0]
            self.succeeds("sort", "in.h5", "sorted.h5", "--force")
            region = "--region=0,0.1,0,0.1,0,0.1"
            peaks.append(self.peak_megabytes("extract", "sorted.h5", "part.h5", region))
        self.assertLess(peaks[1], peaks[0] + 20)
        inside = (frame[0] < np.float64(0.1)).all(axis=1)
        self.assertEqual(
            sorted(self.open("part.h5")["particles/all/position/value"][-1].tolist()),
            sorted(frame[0][inside].tolist()),
        )

    def test_an_extract_does_not_grow_with_a_file_that_is_not_sorted(self):
        peaks = []
        block = samples.random.random((10000, 2), "f4")
        for blocks in (2, 20):
            with h5py.File("in.h5", "w") as file:
                file["xy"] = np.tile(block, (blocks, 1))
                file.create_dataset("spectrum", (10000 * blocks, 100), "f8", fillvalue=1)
            peaks.append(self.peak_megabytes("extract", "in.h5", "part.h5", "--sphere=0,0,0.1"))
        self.assertLess(peaks[1], peaks[0] + 20)
        inside = (block.astype("f8") ** 2).sum(axis=1) <= 0.1**2
        np.testing.assert_array_equal(self.open("part.h5")["xy"], np.tile(block[inside], (20, 1)))

    def test_a_grid_does_not_grow_with_the_particles(self):
        peaks = []
        for count in (1_100_000, 4_000_000):
            with h5py.File("in.h5", "w") as file:
                for name, value in (("x", 0), ("y", 0), ("z", 0), ("mass", 2)):
                    file.create_dataset(name, (count,), "f8", fillvalue=value)[0] = 2
            peaks.append(self.peak_megabytes("grid", "in.h5", "g.h5", "--cells=2", "--scheme=ngp"))
        self.assertLess(peaks[1], peaks[0] + 10)
        self.assertEqual(list(self.open("g.h5")["mass"][()].flat), [2 * count - 2, *[0] * 6, 2])

    def test_chunks_of_one_row(self):
        rows = 60000
        points = samples.random.random((rows, 3))
        peaks = {}
        for name, chunks in (("plain.h5", None), ("rows.h5", (1, 3))):
            with h5py.File(name, "w") as file:
                dataset = file.create_dataset("xyz", points.shape, "f8", chunks=chunks)
                for first in range(0, rows, 500):
                    dataset[first : first + 500] = points[first : first + 500]
        with h5py.File("virtual.h5", "w") as file:
            layout = h5py.VirtualLayout(points.shape, "f8")
            layout[:] = h5py.VirtualSource("rows.h5", "xyz", points.shape)
            file.create_virtual_dataset("xyz", layout)
        with h5py.File("columns.h5", "w") as file:
            layout = h5py.VirtualLayout(points.shape, "f8")
            for axis in range(3):
                column = file.create_dataset(
                    f"columns/{axis}", (rows,), "f8", chunks=(1,) if axis == 0 else (rows,)
                )
                for first in range(0, rows, 500):
                    column[first : first + 500] = points[first : first + 500, axis]
                layout[:, axis] = h5py.VirtualSource(column)
            file.create_virtual_dataset("xyz", layout)
        for name in ("plain.h5", "rows.h5", "virtual.h5", "columns.h5"):
            peaks[name] = self.peak_megabytes("sort", name, "out.h5")
            self.assertLess(peaks[name], peaks["plain.h5"] + 80, name)
            with h5py.File("out.h5") as file:
                moved = np.vstack([file["xyz"][i : i + 500] for i in range(0, rows, 500)])
                np.testing.assert_array_equal(moved, points[file["binnacle/sets/0/permutation"]])

    def test_a_large_virtual_dataset_that_is_not_particles(self):
        plane = samples.random.random((1000, 1000))
        peaks = []
        for planes in (1, 25):
            with samples.gadget() as file:
                file["plane"] = plane
                layout = h5py.VirtualLayout((planes, *plane.shape), "f8")
                for i in range(planes):
                    layout[i] = h5py.VirtualSource(file["plane"])
                file.create_virtual_dataset("grid", layout)
            peaks.append(self.peak_megabytes("sort", "in.h5", "out.h5"))
        self.assertLess(peaks[1], peaks[0] + 60)
        for copy in self.open("out.h5")["grid"]:
            np.testing.assert_array_equal(copy, plane)

    def test_a_picture_wider_than_any_double(self):
        with h5py.File("in.h5", "w") as file:
            file["xyz"] = [[-1e308, 0, 0], [1e308, 1, 1]]
        self.fails("cannot draw", "cells", "in.h5", "out.h5", "--level", 2, "--image", "out.png")


if __name__ == "__main__":
    harness.main()
