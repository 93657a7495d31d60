"""How a row looks in a plot: the same in every figure of a folder."""

import zlib
from collections.abc import Iterable
from typing import Any

from ..results.boards import Board

Looks = dict[str, dict[str, Any]]  # by row: matplotlib's properties of its line

COLOURS = (
    *("#1f77b4", "#f08c00", "#2ca02c", "#d62728", "#8a4fd0", "#000000"),
    *("#f06fc8", "#8c8c8c", "#b5b500", "#12c0d0", "#6b4410", "#1a237e"),
)
MARKERS = "osD^v<>pPX*h"
DASHES = ("-", "--", ":", "-.")


def looks_of(found: Iterable[Board]) -> Looks:
    """A colour for each model, and a marker and a dash for each of its rows.

    A name gives the colour, so other folders agree, unless two models here would share one.
    """
    rows: dict[str, set[str]] = {}
    for row in (row for board in found for row in board.rows(board.ranking(None))):
        rows.setdefault(row.records[0].model, set()).add(row.name)
    looks: Looks = {}
    free: list[int] = []
    for model, names in sorted(rows.items()):
        free = free or list(range(len(COLOURS)))
        wanted = zlib.crc32(model.encode())
        free.remove(slot := min(free, key=lambda slot: (slot - wanted) % len(COLOURS)))
        for number, name in enumerate(sorted(names)):
            marker, dash = MARKERS[(slot + number) % len(MARKERS)], DASHES[number % len(DASHES)]
            looks[name] = {"color": COLOURS[slot], "marker": marker, "linestyle": dash}
    return looks
