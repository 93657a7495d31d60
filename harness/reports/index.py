"""The first page of a folder whose boards each have a page of their own."""

from collections.abc import Callable

from ..contract.figures import Figure
from ..results.boards import Board, contenders, in_suite_order, tied_with_best
from ..results.editions import Edition
from ..results.suites import Suite
from .leaderboard import pictures, trend_sections
from .markdown import link, table, text, with_margin

HEADERS = ["board", "dataset", "trained on", "examples", "rows", "ranked by"]
HEADERS += ["best", "score", "second", "score"]
LEGEND = "± is a 95% interval. † means that a paired test cannot tell another row from the best."
COVER = "figures/cover.png"
ROWS_ON_COVER = 2


def render(
    suite: Suite,
    editions: dict[str, Edition],
    found: list[Board],
    rank_by: str | None,
    target: Callable[[Board], str],
) -> str:
    """Return the index as Markdown, with each board under the first suite that has it."""
    blocks = [f"# {text(suite.title or 'Leaderboards')}", *map(text, suite.notes), LEGEND]
    if parts := cover(found, rank_by):
        caption = f"The best rows of {found[0].title}. {next(iter(parts.values())).caption}"
        blocks += ["!" + link("cover", COVER), f"Figure: {text(caption)}"]
    left = {board.first.board: _row(board, rank_by, target(board)) for board in found}
    for name in dict.fromkeys([*suite.parts, *editions]):
        if edition := editions.get(name):
            own = {board for board, _ in edition.rows} & left.keys()
            ordered = (board.first.board for board in in_suite_order(found, edition.suite))
            rows = [left.pop(board) for board in ordered if board in own]
            blocks += _section(name, edition, rows)
    if left:
        blocks += ["## Other boards", table(HEADERS, list(left.values()))]
    blocks += trend_sections(found, rank_by)
    return "\n\n".join(filter(None, blocks)) + "\n"


def cover(found: list[Board], rank_by: str | None) -> dict[str, Figure]:
    """Return the best rows' parts of the first board's first picture, unless it is private."""
    public = found and not found[0].private
    parts = next(iter(pictures(found[0], rank_by).values()), {}) if public else {}
    return dict(list(parts.items())[:ROWS_ON_COVER])


def _section(name: str, edition: Edition, rows: list[list[object]]) -> list[str]:
    if not (rows or edition.suite.has_page):
        return []
    page = f"{link('Its page', edition.page(name))} sets the results side by side."
    return [
        f"## {text(edition.suite.title or name)}",
        page if edition.suite.has_page else "",
        table(HEADERS, rows) if rows else "",
    ]


def _row(board: Board, wanted: str | None, target: str) -> list[object]:
    """Return a board's line in the index, with its two best rows."""
    first, rank_by = board.first, board.ranking(wanted)
    rows, trained_on = board.rows(rank_by), first.train_on or ""
    if limit := first.protocol.get("train_limit"):
        trained_on = f"{limit:,} {trained_on}"
    first_two = [
        [text(row.name), with_margin(row.scores(rank_by))] for row in contenders(rows, rank_by)
    ]
    best, second, *_ = [*first_two, ["", ""], ["", ""]]
    if tied_with_best(rows, rank_by):
        best[0] += " †"
    return [
        link(first.task, target),
        text(first.dataset or ""),
        text(trained_on),
        f"{first.examples:,}",
        len(rows),
        text(rank_by),
        *best,
        *second,
    ]
