"""The first page of a folder whose boards each have a page of their own."""

from collections.abc import Callable

from ..contract.figures import Figure
from ..results.boards import Board, contenders, tied_with_best
from ..results.editions import Edition, boards_by_suite
from ..results.suites import Suite
from . import digits, summary
from .leaderboard import pictures, trend_sections
from .markdown import link, table, text
from .summary import Sheet
from .verdicts import TIED, lead

HEADERS = ["board", "dataset", "trained on", "examples", "rows", "ranked by"]
HEADERS += ["best", "score", "second", "score", "lead"]
LEGEND = (
    f"± is a 95% interval. {TIED} marks a row that a test cannot tell from the best. "
    "A board's lead is confirmed if a paired test tells its best row from every other."
)
COVER = "figures/cover.png"
ROWS_ON_COVER = 2
OTHERS = "Other boards"


def render(
    suite: Suite,
    editions: dict[str, Edition],
    found: list[Board],
    sheets: list[Sheet],
    rank_by: str | None,
    target: Callable[[Board], str],
) -> str:
    """Return the index as Markdown, with each board under the first suite that has it."""
    blocks = [f"# {text(suite.title or 'Leaderboards')}", *map(text, suite.notes), LEGEND]
    if parts := cover(found, rank_by):
        caption = f"The best rows of {found[0].title}. {next(iter(parts.values())).caption}"
        blocks += ["!" + link("cover", COVER), f"Figure: {text(caption)}"]
    blocks += summary.sections(sheets, found, "")
    for name, own in boards_by_suite(editions, found).items():
        rows = [_row(board, rank_by, target(board)) for board in own]
        if name:
            blocks += _section(name, editions[name], rows)
        else:
            blocks += [f"## {OTHERS}", table(HEADERS, rows)]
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
    scores, tied = digits.column(rows, rank_by), tied_with_best(rows, rank_by)
    first_two = [
        [text(f"{row.name} {TIED}" if row.name in tied else row.name), scores[row.name]]
        for row in contenders(rows, rank_by)
    ]
    best, second, *_ = [*first_two, ["", ""], ["", ""]]
    return [
        link(first.task, target),
        text(first.dataset or ""),
        text(trained_on),
        f"{first.examples:,}",
        len(rows),
        text(rank_by),
        *best,
        *second,
        lead(rows, rank_by),
    ]
