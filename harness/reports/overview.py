"""One metric of each model across several boards."""

from collections import defaultdict
from collections.abc import Callable
from statistics import fmean, median

from ..results.boards import Board, Row, contenders, leaders
from ..results.suites import Overview
from .markdown import link, table, text, with_margin


def blocks(overview: Overview, found: list[Board], target: Callable[[Board], str]) -> list[str]:
    """Return an overview's tables as Markdown, each after a line that says what it holds."""
    metric, groups = overview.metric, defaultdict(list)
    found = [board for board in found if metric in board.metrics]
    if not found:
        return [text(f"No board has {metric}.")]
    if overview.columns == "ranks":
        return _mean_ranks(found, metric)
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
    scored = (row for row in rows if row.scores(metric))
    cells = {
        row.name: with_margin(row.scores(metric)) + (" (reference)" if row.reference else "")
        for row in scored
    }
    return {name: f"**{cell}**" if name in best else cell for name, cell in cells.items()}


def _mean_ranks(found: list[Board], metric: str) -> list[str]:
    """Return the table of each row's mean rank and time, or a line that says why there is none.

    Only boards that have every row count, because ranks among different rows do not compare.
    """
    every = {board: contenders(board.rows(metric), metric) for board in found}
    names = {row.name for rows in every.values() for row in rows}
    whole = {board: rows for board, rows in every.items() if len(rows) == len(names)}
    if len(names) < 2:
        advice = "Run more models, or add --published."
        return [text(f"There is no mean rank by {metric}: it takes two rows or more. {advice}")]
    if not whole:
        return [text(f"There is no mean rank by {metric}: no board has all {len(names)} rows.")]
    tasks = list(dict.fromkeys(board.first.task for board in whole))
    places: dict[str, list[tuple[str, float]]] = defaultdict(list)
    times: dict[str, list[float]] = defaultdict(list)
    leads: list[str] = []
    for board, rows in whole.items():
        losses = [row.loss(metric) for row in rows]
        leads += leaders(rows, metric)
        for row, loss in zip(rows, losses, strict=True):
            rank = losses.index(loss) + (losses.count(loss) + 1) / 2  # equal scores share theirs
            places[row.name].append((board.first.task, rank))
            times[row.name] += [] if row.total_seconds is None else [row.total_seconds]
    means = {name: fmean(rank for _, rank in own) for name, own in places.items()}
    cells = [
        [
            text(name),
            f"{means[name]:.2f}",
            *(f"{fmean(rank for t, rank in places[name] if t == task):.2f}" for task in tasks),
            leads.count(name),
            *(f"{pick(times[name]):,.1f}" if times[name] else "" for pick in (median, max)),
        ]
        for name in sorted(means, key=lambda name: (means[name], name))
    ]
    counted = (
        f"Mean rank by {metric} over {len(whole)} of {len(found)} boards: those with every row."
    )
    if len(whole) == len(found):
        counted = (
            f"Mean rank by {metric} over all {len(found)} boards, and over those of each task."
        )
    headers = ["model", "mean rank", *map(text, tasks), "leads", "median s", "longest s"]
    legend = (
        "A row leads a board if it is the best, or a paired test cannot tell it from the best. "
        "The seconds are to fit and evaluate, with one seed on one board."
    )
    return [text(counted), table(headers, cells), legend]
