#!/usr/bin/env python3
"""Draws sort time against n from the table of `binnacle-bench --filter scaling --tsv FILE`."""

import csv
from collections import defaultdict
from pathlib import Path

from matplotlib.figure import Figure
from plotting import plot_table


def read_curves(table: Path) -> dict[str, dict[int, float]]:
    """The time in milliseconds at each n, for binnacle and each peer."""
    curves: dict[str, dict[int, float]] = defaultdict(dict)
    with table.open(newline="", encoding="utf-8") as lines:
        for row in csv.DictReader(lines, delimiter="\t"):
            if row.get("case") == "scaling.sort":
                curves["binnacle"][int(row["n"])] = float(row["binnacle_ms"])
                curves[row["peer"]][int(row["n"])] = float(row["peer_ms"])
    return curves


def draw(curves: dict[str, dict[int, float]]) -> Figure:
    figure = Figure(figsize=(11, 4.2), layout="constrained")
    times, ratios = figure.subplots(1, 2)
    for (name, curve), marker in zip(curves.items(), "os^d"):
        times.plot(list(curve), list(curve.values()), marker=marker, markersize=4, label=name)
        speedups = [ms / curves["binnacle"][n] for n, ms in curve.items()]
        ratios.plot(list(curve), speedups, marker=marker, markersize=4)
    times.set(yscale="log", ylabel="time (ms)")
    ratios.set(ylim=(0, None), ylabel="time over binnacle's")
    for axes in (times, ratios):
        axes.set_xscale("log", base=2)
        axes.set_xlabel("63-bit Morton keys with 32-bit values")
        axes.grid(alpha=0.3)
    times.legend()
    return figure


if __name__ == "__main__":
    plot_table(__doc__, "scaling.sort", read_curves, draw)
