"""A user's series as `fill` needs it. It is written back as the table that it came from."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...contract.fillable import Alternative, Fold
from ...contract.summary import summary_of
from ...errors import UsageError
from ...support.progress import say
from ..tables.filling import FillableTable
from ..tables.loading import Loaded, load
from ..tables.reading import Reading
from ..tables.table import Table
from .folds import own_folds, taught_folds
from .guessing import Order, guessed_order
from .loading import Ordered, reordered
from .series import Series
from .trends import with_room_for_trends


class FillableSeries(FillableTable):
    """A table whose rows the model gets in time order. A step that it skips gets no row.

    Attributes:
        places: The row of the series for each row of the table, or -1 for a blank one.
    """

    floor = "interpolate"
    table: Series
    train: Series

    def __init__(self, name: str, ordered: Ordered) -> None:
        self._ordered = with_room_for_trends(ordered)
        super().__init__(name, self._ordered.loaded)

    def _arrange(self) -> None:
        writer, parts = self.writer, list(self._ordered.parts)
        taught = parts.pop().series if self.loaded.parts[-1].role == "train" else None
        self.table = _end_to_end([part.series for part in parts])
        self.train = self.table if taught is None else taught
        self.summary = summary_of(
            self.name, {"": self.table}, *self._ordered.notes(), *writer.notes
        )
        self.places, start = np.full(len(writer.table), -1), 0
        for part in parts:
            self.places[part.rows] = start + part.places
            start += len(part.series.values)
        self.rows, self.holed = np.flatnonzero(self.places >= 0), self.places[writer.rows]
        if (self.holed < 0).any():
            row = writer.rows[self.holed.argmin()] + 1
            raise UsageError(f"Row {row} is empty, so it has no place in a series.")
        self.holes = np.zeros(self.table.values.shape, bool)
        self.holes[self.holed] = writer.holes()[writer.rows]

    def _folds(self) -> list[Fold]:
        if self.train is self.table:
            return own_folds(self.table, self.holes)
        return taught_folds(self.table, self.holes, self.train)


class MaybeSeries(FillableTable):
    """A table that looks like a series in this order."""

    def __init__(self, name: str, loaded: Loaded, order: Order) -> None:
        super().__init__(name, loaded)
        self._order = order
        self.summary += f" {order} would take it as a series."

    def alternatives(self) -> Sequence[Alternative]:
        """Both are checked on the series' gaps, since a table's check hides no whole stretch."""
        words = f"a series ({self._order})"
        try:
            series = FillableSeries(self.name, reordered(self.loaded, self._order))
        except UsageError as error:
            say(f"Not tried as {words}: {error}")
            return ()
        plain = copy.copy(series)
        vars(plain).update(train=series.train.table, folds=list(map(_unordered, series.folds)))
        return Alternative("a table", self, plain), Alternative(words, series, series)


def table_or_series(name: str, own: Any, others: Any, reading: Reading) -> FillableTable:
    """Read a table for which no order was given. With one column, it can only be a series."""
    loaded = load(own, reading, others, fewest=1)
    order, is_narrow = guessed_order(loaded), len(loaded.table.columns) < 2
    if not order:
        return FillableTable(name, load(own, reading, others) if is_narrow else loaded)
    if is_narrow:
        return FillableSeries(name, reordered(loaded, order))
    return MaybeSeries(name, loaded, order)


def _unordered(fold: Fold) -> Fold:
    checks = [replace(gaps, shown=gaps.shown.table) for gaps in fold.checks]
    return Fold(fold.train.taken_as((Table,)), checks)


def _end_to_end(parts: list[Series]) -> Series:
    if len(parts) == 1:
        return parts[0]
    values, observed, times, lengths = (
        np.concatenate([getattr(part, name) for part in parts])
        for name in ("values", "observed", "times", "lengths")
    )
    starts = np.append(0, lengths.cumsum())
    return Series(values, observed, parts[0].columns, starts, times, parts[0].dated)
