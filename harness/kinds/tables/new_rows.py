"""Reads and fills the new rows of a DataFrame by the schema of the rows that a model learned."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .cells import Cells, Flags, has_fractions
from .completing import Completer
from .formats.frames import changed
from .formats.sheets import Change
from .loading import Loaded, gaps_of
from .parsing import checked_values, values_of, where_they_apply
from .scales import Floats
from .spelling import Spelling
from .table import Table

UNSEEN = -1  # the index that a condition sees for an unseen category, which equals no other


@dataclass(frozen=True)
class Batch:
    """Some new rows.

    Attributes:
        frame: Their cells, with the columns in the order of the schema's.
        gaps: For each column by its name, (row,): True where it has a gap.
        known: The modelled columns as formulas and conditions see them, all taken as numbers.
        unseen: For each column that has categories which the model never saw, their names.
    """

    frame: pd.DataFrame
    gaps: dict[str, Flags]
    known: Table
    unseen: dict[str, list[str]]


class KeptSchema:
    """What is kept of the training rows: their schema, and what each column may be filled with."""

    def __init__(self, train: Loaded) -> None:
        self.schema, self._no_rows, self._completer = (
            train.schema,
            train.table[:0],
            Completer(train),
        )
        domains = self._completer.domains
        self._spellings = {
            name: Spelling.of(train, name, domains[name].decimals) for name in domains
        }
        self._types = {name: _type_with_gaps(train.cells[name].stored.dtype) for name in domains}

    def fills(self, name: str) -> bool:
        """Return whether a column's gaps are filled, by the model or by a formula."""
        return name in self._spellings

    def read(self, frame: pd.DataFrame) -> Batch:
        """Parse rows whose columns are in the order of the schema's. Nothing is inferred."""
        fields, decimal = self.schema.columns, self.schema.decimal or "."
        gaps, values, unseen = {}, {}, {}
        for (name, field), (_, stored) in zip(fields.items(), frame.items(), strict=True):
            cells = Cells(stored)
            gaps[name] = gaps_of(cells, field, decimal)
            if field.categories:
                values[name], unseen[name] = self._categories(name, cells)
            elif field.kind != "carried":
                values[name] = checked_values(name, cells, field, decimal)
        known = Table(where_they_apply(values, fields))
        return Batch(frame, gaps, known, {name: found for name, found in unseen.items() if found})

    def filled(self, batch: Batch, complete: Callable[[Table], Floats]) -> pd.DataFrame:
        """Return a copy of the rows with their gaps filled. `complete` asks the model."""
        frame, holes = batch.frame.copy(), [batch.gaps[name] for name in self._spellings]
        if not len(rows := np.flatnonzero(np.any(holes, 0))):
            return frame
        if self.schema.time or self.schema.by:  # in a series, complete rows tell of the others
            rows = np.arange(len(frame))
        known, no_draws = batch.known[rows], np.empty((0, len(rows), len(self._no_rows.columns)))
        answer, _ = self._completer.settled(known, complete(self._shown(known)), no_draws)
        ruled = self._completer.ruled(known, answer)
        for at, name in enumerate(self.schema.columns):
            if self.fills(name) and (due := batch.gaps[name][rows] & ~np.isnan(ruled[name])).any():
                change = self._spellings[name].change(rows[due], ruled[name][due])
                column = _with_room(frame.iloc[:, at], change, self._types[name])
                frame.isetitem(at, changed(column, change).set_axis(frame.index))
        return frame

    def _categories(self, name: str, cells: Cells) -> tuple[Floats, list[str]]:
        """Return (row,) indices, and the names of the categories that the model never saw.

        A level of an ordered column means something by its place, so it need only be listed.
        """
        field, decimal = self.schema.columns[name], self.schema.decimal or "."
        indices, unseen = values_of(cells, field, decimal), cells.known(field.gaps, decimal)
        if field.kind == "ordered":
            unseen &= np.isnan(indices)
        else:
            unseen &= ~np.isin(indices, list(self._spellings[name].categories))
            indices[unseen] = UNSEEN
        return indices[cells.index], cells.names(unseen)

    def _shown(self, known: Table) -> Table:
        """Return the rows as the model takes them: with whole integers, and no unseen category."""
        values = np.where(self._no_rows.whole, known.values.round(), known.values)
        unseen = self._no_rows.categorical & (values == UNSEEN)
        return self._no_rows.holding(values, known.observed & ~unseen)


def _type_with_gaps(dtype: Any) -> Any:
    """Return this type, or the one that pandas takes in its place for a column with gaps."""
    return pd.Series([], dtype=dtype).reindex([0]).dtype


def _with_room(column: pd.Series, change: Change, trained: Any) -> pd.Series:
    """Return a column in a type that holds the change. A few rows may not show the right one."""
    if column.dtype != trained and column.isna().all():
        return pd.Series(index=column.index, dtype=trained)
    if column.dtype.kind not in "iufb":
        return column
    values = np.array(change.values.tolist())
    if values.dtype.kind not in ("b" if column.dtype.kind == "b" else "iuf"):
        return column.astype(object)
    if column.dtype.kind in "iu":
        low, high = Cells(column).limits
        if has_fractions(values) or values.min() < low or values.max() > high:
            return column.astype(float)
    return column
