"""All of a folder on one page that opens offline: boards to sort, plots, and the worst examples."""

import re
from collections.abc import Iterator, Sequence
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from ..contract.figures import Curves, Figure, Gallery
from ..results import private
from ..results.boards import Board, Row, boards, tied_with_best
from ..results.records import Record
from ..results.statistics import mean_and_margin
from ..support.folders import write_atomically
from . import drawing, leaderboard, pages
from .contrasts import contrasts, data_url
from .looks import Looks, looks_of
from .markdown import with_margin
from .trends import trends

LEAST_SECONDS = 0.01  # on a logarithmic axis


def publish(
    records: list[Record], sources: Sequence[Path], out: Path, rank_by: str | None
) -> list[Path]:
    """Write the page. Pictures of private data go only into a second one, which git ignores."""
    pages.check_free(out, [pages.HTML])
    made = {out / pages.HTML: render(records, sources, rank_by, with_private=False)}
    if any(record.private for record in records):
        for source in sources:
            records = [private.with_pictures(record, source) for record in records]
        made[private.folder(out) / pages.HTML] = render(
            records, sources, rank_by, with_private=True
        )
    for path, page in made.items():
        write_atomically(path, page.encode())
    return list(made)


def render(
    records: list[Record], sources: Sequence[Path], rank_by: str | None, with_private: bool
) -> str:
    import jinja2

    found = boards(records, rank_by)
    looks = looks_of(found)
    source = resources.files(__package__).joinpath("page.html.template").read_text("utf-8")
    template = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True
    ).from_string(source)
    return template.render(
        boards=[_board(board, rank_by, looks, sources, with_private) for board in found],
        trends=[{"title": t.title, **_figure(t.parts, looks)} for t in trends(found, rank_by)],
    )


def _board(
    board: Board, wanted: str | None, looks: Looks, sources: Sequence[Path], with_private: bool
) -> dict[str, Any]:
    rank_by = board.ranking(wanted)
    rows, names = board.rows(rank_by), board.columns(rank_by)
    tied, hidden = tied_with_best(rows, rank_by), board.private and not with_private
    drawn, shown = rows[: leaderboard.ROWS_DRAWN], leaderboard.rank_cells(rows, rank_by, tied)
    threads = leaderboard.differ_in_threads(rows)
    figures = [_cost(drawn, rank_by), *leaderboard.figures_of(rows).values(), _training(drawn)]
    return {
        "id": f"board-{board.first.board[:8]}",
        "title": board.title,
        "conditions": f"{board.conditions} Ranked by {rank_by}.",
        "notes": leaderboard.warnings(board, rows, rank_by),
        "columns": [f"{name} {leaderboard.arrow(board.metrics[name])}" for name in names],
        "rows": [
            {
                "rank": shown[row.name],
                "name": row.name,
                "colour": looks[row.name]["color"],
                "cells": [*_cells(row, names), *[(row.machine, row.machine)] * threads],
            }
            for row in rows
        ],
        "threads": threads,
        "legend": leaderboard.legend(board, rows, bool(tied)),
        "failures": board.failures,
        "figures": [figure for parts in figures if (figure := _figure(parts, looks))],
        "contrasts": None if hidden or not rows else contrasts(rows, rank_by, sources),
        "hidden": hidden,
    }


def _cells(row: Row, metrics: list[str]) -> Iterator[tuple[float | str, str]]:
    """What each cell is sorted by, with the best first, and what it shows."""
    for name in metrics:
        yield row.loss(name) if row.scores(name) else "", with_margin(row.scores(name))
    yield -len(row.records), str(len(row.records))
    for shown in leaderboard.seconds(row):
        yield re.sub(",", "", shown), shown


def _figure(parts: dict[str, Figure], looks: Looks) -> dict[str, Any]:
    """Empty where there is nothing to draw, as of a private gallery without its pictures."""
    if not (parts := drawing.drawable(parts)):
        return {}
    first = next(iter(parts.values()))
    kind = "png" if isinstance(first, Gallery) else "svg"
    (content,) = drawing.draw(parts, looks, [kind])
    return {"caption": first.caption, "url": data_url(content, kind.replace("svg", "svg+xml"))}


def _cost(rows: list[Row], metric: str) -> dict[str, Figure]:
    times = [(row, row.total_seconds) for row in rows if row.scores(metric)]
    timed = [(row, seconds) for row, seconds in times if seconds is not None]
    parts: dict[str, Figure] = {}
    for row, seconds in timed if len(timed) > 1 else ():
        value, margin = mean_and_margin(row.scores(metric))
        parts[row.name] = Curves(
            caption=f"{metric} against compute time, on the machines that made the records.",
            x_label=drawing.SECONDS,
            x=[max(seconds, LEAST_SECONDS)],
            series={metric: [value]},
            margins={metric: [margin or 0]},
        )
    return parts


def _training(rows: list[Row]) -> dict[str, Figure]:
    """A panel for each model and name, since two models' losses are on no common scale."""
    parts: dict[str, Figure] = {}
    for row in rows:
        record = row.records[0]
        if curves := {name: np.transpose(curve) for name, curve in record.curves.items()}:
            calls = np.unique(np.concatenate([curve[0] for curve in curves.values()]))
            parts[row.name] = Curves(
                caption="What each model logged as it trained, with its first seed.",
                x_label="share of the training",
                x=(calls / calls[-1]).tolist(),
                series={
                    f"{record.model}: {n}": np.interp(calls, *c).tolist() for n, c in curves.items()
                },
            )
    return parts
