"""Sets our scores beside the values that a paper published."""

import itertools
from collections import defaultdict
from dataclasses import dataclass, replace

from ..contract.metrics import ALPHA, Score
from ..results.boards import Board
from ..results.records import Record
from ..results.statistics import over_seeds, telling_gap
from ..results.suites import Published, PublishedTable
from .digits import number, with_margin
from .markdown import table, text


@dataclass(frozen=True)
class Cell:
    """A published value, with one of our rows that matches it."""

    figure: Published
    row: str
    board: Board | None = None
    scores: tuple[Score, ...] = ()  # one per seed
    absence: str = ""  # why there are none

    @property
    def value(self) -> float:
        return over_seeds(self.scores).value

    @property
    def data(self) -> list[str]:
        source = self.board.first if self.board else self.figure
        return [source.dataset or "", source.train_on or ""]


def blocks(published: PublishedTable, found: list[Board]) -> list[str]:
    """Return the Markdown that sets a published table beside our rows."""
    cells = [cell for one in published.figures for cell in _cells(one, published.metric, found)]
    tasks = [cell.figure.task for cell in cells]
    where = f" on {tasks[0]}" if (alike := len(set(tasks)) == 1) else ""
    return [
        f"## {text(published.title)}",
        text(f"{published.metric}{where}. Published in: {published.citation}"),
        _table(cells, [[] if alike else [text(task)] for task in tasks]),
        _orderings(cells),
        text(published.note),
    ]


def _cells(figure: Published, metric: str, found: list[Board]) -> list[Cell]:
    """Return a cell for each row that matches a published value, or one that says "not run"."""
    cells = []
    for board in found:
        runs = replace(board, records=[run for run in board.records if _matches(run, figure)])
        rows = runs.rows(metric)
        for row in rows:
            scores = tuple(row.scores(metric))
            cells.append(Cell(figure, row.name, board, scores, f"has no {metric}"))
        failed = {run.row for run in runs.failures} - {row.records[0].row for row in rows}
        cells += [Cell(figure, name, board, absence="failed") for name in sorted(failed)]
    return cells or [Cell(figure, figure.model, absence="not run")]


def _matches(record: Record, figure: Published) -> bool:
    return (
        (record.model, record.task) == (figure.model, figure.task)
        and figure.dataset in (None, record.dataset)
        and figure.train_on in (None, record.train_on)
        and figure.options.items() <= record.resolved_options.items()
    )


def _table(cells: list[Cell], tasks: list[list[str]]) -> str:
    """Return the cells as a table. `tasks` has each one's task, or nothing if all share it."""
    rows = [
        [*task, *map(text, [cell.row, *cell.data]), number(cell.figure.value), *_ours(cell)]
        for cell, task in zip(cells, tasks, strict=True)
    ]
    headers = ["model", "dataset", "trained on", "published", "ours", "gap", "seeds"]
    return table(["task", *headers] if tasks[0] else headers, rows)


def _ours(cell: Cell) -> list[str]:
    """Return our score, its gap to the published value, and its number of seeds."""
    if not cell.scores:
        return [text(cell.absence), "", ""]
    published = cell.figure.value
    gap = f"{(cell.value - published) / abs(published):+.1%}" if published else ""
    return [with_margin(cell.scores), gap, str(len(cell.scores))]


def _orderings(cells: list[Cell]) -> str:
    """Return a line for each board on which two published values or more can be ranked."""
    by_board = defaultdict(list)
    for cell in cells:
        if cell.board and cell.scores and cell.scores[0].direction != "unranked":
            by_board[cell.board.first.board].append(cell)
    return "\n".join(
        f"- {text(group[0].board.title)}: {_ordering(group)}"
        for group in by_board.values()
        if group[0].board and len({id(cell.figure) for cell in group}) > 1
    )


def _ordering(cells: list[Cell]) -> str:
    """Say whether our rows are in the published order, and which pairs are not."""
    if len({cell.figure.model for cell in cells}) == len(cells):  # the table has their options
        cells = [replace(cell, row=cell.figure.model) for cell in cells]
    loss = cells[0].scores[0].loss
    theirs = sorted(cells, key=lambda cell: (loss(cell.figure.value), loss(cell.value)))
    swaps = [
        (ahead, behind)
        for ahead, behind in itertools.combinations(theirs, 2)
        if loss(ahead.figure.value) < loss(behind.figure.value)
        and loss(ahead.value) > loss(behind.value)
    ]
    if not swaps:
        return f"the order is the published one. Best first: {_names(theirs)}."
    ours = sorted(cells, key=lambda cell: loss(cell.value))
    return " ".join(
        [
            f"**the order differs.** Published, best first: {_names(theirs)}.",
            f"Here: {_names(ours)}.",
            *(_swap(ahead, behind) for ahead, behind in swaps),
        ]
    )


def _swap(ahead: Cell, behind: Cell) -> str:
    clear = telling_gap(ahead.scores, behind.scores).p_value() <= ALPHA
    doubt = "" if clear else ", though a paired test cannot tell them apart"
    return f"{text(behind.row)} beats {text(ahead.row)} here{doubt}."


def _names(cells: list[Cell]) -> str:
    return ", ".join(text(cell.row) for cell in cells)
