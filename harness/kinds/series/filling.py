"""A user's series as `fill` needs it. It is written back as the table that it came from."""

import numpy as np

from ...contract.fillable import Fold
from ...contract.summary import summary_of
from ...errors import UsageError
from ..tables.filling import FillableTable
from .folds import own_folds, taught_folds
from .loading import Ordered
from .series import Series


class FillableSeries(FillableTable):
    """A table whose rows the model gets in time order. A step that it skips gets no row.

    Attributes:
        places: The row of the series for each row of the table, or -1 for a blank one.
    """

    floor = "interpolate"
    table: Series
    train: Series

    def __init__(self, name: str, ordered: Ordered) -> None:
        self._ordered = ordered
        super().__init__(name, ordered.loaded)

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


def _end_to_end(parts: list[Series]) -> Series:
    if len(parts) == 1:
        return parts[0]
    values, observed, times, lengths = (
        np.concatenate([getattr(part, name) for part in parts])
        for name in ("values", "observed", "times", "lengths")
    )
    starts = np.append(0, lengths.cumsum())
    return Series(values, observed, parts[0].columns, starts, times, parts[0].dated)
