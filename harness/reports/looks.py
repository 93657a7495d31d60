"""How a row looks in a plot: the same in every figure of a folder."""

import zlib
from collections.abc import Iterable
from typing import Any

from ..results.boards import Board

Looks = dict[str, dict[str, Any]]  # by row: matplotlib's properties of its line

COLOURS = (
    *("#1f77b4", "#f08c00", "#2ca02c", "#d62728", "#8a4fd0", "#000000"),
    *("#f06fc8", "#8c8c8c", "#b5b500", "#12c0d0", "#6b4410", "#00897b"),
)
MARKERS = "osD^v<>pPX*h"
DASHES = ("-", "--", ":", "-.")
LONGEST_LABEL, NARROW_LABEL = 40, 21  # the second for a phone


def looks_of(found: Iterable[Board]) -> Looks:
    """Give each model a colour, and each of its rows a marker and a dash.

    The colour follows from the model's name, so that other folders agree, unless two models here
    would share it. Where the colours run out, models that share one are on different boards.
    """
    rows: dict[str, set[str]] = {}
    rivals: dict[str, set[str]] = {}
    for board in found:
        for row in board.rows(board.ranking(None)):
            rows.setdefault(model := row.records[0].model, set()).add(row.name)
            rivals.setdefault(model, set()).update(record.model for record in board.records)
    looks: Looks = {}
    slots: dict[str, int] = {}
    for model in sorted(rows, key=lambda model: (-len(rivals[model]), model)):
        met = [slot for other, slot in slots.items() if other in rivals[model]]
        wanted, taken = zlib.crc32(model.encode()), list(slots.values())
        slots[model] = slot = min(
            range(len(COLOURS)),
            key=lambda one: (met.count(one), one in taken, (one - wanted) % len(COLOURS)),
        )
        # On a board with more models than colours, those that share one take other markers.
        shared = (one for one in rivals[model] - {model} if slots.get(one) == slot)
        for number, name in enumerate(sorted(rows[model]), sum(len(rows[one]) for one in shared)):
            marker, dash = MARKERS[(slot + number) % len(MARKERS)], DASHES[number % len(DASHES)]
            looks[name] = {"color": COLOURS[slot], "marker": marker, "linestyle": dash}
    return looks


def short(label: str, most: int = LONGEST_LABEL) -> str:
    """Shorten a label in the middle, because rows of one model differ at the end."""
    line, half = " ".join(label.split()), most // 2
    return line if len(line) <= most else f"{line[: half - 3]}...{line[-half:]}"
