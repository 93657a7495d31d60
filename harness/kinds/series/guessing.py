"""Notices a table that may be a series: one with a column of times, or an id that repeats."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...support.files.names import words
from ..tables.loading import Loaded
from .times import CALENDAR

TIMES = {"t", "time", "timestamp", "date", "step", "visit", "wave", "period", "week", *CALENDAR[:4]}
RUNS = {"id", "patient", "subject", "participant", "person", "site", "station", "sensor", "device"}
DISTINCT = 0.99  # of the rows, so that a few repeated times are reported and not passed over


@dataclass(frozen=True)
class Order:
    """The columns that would be given as `--time` and as `--by`."""

    time: tuple[str, ...]
    by: tuple[str, ...]

    def __str__(self) -> str:
        pairs = [("--time", name) for name in self.time] + [("--by", name) for name in self.by]
        return " ".join(f"{option} {shlex.quote(name)}" for option, name in pairs)


def guessed_order(loaded: Loaded) -> Order | None:
    """Return the likeliest order in which each row has a place of its own, if there is one."""
    fields, rows = loaded.schema.columns, np.count_nonzero(~loaded.blank)
    whole = [
        name
        for name, field in fields.items()
        if field.reason != "ignored" and not (loaded.gaps(name) & ~loaded.blank).any()
    ]
    repeating = [
        name
        for name in whole
        if fields[name].kind != "number"
        and 1 < np.count_nonzero(loaded.cells[name].counts) <= rows / 2
    ]
    ids = [
        name for name in repeating if fields[name].reason == "identifier" or _is_called(name, RUNS)
    ]
    others = [name for name in repeating if fields[name].kind in ("category", "carried")]
    for time in _times(loaded, whole):
        for by in [*((name,) for name in ids), (), *((name,) for name in others)]:
            if not set(by) & set(time) and _distinct(loaded, [*time, *by]) >= DISTINCT * rows:
                return Order(time, by)
    return Order((), (ids[0],)) if ids else None


def _times(loaded: Loaded, names: Sequence[str]) -> Iterator[tuple[str, ...]]:
    """Yield the columns that could order the rows, with the likeliest first."""
    fields = loaded.schema.columns
    dates = [name for name in names if fields[name].reason == "dates"]
    yield from ((name,) for name in dates)
    called, calendar = {" ".join(words(name)): name for name in names}, list[str]()
    if dates and (clocks := [*dates[1:], *filter(None, [called.get("hour")])]):
        yield dates[0], clocks[0]
    while len(calendar) < len(CALENDAR) and CALENDAR[len(calendar)] in called:
        calendar.append(called[CALENDAR[len(calendar)]])
    if len(calendar) > 1:
        yield tuple(calendar)
    numbers = (name for name in names if not fields[name].categories and name not in dates)
    yield from ((name,) for name in numbers if _is_called(name, TIMES))


def _is_called(name: str, among: set[str]) -> bool:
    return len(parts := words(name)) <= 2 and bool(among.intersection(parts))


def _distinct(loaded: Loaded, names: Sequence[str]) -> int:
    """Count the different rows of these columns."""
    keys = np.zeros(len(loaded.blank), np.intp)
    for cells in map(loaded.cells.__getitem__, names):
        keys = np.unique(keys * len(cells.distinct) + cells.index, return_inverse=True)[1]
    return len(np.unique(keys[~loaded.blank]))
