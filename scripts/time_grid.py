#!/usr/bin/env python3
"""Times a 512 by 512 map of mass by `binnacle grid`, and by h5py with `numpy.bincount`.

Each is timed as a whole process on one thread, in turns. Only binnacle also draws a picture.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BY_HAND = """
import sys, h5py, numpy
with h5py.File(sys.argv[1]) as file:
    points, masses = file["PartType1/Coordinates"][()], file["PartType1/Masses"][()]
def cells(x):
    if sys.argv[3] != "plummer":  # The others fill the periodic unit cube.
        return (x * 512).astype(int)
    lower, upper = x.min(), x.max()
    return numpy.minimum(((x - lower) * (512 / (upper - lower))).astype(int), 511)
mass = numpy.bincount(cells(points[:, 1]) * 512 + cells(points[:, 0]), masses, 512 * 512)
with h5py.File(sys.argv[2], "w") as file:
    file["mass"] = mass.reshape(512, 512)
"""


def measure(command: list[str], folder: str) -> tuple[float, float]:
    """Returns the seconds and the peak MiB of a command, which writes into an empty folder."""
    with tempfile.TemporaryDirectory(dir=folder) as empty:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=empty, env={**os.environ, "OMP_NUM_THREADS": "1"})
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if status != 0:
        sys.exit(f"{command[0]} failed")
    return seconds, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binnacle", type=Path, help="the program")
    parser.add_argument("-n", type=int, default=5_000_000, help="the number of particles")
    parser.add_argument("--runs", type=int, default=15, help="the runs of each; medians are shown")
    options = parser.parse_args()
    binnacle = str(options.binnacle.resolve())
    for model in ("plummer", "uniform", "clumps"):
        with tempfile.TemporaryDirectory() as folder:
            source = f"{folder}/in.hdf5"
            generate = [binnacle, "generate", source, "-q", f"--model={model}", f"-n{options.n}"]
            subprocess.run(generate, check=True)
            flags = ["-q", "--cells=512,512,1", "--scheme=ngp", "--image=map.png"]
            commands = (
                [binnacle, "grid", source, "map.h5", *flags],
                [sys.executable, "-c", BY_HAND, source, "map.h5", model],
            )
            runs = [[measure(words, folder) for words in commands] for _ in range(options.runs)]
        ours, theirs = ([statistics.median(v) for v in zip(*side)] for side in zip(*runs))
        print(
            f"{model}: binnacle {ours[0]:.3f} s and {ours[1]:.0f} MiB,",
            f"numpy {theirs[0]:.3f} s and {theirs[1]:.0f} MiB, ratio {theirs[0] / ours[0]:.2f}",
        )


if __name__ == "__main__":
    main()
