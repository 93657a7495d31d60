"""A suite's page: its notes, its tables, and links to its boards."""

from collections.abc import Callable

from ..contract.options import spell
from ..results.boards import Board, in_suite_order
from ..results.editions import Edition
from . import overview, reproduction
from .markdown import link, text


def render(edition: Edition, found: list[Board], target: Callable[[Board], str]) -> str:
    suite, found = edition.suite, in_suite_order(found, edition.suite)
    blocks = [f"# {text(suite.title or 'Results')}"]
    if changes := ", ".join(f"{name}={spell(value)}" for name, value in edition.changes.items()):
        blocks.append(f"**This is not the suite as written.** It ran with {text(changes)}.")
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
