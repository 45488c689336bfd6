#!/usr/bin/env python3
"""Draws the warm step against n from the table of `binnacle-bench --filter warm --tsv FILE`."""

import csv
from collections import defaultdict
from pathlib import Path

from matplotlib.figure import Figure
from plotting import plot_table

TITLES = {
    "warm.bin": "bin",
    "warm.step": "bin, and permute into other arrays",
    "warm.inplace": "bin, and permute in place",
}
Ratios = dict[tuple[str, str], dict[int, float]]


def read_ratios(table: Path) -> Ratios:
    """The ratio at each n, for each job and input. A job joins its small and its large case."""
    ratios: Ratios = defaultdict(dict)
    with table.open(newline="", encoding="utf-8") as lines:
        for row in csv.DictReader(lines, delimiter="\t"):
            job = row.get("case", "").rpartition(".")[0]
            if job in TITLES:
                ratios[job, row["input"]][int(row["n"])] = float(row["ratio"])
    return ratios


def draw(ratios: Ratios) -> Figure:
    figure = Figure(figsize=(11, 3.6), layout="constrained")
    panels = dict(zip(TITLES, figure.subplots(1, len(TITLES), sharey=True)))
    for (job, name), curve in ratios.items():
        move = name.removeprefix("drift ")
        sizes, values = zip(*sorted(curve.items()))
        panels[job].plot(sizes, values, marker="o", label=f"moves up to {move} cells")
    for job, axes in panels.items():
        axes.axhline(1, color="gray", linewidth=1)
        axes.set(xscale="log", xlabel="particles", title=TITLES[job])
        axes.grid(alpha=0.3)
    panels["warm.bin"].set(ylim=(0, None), ylabel="time by hand over binnacle's")
    panels["warm.bin"].legend()
    return figure


if __name__ == "__main__":
    plot_table(__doc__, "warm", read_ratios, draw)
