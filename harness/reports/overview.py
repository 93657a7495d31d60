"""One metric of each model across several boards."""

from collections import defaultdict
from collections.abc import Callable
from statistics import fmean

from ..results.boards import Board, Row, contenders, leaders
from ..results.suites import Overview
from . import digits
from .markdown import link, table, text


def blocks(overview: Overview, found: list[Board], target: Callable[[Board], str]) -> list[str]:
    """Return an overview's tables as Markdown, each after a line that says what it holds."""
    metric, groups = overview.metric, defaultdict(list)
    found = [board for board in found if metric in board.metrics]
    if not found:
        return [text(f"No board has {metric}.")]
    by_task = overview.columns == "tasks"
    for board in found:
        dataset = board.first.dataset
        data = f" on {dataset}, trained on {board.training}" if dataset else ""
        shared = data if by_task else f" on {board.first.task}"
        groups[shared].append(board)
    made = []
    for shared, group in groups.items():
        columns = [_column(board.rows(metric), metric) for board in group]
        names = sorted({name for column in columns for name in column})
        names.sort(key=lambda name: fmean(list(c).index(name) for c in columns if name in c))
        labels = [board.first.task for board in group] if by_task else _data_labels(group)
        made += [
            text(f"{metric}{shared}. {group[0].metrics[metric].meaning}"),
            table(
                ["model", *map(link, labels, map(target, group))],
                [[text(name), *(column.get(name, "") for column in columns)] for name in names],
            ),
        ]
    return made


def _data_labels(group: list[Board]) -> list[str]:
    """Label boards by their dataset, and by their training data too where that differs."""
    names = [board.first.dataset or board.first.task for board in group]
    if len({board.first.train_on for board in group}) == 1:
        return names
    return [f"{name}, {board.first.train_on}" for name, board in zip(names, group, strict=True)]


def _column(rows: list[Row], metric: str) -> dict[str, str]:
    """Return a board's cells by row, best first. Bold marks the leaders among two rows or more."""
    best = leaders(rows, metric) if len(contenders(rows, metric)) > 1 else set()
    scored = [row for row in rows if row.scores(metric)]
    cells = digits.column(scored, metric)
    cells |= {row.name: f"{cells[row.name]} (reference)" for row in scored if row.reference}
    return {name: f"**{cell}**" if name in best else cell for name, cell in cells.items()}
