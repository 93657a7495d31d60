"""Each row's standing across several boards. Every dataset counts once, however many it has."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

import numpy as np

from ..contract.metrics import ALPHA
from . import ranking
from .boards import Board, Row, contenders, leaders


@dataclass(frozen=True, eq=False)
class Contest:
    """The rows that competed on one board, by name. One whose every run failed is None."""

    board: Board
    rows: dict[str, Row | None]

    @classmethod
    def of(cls, board: Board, metric: str) -> "Contest":
        every = board.rows(metric)
        finished = {run.row for run in board.records if run.status == "ok"}
        failed = [run.row for run in board.failures if not (run.row in finished or run.reference)]
        return cls(board, dict.fromkeys(failed) | {r.name: r for r in contenders(every, metric)})

    @property
    def dataset(self) -> str:
        """The dataset's name, or the task's if it makes its own data."""
        return self.board.first.dataset or self.board.first.task

    def finished(self, names: Iterable[str]) -> list[Row]:
        """Return those of these rows that have a score, best first."""
        wanted = set(names)
        return [row for name, row in self.rows.items() if row and name in wanted]

    def ranks(self, names: Sequence[str], metric: str) -> list[float]:
        """Rank these rows among themselves. Failures come last, and ties share their places."""
        losses = [row.standing(metric) if (row := self.rows[n]) else math.inf for n in names]
        return [
            sum(other < loss for other in losses) + (losses.count(loss) + 1) / 2 for loss in losses
        ]


@dataclass(frozen=True)
class Standing:
    """One row of a summary.

    Attributes:
        name: The row's name.
        rank: Its mean rank.
        interval: The 95% interval of that, over the choice of datasets. None with one dataset.
        by_task: Its mean rank on each task's boards.
        relative: The geometric mean of its score over each board's best. None if scores have no
            ratio, or if it failed on a board, since the other boards alone would flatter it.
        leads: The number of boards on which it is best, or tied with the best.
        seconds: Its time on each board that has one.
        failures: The number of boards on which every run of it failed.
    """

    name: str
    rank: float
    interval: tuple[float, float] | None
    by_task: dict[str, float]
    relative: float | None
    leads: int
    seconds: list[float]
    failures: int


@dataclass(frozen=True, eq=False)
class Summary:
    """Rows ranked on boards that have them all, since ranks among different rows do not compare.

    Attributes:
        metric: The metric that ranks.
        names: The rows that are ranked.
        every: The contest of each board that was offered, be it counted or not.
    """

    metric: str
    names: list[str]
    every: list[Contest]

    @cached_property
    def contests(self) -> list[Contest]:
        """The contests that count."""
        return _with_all(self.names, self.every)

    @cached_property
    def datasets(self) -> list[str]:
        return list(dict.fromkeys(contest.dataset for contest in self.contests))

    @cached_property
    def tasks(self) -> list[str]:
        """The tasks, if there are several and each is on every dataset, so that they compare."""
        pairs = dict.fromkeys(
            (contest.board.first.task, contest.dataset) for contest in self.contests
        )
        tasks = list(dict.fromkeys(task for task, _ in pairs))
        return tasks if len(tasks) > 1 and len(pairs) == len(tasks) * len(self.datasets) else []

    @cached_property
    def ranks(self) -> dict[str, list[float]]:
        """By row, its rank on each dataset: the mean over that dataset's boards."""
        return self._ranks_on(self.contests)

    @cached_property
    def standings(self) -> list[Standing]:
        """The rows, best first."""
        by_task = {
            task: self._ranks_on([one for one in self.contests if one.board.first.task == task])
            for task in self.tasks
        }
        leads = Counter(
            name for one in self.contests for name in leaders(one.finished(self.names), self.metric)
        )
        relative, found = self._relative(), []
        for name, ranks in self.ranks.items():
            rows = [row for contest in self.contests if (row := contest.rows[name])]
            found.append(
                Standing(
                    name=name,
                    rank=round(fmean(ranks), 9),  # so that equal means are equal
                    interval=ranking.rank_interval(np.array(ranks), len(self.names)),
                    by_task={task: fmean(own[name]) for task, own in by_task.items()},
                    relative=relative.get(name),
                    leads=leads[name],
                    seconds=[row.total_seconds for row in rows if row.total_seconds is not None],
                    failures=len(self.contests) - len(rows),
                )
            )
        return sorted(found, key=lambda one: (one.rank, one.name))

    @property
    def is_tested(self) -> bool:
        return len(self.datasets) > 1

    @cached_property
    def p_value(self) -> float:
        """Of the test that no row differs from another."""
        return ranking.p_value_of_no_difference(np.array(list(self.ranks.values())).T.round(9))

    @cached_property
    def critical_difference(self) -> float:
        return ranking.critical_difference(len(self.names), len(self.datasets))

    @cached_property
    def groups(self) -> list[tuple[int, int]]:
        """The first and last place of each run of rows that the tests cannot tell apart."""
        if not self.is_tested:
            return []
        gap = self.critical_difference if self.p_value <= ALPHA else math.inf
        return ranking.groups_within([one.rank for one in self.standings], gap)

    @property
    def tied_with_best(self) -> list[str]:
        last = next((last for first, last in self.groups if first == 0), 0)
        return [one.name for one in self.standings[1 : last + 1]]

    @property
    def left_out(self) -> dict[str, "Summary"]:
        """For each row that is not ranked, the summary that it would give on the boards it has."""
        others = {name for contest in self.every for name in contest.rows} - set(self.names)
        return {n: Summary(self.metric, [*self.names, n], self.contests) for n in sorted(others)}

    def _ranks_on(self, contests: list[Contest]) -> dict[str, list[float]]:
        means = _by_dataset(contests, lambda contest: contest.ranks(self.names, self.metric))
        return dict(zip(self.names, np.transpose(means).tolist(), strict=True))

    def _relative(self) -> dict[str, float]:
        """Return each row's score as a multiple of the best. That takes scores above 0."""
        names = [
            name for name in self.names if all(contest.rows[name] for contest in self.contests)
        ]
        rows = [row for contest in self.contests for row in contest.finished(self.names)]
        is_nearest = self.contests[0].board.metrics[self.metric].direction == "nearest"
        if is_nearest or not names or min(row.value(self.metric) for row in rows) <= 0:
            return {}

        def log_ratios(contest: Contest) -> list[float]:
            values = {row.name: row.value(self.metric) for row in contest.finished(self.names)}
            return [math.log(values[name] / next(iter(values.values()))) for name in names]

        means = np.exp(np.mean(_by_dataset(self.contests, log_ratios), axis=0))
        return dict(zip(names, means.tolist(), strict=True))


