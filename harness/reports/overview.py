"""One metric of each model across several tasks."""

from collections import defaultdict
from collections.abc import Callable
from statistics import fmean

from ..results.boards import Board, Row, tied_with_best
from ..results.suites import Overview
from .markdown import link, table, text, with_margin


def blocks(overview: Overview, found: list[Board], target: Callable[[Board], str]) -> list[str]:
    """A table for each dataset and kind of training, with the rows by their mean rank."""
    metric, groups = overview.metric, defaultdict(list)
    for board in found:
        if metric in board.metrics:
            groups[board.first.dataset, board.training].append(board)
    made = [f"## {text(overview.title)}", text(overview.note)]
    for (dataset, training), group in groups.items():
        columns = [_column(board.rows(metric), metric) for board in group]
        names = sorted({name for column in columns for name in column})
        names.sort(key=lambda name: fmean(list(c).index(name) for c in columns if name in c))
        data = f" on {dataset}, trained on {training}" if dataset else ""
        made += [
            text(f"{metric}{data}. {group[0].metrics[metric].meaning}"),
            table(
                ["model", *(link(board.first.task, target(board)) for board in group)],
                [[text(name), *(column.get(name, "") for column in columns)] for name in names],
            ),
        ]
    return made


def _column(rows: list[Row], metric: str) -> dict[str, str]:
    """A board's cells, best first. The best is bold, with those that tie with it."""
    best = {rows[0].name, *tied_with_best(rows, metric)}
    cells = {row.name: with_margin(row.scores(metric)) for row in rows if row.scores(metric)}
    return {name: f"**{cell}**" if name in best else cell for name, cell in cells.items()}
