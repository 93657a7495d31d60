"""Takes out of the published records the pictures that no page shows, to keep their folder small.

A page shows each row's first seed, and needs the strips that a board's rows share only once.
Scores stay as they are, and so do the pages. Run it after adding records to `leaderboards`.
"""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

import harness
from harness.results import records
from harness.results.boards import Board, boards

FOLDER = Path(__file__).parents[1] / "leaderboards"


def slimmed(board: Board) -> Iterator[harness.Record]:
    """Yield each record of a board that can be smaller, as it should be stored."""
    seen: set[str] = set()
    for row in board.rows(board.ranking(None)):
        first, *others = row.records
        figures = dict(first.figures)
        for name, part in first.figures.items():
            if isinstance(part, harness.Gallery) and part.shared:
                figures[name] = replace(part, shared={}) if name in seen else part
                seen.add(name)
        if figures != first.figures:
            yield replace(first, figures=figures)
        yield from (
            replace(one, figures={}, curves={}) for one in others if one.figures or one.curves
        )


if __name__ == "__main__":
    for board in boards(harness.read_records(FOLDER)):
        for record in slimmed(board):
            records.write(record, FOLDER)