def summaries(found: list[Board], rank_by: str | None) -> list[Summary]:
    """Summarise each set of like boards on which rows met on several datasets, the largest first.

    Boards are alike if they share their kind of data, their split and the metric that ranks them.
    """
    alike = defaultdict(list)
    for board in found:
        if board.first.dataset:
            alike[board.ranking(rank_by), board.noun, board.split].append(board)
    made = (summary_of(own, metric, least_datasets=2) for (metric, *_), own in alike.items())
    return sorted(filter(None, made), key=lambda one: (-len(one.datasets), -len(one.contests)))


def summary_of(found: list[Board], metric: str, least_datasets: int = 1) -> Summary | None:
    """Summarise these boards. Return None unless two rows met on enough datasets.

    Where some rows lack some boards, either rows or boards must go. The choice keeps the most
    scores, and never looks at how good they are.
    """
    every = [Contest.of(board, metric) for board in found if metric in board.metrics]
    counts = Counter(name for contest in every for name in contest.rows)
    commonest = sorted(counts, key=lambda name: (-counts[name], name))
    lineups = dict.fromkeys(tuple(n for n in commonest if n in contest.rows) for contest in every)
    choices = dict.fromkeys(one[:size] for one in lineups for size in range(2, len(one) + 1))
    possible = (Summary(metric, list(names), every) for names in choices)
    return max(
        (summary for summary in possible if len(summary.datasets) >= least_datasets),
        key=lambda summary: (len(summary.names) * len(summary.contests), len(summary.names)),
        default=None,
    )


def _with_all(names: Sequence[str], contests: list[Contest]) -> list[Contest]:
    """Return the contests that have all these rows, and a score of at least one."""
    return [one for one in contests if one.rows.keys() >= set(names) and one.finished(names)]


def _by_dataset(
    contests: list[Contest], values: Callable[[Contest], list[float]]
) -> list[list[float]]:
    """Return (dataset, row): the mean of each row's values over each dataset's boards."""
    found = defaultdict(list)
    for contest in contests:
        found[contest.dataset].append(values(contest))
    return [np.mean(own, axis=0).tolist() for own in found.values()]
