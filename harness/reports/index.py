"""The first page of a folder whose boards each have a page of their own."""

from collections.abc import Callable

from ..contract.figures import Figure
from ..results.boards import Board, tied_with_best
from ..results.suites import Suite
from .leaderboard import pictures, trend_sections
from .markdown import link, table, text, with_margin

HEADERS = ["board", "dataset", "trained on", "examples", "rows", "best", "ranked by", "score"]
COVER = "figures/cover.png"
ROWS_ON_COVER = 2


def render(
    suite: Suite,
    titles: dict[str, str],
    found: list[Board],
    rank_by: str | None,
    target: Callable[[Board], str],
) -> str:
    """The index of these boards, in order. `titles` are those of the suites' pages, by path."""
    rows = [_row(board, rank_by, target(board)) for board in found]
    blocks = [
        f"# {text(suite.title or 'Leaderboards')}",
        *map(text, suite.notes),
        "\n".join(f"- {link(title, path)}" for path, title in sorted(titles.items(), reverse=True)),
        table(HEADERS, rows),
        "± is a 95% interval. † means that a paired test cannot tell another row from the best.",
    ]
    if parts := cover(found, rank_by):
        caption = f"The best rows of {found[0].title}. {next(iter(parts.values())).caption}"
        blocks += ["!" + link("cover", COVER), f"Figure: {text(caption)}"]
    blocks += trend_sections(found, rank_by)
    return "\n\n".join(filter(None, blocks)) + "\n"


def cover(found: list[Board], rank_by: str | None) -> dict[str, Figure]:
    """The best rows' parts of the first board's first picture, if there is one."""
    public = found and not found[0].private
    parts = next(iter(pictures(found[0], rank_by).values()), {}) if public else {}
    return dict(list(parts.items())[:ROWS_ON_COVER])


def _row(board: Board, wanted: str | None, target: str) -> list[object]:
    first, rank_by = board.first, board.ranking(wanted)
    rows, trained_on = board.rows(rank_by), first.train_on or ""
    if limit := first.protocol.get("train_limit"):
        trained_on = f"{limit:,} {trained_on}"
    best = text(rows[0].name) + " †" * bool(tied_with_best(rows, rank_by)) if rows else ""
    return [
        link(first.task, target),
        text(first.dataset or ""),
        text(trained_on),
        f"{first.examples:,}",
        len(rows),
        best,
        text(rank_by),
        with_margin(rows[0].scores(rank_by)) if rows else "",
    ]
