"""A suite's page: its notes, its tables, and links to its boards."""

from collections.abc import Callable

from ..contract.options import spell
from ..results.boards import Board, in_suite_order
from ..results.editions import Edition
from ..results.published import MARK, is_published
from ..results.summaries import summary_of
from . import overview, reproduction, summary
from .markdown import link, text
from .summary import Sheet


def sheets(name: str, edition: Edition, found: list[Board]) -> dict[str, Sheet]:
    """Return the summaries on a suite's page, by their metrics."""
    found = in_suite_order(found, edition.suite)
    metrics = (one.metric for one in edition.suite.overviews if one.columns == "ranks")
    return {metric: Sheet(made, name) for metric in metrics if (made := summary_of(found, metric))}


def render(
    edition: Edition, found: list[Board], ranked: dict[str, Sheet], target: Callable[[Board], str]
) -> str:
    """Return a suite's page as Markdown, given its `sheets`. `target` gives a board's link."""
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
        blocks += [f"## {text(one.title)}", text(one.note)]
        if one.columns != "ranks":
            blocks += overview.blocks(one, found, target)
        elif one.metric in ranked:
            sheet = ranked[one.metric]
            blocks += [text(f"{sheet.title}."), *summary.blocks(sheet, "../")]
        else:
            advice = "" if edition.beside_published else ", or add --published"
            blocks.append(
                f"There is no mean rank by {text(one.metric)}: it takes a board with two rows that "
                f"have it. Run more models{advice}."
            )
    if any(one.columns != "ranks" for one in suite.overviews):
        legend.append("Bold marks a column's best, and what a paired test cannot tell from it.")
    links = (f"- {link(board.title, target(board))}" for board in found)
    blocks += [" ".join(legend), "## Boards", "\n".join(links)]
    return "\n\n".join(filter(None, blocks)) + "\n"
