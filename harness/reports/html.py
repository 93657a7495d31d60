"""All of a folder on one page that opens offline: boards to sort, plots, and the worst examples."""

import base64
import contextlib
import gzip
import io
import re
from collections.abc import Callable, Mapping
from functools import partial
from importlib import resources
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ..contract.figures import Curves, Figure, Gallery
from ..results import editions, private
from ..results.boards import Board, Row, boards, contenders, in_suite_order, tied_with_best
from ..results.published import with_published
from ..results.records import Record
from ..support.folders import write_atomically
from ..support.hashing import digest
from . import costs, diagram, digits, drawing, index, leaderboard, pages, summary, verdicts
from .contrasts import Sources, contrasts, data_url
from .drawing import Part
from .looks import Looks, looks_of
from .pages import View
from .summary import Sheet
from .trends import trends

LAST_SIGN = re.compile(r" (?=[↓↑→]|s$)|(?<=→) ")  # a heading may wrap, but not before these
# A page's last line: its view, and a digest of all that it was drawn from and of the text above.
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
        if is_stale(path, own, sources):
            view = _view_of(path.read_text("utf-8", errors="replace"))
            if not any(view.rank_by in record.metrics for record in _shown(own, view)):
                view = View(None, view.beside_published)
            _write(path, own, sources, view, with_private=path.parent != out)


def is_stale(path: Path, own: list[Record], sources: Sources) -> bool:
    """Tell whether the harness wrote this page, and it or its records have changed since."""
    if not (path.is_file() and re.search(pages.SIGNS[pages.HTML], path.read_bytes())):
        return False
    page = path.read_text("utf-8", errors="replace")
    view = _view_of(page)
    return page != _sealed(SEAL.sub("", page), _shown(own, view), sources, view)


def _write(path: Path, own: list[Record], sources: Sources, view: View, with_private: bool) -> None:
    records = drawn = _shown(own, view)
    for source in sources.folders if with_private else ():
        drawn = [private.with_pictures(record, source) for record in drawn]
    lines = re.split(r"\r\n?|\n", render(drawn, sources, view.rank_by, with_private) + "\n")
    write_atomically(path, _sealed("\n".join(lines), records, sources, view).encode())


def _shown(own: list[Record], view: View) -> list[Record]:
    return with_published(own, quietly=True) if view.beside_published else own


def _sealed(page: str, records: list[Record], sources: Sources, view: View) -> str:
    """Add the `SEAL`. A page cannot be checked by drawing it again: its plots vary with fonts."""
    suites = editions.read_all(sources.folders)
    grouping = [(name, one.suite.title, sorted(one.rows)) for name, one in suites.items()]
    seal = digest(page, view, drawing.STYLE, grouping, sorted(one.to_json() for one in records))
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

    found, suites = boards(records, rank_by), editions.read_all(sources.folders)
    if whole := editions.whole_of(suites):
        found = in_suite_order(found, whole)
    looks, sheets = looks_of(found), leaderboard.sheets_of(found, rank_by)
    groups = [
        {
            "title": (suites[name].suite.title or name)
            if name
            else index.OTHERS
            if suites
            else "Boards",
            "boards": [_board(board, rank_by, looks, sources, with_private) for board in own],
        }
        for name, own in editions.boards_by_suite(suites, found).items()
        if own
    ]
    source = resources.files(__package__).joinpath("page.html.template").read_text("utf-8")
    templates = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    templates.filters["unbroken"] = partial(LAST_SIGN.sub, "\N{NO-BREAK SPACE}")
    return templates.from_string(source).render(
        heading=summary.HEADING,
        preface=summary.preface(sheets, found),
        summaries=[_summary(sheet, looks) for sheet in sheets],
        groups=groups,
        alone=len(found) == 1,
        trends=[{"title": t.title, **_figure(t.parts, looks)} for t in trends(found, rank_by)],
    )


def _summary(sheet: Sheet, looks: Looks) -> dict[str, Any]:
    """Collect what the template shows of one summary."""
    headers, columns = zip(*sheet.columns, strict=True)
    names = [one.name for one in sheet.summary.standings]
    rows = zip(sheet.places, names, *columns, strict=True)
    return {
        "sheet": sheet,
        "columns": headers,
        "rows": [_row(rank, name, cells, looks) for rank, name, *cells in rows],
        "figure": _responsive(lambda narrow: {"": diagram.of(sheet.summary, names, narrow)}, looks),
    }


