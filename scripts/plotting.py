"""The command line that the plot scripts share."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from matplotlib.figure import Figure

Data = TypeVar("Data")


def plot_table(
    description: str | None,
    cases: str,
    read: Callable[[Path], Data],
    draw: Callable[[Data], Figure],
) -> None:
    """Draws the table that the arguments name, or refuses one that has no rows of `cases`."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("table", type=Path)
    parser.add_argument("image", type=Path)
    arguments = parser.parse_args()
    data = read(arguments.table)
    if not data:
        parser.error(f"{arguments.table} has no {cases} rows")
    draw(data).savefig(arguments.image, dpi=100)
