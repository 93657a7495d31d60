"""All of a folder on one page that opens offline: boards to sort, plots, and the worst examples."""

import contextlib
import re
from collections.abc import Iterator
from importlib import resources
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ..contract.figures import Curves, Figure, Gallery
from ..results import private
from ..results.boards import Board, Row, boards, tied_with_best
from ..results.published import with_published
from ..results.records import Record
from ..results.statistics import mean_and_margin
from ..support.folders import write_atomically
from ..support.hashing import digest
from . import drawing, leaderboard, pages
from .contrasts import Sources, contrasts, data_url
from .looks import SECONDS, Looks, looks_of
from .markdown import with_margin
from .pages import View
from .trends import trends

LEAST_SECONDS = 0.01  # on a logarithmic axis
# A page's last line: its view, and a digest of that view, its records and the text above.
SEAL = re.compile(r"<!-- view ([0-9a-f]+), digest (\w+) -->\s*\Z")


def publish(own: list[Record], sources: Sources, out: Path, view: View) -> list[Path]:
    """Write the page. Pictures of private data go only into a second one, which git ignores."""
    pages.check_free(out, [pages.HTML])
    paths = [out / pages.HTML]
    if any(record.private for record in own):
        paths.append(private.folder(out) / pages.HTML)
    for path in paths:
        _write(path, own, sources, view, with_private=path != paths[0])
    return paths


def refresh(own: list[Record], sources: Sources, out: Path) -> None:
    """Draw again those of a folder's HTML pages that exist and are stale, each in its own view."""
    for path in out / pages.HTML, out / private.FOLDER / pages.HTML:
        if is_stale(path, own):
            view = _view_of(path.read_text("utf-8", errors="replace"))
            if not any(view.rank_by in record.metrics for record in _shown(own, view)):
                view = View(None, view.beside_published)
            _write(path, own, sources, view, with_private=path.parent != out)


def is_stale(path: Path, own: list[Record]) -> bool:
    """Tell whether the harness wrote this page, and it or its records have changed since."""
    if not (path.is_file() and re.search(pages.SIGNS[pages.HTML], path.read_bytes())):
        return False
    page = path.read_text("utf-8", errors="replace")
    view = _view_of(page)
    return page != _sealed(SEAL.sub("", page), _shown(own, view), view)


def _write(path: Path, own: list[Record], sources: Sources, view: View, with_private: bool) -> None:
    records = drawn = _shown(own, view)
    for source in sources.folders if with_private else ():
        drawn = [private.with_pictures(record, source) for record in drawn]
    lines = re.split(r"\r\n?|\n", render(drawn, sources, view.rank_by, with_private) + "\n")
    write_atomically(path, _sealed("\n".join(lines), records, view).encode())


def _shown(own: list[Record], view: View) -> list[Record]:
    return with_published(own, quietly=True) if view.beside_published else own


def _sealed(page: str, records: list[Record], view: View) -> str:
    """Add the `SEAL`. A page cannot be checked by drawing it again: its plots vary with fonts."""
    seal = digest(page, view, sorted(record.to_json() for record in records))
    return f"{page}<!-- view {msgspec.json.encode(view).hex()}, digest {seal} -->\n"


def _view_of(page: str) -> View:
    """Return the view that a page's seal names, or the plain one if it has no sound seal."""
    with contextlib.suppress(ValueError, msgspec.DecodeError):
        if seal := SEAL.search(page):
            return msgspec.json.decode(bytes.fromhex(seal[1]), type=View)
    return View()


def render(records: list[Record], sources: Sources, rank_by: str | None, with_private: bool) -> str:
    """Return the HTML of all the boards, with every picture embedded."""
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
    board: Board, wanted: str | None, looks: Looks, sources: Sources, with_private: bool
) -> dict[str, Any]:
    """Collect what the template shows of one board."""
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
                "cells": [*_cells(row, names), *([(row.machine, row.machine)] if threads else [])],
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
    """Yield each cell of a row as the key that sorts it, best first, and the text that it shows."""
    for name in metrics:
        yield row.loss(name) if row.scores(name) else "", with_margin(row.scores(name))
    yield -len(row.records), str(len(row.records))
    for shown in leaderboard.seconds(row):
        yield re.sub(",", "", shown), shown


def _figure(parts: dict[str, Figure], looks: Looks) -> dict[str, Any]:
    """Draw a figure for the template. Return an empty dict if it has nothing to draw."""
    if not (parts := drawing.drawable(parts)):
        return {}
    first = next(iter(parts.values()))
    kind = "png" if isinstance(first, Gallery) else "svg"
    (content,) = drawing.draw(parts, looks, [kind])
    return {"caption": first.caption, "url": data_url(content, kind.replace("svg", "svg+xml"))}


def _cost(rows: list[Row], metric: str) -> dict[str, Figure]:
    """Return each row's point in the plot of score against time, if two rows or more are timed."""
    times = [(row, row.total_seconds) for row in rows if row.scores(metric)]
    timed = [(row, seconds) for row, seconds in times if seconds is not None]
    parts: dict[str, Figure] = {}
    for row, seconds in timed if len(timed) > 1 else ():
        value, margin = mean_and_margin(row.scores(metric))
        parts[row.name] = Curves(
            caption=f"{metric} against compute time, on the machines that made the records.",
            x_label=SECONDS,
            x=[max(seconds, LEAST_SECONDS)],
            series={metric: [value]},
            margins={metric: [margin or 0]},
        )
    return parts


def _training(rows: list[Row]) -> dict[str, Figure]:
    """Return each row's training curves.

    Each model gets panels of its own, since two models' losses are on no common scale.
    """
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