def _board(
    board: Board, wanted: str | None, looks: Looks, sources: Sources, with_private: bool
) -> dict[str, Any]:
    """Collect what the template shows of one board."""
    rank_by = board.ranking(wanted)
    rows, names = board.rows(rank_by), board.columns(rank_by)
    tied, hidden = tied_with_best(rows, rank_by), board.private and not with_private
    places, threads = (
        leaderboard.rank_cells(rows, rank_by, tied),
        leaderboard.differ_in_threads(rows),
    )
    columns = {name: digits.column(rows, name, ranks=name == rank_by) for name in names}
    headers = [f"{name} {leaderboard.arrow(board.metrics[name])}" for name in names]
    limited = [
        *leaderboard.figures_of(board, rows).values(),
        _training(rows[: leaderboard.ROWS_DRAWN]),
    ]
    figures = [_responsive(partial(costs.points, rows, rank_by), looks)]
    figures += [_figure(parts, looks, leaderboard.undrawn(rows)) for parts in limited]
    return {
        "id": f"board-{board.first.board[:8]}",
        "title": board.title,
        "conditions": f"{board.conditions} Ranked by {rank_by}.",
        "best": next((row.name for row in contenders(rows, rank_by)), ""),
        "lead": verdicts.lead(rows, rank_by),
        "verdict": verdicts.of_board(rows, rank_by),
        "notes": leaderboard.warnings(board, rows, rank_by),
        "columns": [*headers, "seeds", "fit s", "evaluate s", *(["threads"] if threads else [])],
        "rows": [_row(places[r.name], r.name, _cells(r, columns, threads), looks) for r in rows],
        "legend": leaderboard.legend(board, rows, bool(tied)),
        "failures": board.failures,
        "figures": list(filter(None, figures)),
        "contrasts": None if hidden or not rows else contrasts(rows, names, sources),
        "hidden": hidden,
    }


def _row(rank: str, name: str, cells: list[Any], looks: Looks) -> dict[str, Any]:
    colour = looks[name]["color"] if name in looks else "transparent"  # it may only have failed
    return {
        "rank": rank,
        "ranked": rank[:1].isdigit(),
        "name": name,
        "colour": colour,
        "cells": cells,
    }


def _cells(row: Row, columns: dict[str, dict[str, str]], threads: bool) -> list[tuple[Any, str]]:
    """Return each cell of a row as the key that sorts it, best first, and its text."""
    cells: list[tuple[Any, str]] = [
        (row.loss(metric) if row.scores(metric) else None, column[row.name])
        for metric, column in columns.items()
    ]
    cells.append((-len(row.records), str(len(row.records))))
    cells += zip(row.seconds, leaderboard.seconds(row), strict=True)
    return [*cells, (row.machine or None, row.machine)] if threads else cells


def _figure(parts: Mapping[str, Part], looks: Looks, note: str = "") -> dict[str, Any]:
    """Prepare a figure for the template. Return an empty dict if it has nothing to draw."""
    if not (parts := drawing.drawable(parts)):
        return {}
    first = next(iter(parts.values()))
    caption = f"{first.caption} {note}".strip()
    if isinstance(first, Gallery):
        own = [(row, part.own) for row, part in parts.items() if isinstance(part, Gallery)]
        return {"caption": caption, "strips": _strips([*first.shared.items(), *own])}
    (content,) = drawing.draw(parts, looks, ["svg"])
    points = float(re.findall(rb'<svg [^>]*width="([\d.]+)pt"', content)[0])
    packed = base64.b64encode(gzip.compress(content, mtime=0)).decode()  # to a fifth of its size
    return {"caption": caption, "plot": {"packed": packed, "width": round(points * 4 / 3)}}


def _responsive(parts: Callable[[bool], Mapping[str, Part]], looks: Looks) -> dict[str, Any]:
    """Prepare a figure that has a narrow form too, for a phone."""
    wide, narrow = (_figure(parts(is_narrow), looks) for is_narrow in (False, True))
    return wide and wide | {"narrow": narrow["plot"]}


def _strips(strips: list[tuple[str, bytes]]) -> list[dict[str, Any]]:
    """Prepare a gallery's strips as they are stored. The browser enlarges and labels them."""
    from PIL import Image

    widths = [Image.open(io.BytesIO(content), formats=["PNG"]).width for _, content in strips]
    factor = drawing.enlargement(max(widths))
    return [
        {"label": label, "url": data_url(content), "least": width, "width": factor * width}
        for (label, content), width in zip(strips, widths, strict=True)
    ]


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
