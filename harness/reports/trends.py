"""Scores against a task's rate or size, where a folder holds it at several."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ..contract.figures import Curves, Figure
from ..results.boards import Board
from ..results.gate import ALSO_JUDGED
from ..results.statistics import mean_and_margin
from ..support.folders import slug
from ..support.hashing import digest
from .verdicts import which_is_better

NUMBER = re.compile(r"\d+")
# By convention, a task that is named after a way of going missing ends in the percentage missing.
RATE = re.compile(r"(.*-)?(dropout|outage|blackout|mn?ar)-N")
SAME = ("task_version", "split", "examples", "train_limit", "train_task", "data", "levels")


@dataclass(frozen=True)
class Trend:
    """A plot of each row's scores across boards that differ in one number."""

    title: str
    path: str  # of its picture
    parts: dict[str, Figure]


def trends(found: list[Board], rank_by: str | None) -> Iterator[Trend]:
    """Yield a trend for each group of boards whose tasks' names differ only in numbers."""
    groups = defaultdict(list)
    for board in found:
        first = board.first
        conditions = [first.dataset, first.train_on, *map(first.protocol.get, SAME)]
        groups[digest(NUMBER.sub("N", first.task), conditions)].append(board)
    for key, group in groups.items():
        if axis := _axis([board.first.task for board in group]):
            family, label, places = axis
            title = group[0].title.replace(group[0].first.task, family, 1)
            path = f"figures/{slug(family, group[0].first.dataset)}-{key[:8]}.png"
            along = sorted(zip(places, group, strict=True), key=lambda pair: pair[0])
            if parts := _parts(along, label, rank_by):
                yield Trend(title, path, parts)


def _axis(tasks: list[str]) -> tuple[str, str, list[float]] | None:
    """Return the tasks' common name, and the label and values of the quantity that varies.

    Return None unless exactly one quantity tells the tasks apart.
    """
    numbers = [list(map(int, NUMBER.findall(task))) for task in tasks]
    varies = [len(set(column)) > 1 for column in zip(*numbers, strict=True)]
    varying = [[n for n, differs in zip(own, varies, strict=True) if differs] for own in numbers]
    marks = iter(varies)
    family = NUMBER.sub(lambda number: "N" if next(marks) else number[0], tasks[0])
    if all(len(set(own)) == 1 for own in varying):
        label = "the missing rate, in %" if RATE.fullmatch(family) else f"N in {family}"
        places = [float(own[0]) for own in varying]
    elif family.endswith("NxN") and sum(varies) == 2:
        family = f"{family[:-3]}HxW"
        label, places = f"H times W in {family}", [float(math.prod(own)) for own in varying]
    else:
        return None
    return (family, label, places) if len(set(places)) == len(tasks) else None


def _parts(along: list[tuple[float, Board]], label: str, wanted: str | None) -> dict[str, Figure]:
    """Return each row's curve, given each board with its place along the axis."""
    rank_by = along[0][1].ranking(wanted)
    added = sorted({name for _, board in along for run in board.records for name in run.added})
    points = defaultdict(list)
    for place, board in along:
        for row in board.rows(rank_by):
            points[row.name].append((place, row))
    parts: dict[str, Figure] = {}
    for name, own in points.items():
        metrics = [m for m in (rank_by, ALSO_JUDGED, *added) if all(r.scores(m) for _, r in own)]
        found = {
            which_is_better(m, own[0][1].scores(m)[0]): [
                mean_and_margin(r.scores(m)) for _, r in own
            ]
            for m in metrics
        }
        if found:
            parts[name] = Curves(
                caption=f"Scores against {label}, with 95% intervals.",
                x_label=label.removeprefix("the "),
                x=[place for place, _ in own],
                # Rounded, so that the last bits of a library do not make the picture another.
                series={m: [float(f"{v:.6g}") for v, _ in pairs] for m, pairs in found.items()},
                margins={
                    m: [float(f"{v or 0:.3g}") for _, v in pairs] for m, pairs in found.items()
                },
            )
    return parts
