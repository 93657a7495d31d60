"""A suite's page: its notes, its tables, and links to its boards."""

from collections.abc import Callable

from ..contract.options import spell
from ..results.boards import Board, in_suite_order
from ..results.editions import Edition
from ..results.published import MARK, is_published
from . import overview, reproduction
from .markdown import link, text


def render(edition: Edition, found: list[Board], target: Callable[[Board], str]) -> str:
    """Return a suite's page as Markdown. `target` gives the link to a board."""
    suite, found = edition.suite, in_suite_order(found, edition.suite)
    blocks = [f"# {text(suite.title or 'Results')}"]
    if changes := ", ".join(f"{name}={spell(value)}" for name, value in edition.changes.items()):
        blocks.append(f"**This is not the suite as written.** It ran with {text(changes)}.")
    if any(is_published(record) for board in found for record in board.records):
        blocks.append(
            f"Rows marked `{MARK}` come from the published leaderboards, and their times from "
            "another machine. `harness leaderboard --published` shows them on the whole boards."
        )
    elif edition.beside_published:
        blocks.append("**No published row has the same task, data, limits and split as these.**")
    blocks += map(text, suite.notes)
    legend = ["± is a 95% interval."]
    for table in suite.published:
        blocks += reproduction.blocks(table, found)
    if suite.published:
        legend.append("The gap is (ours - published) / published.")
    for one in suite.overviews:
        blocks += [f"## {text(one.title)}", text(one.note), *overview.blocks(one, found, target)]
    if any(one.columns != "ranks" for one in suite.overviews):
        legend.append("Bold marks a column's best, and what a paired test cannot tell from it.")
    links = (f"- {link(board.title, target(board))}" for board in found)
    blocks += [" ".join(legend), "## Boards", "\n".join(links)]
    return "\n\n".join(filter(None, blocks)) + "\n"
