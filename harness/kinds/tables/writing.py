"""Writes a table's fillings in its own format, by its own schema. Only the gaps change."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...errors import UsageError, summarise
from .cells import Flags
from .completing import Completer
from .formats.sheets import Change
from .loading import Loaded
from .outputs import outputs_of
from .scales import Floats
from .spelling import Spelling
from .table import Table


class Writer:
    """Writes completions of `table[rows]`. It refuses at once what it could not write later.

    Attributes:
        table: The rows of the parts that are written, which is all but that of --train.
        rows: The places of those that have something to fill.
        completer: Its `settled` makes a model's answers possible, before they are written.
        notes: Sentences about gaps that stay.
    """

    def __init__(self, loaded: Loaded) -> None:
        self._loaded, self.completer = loaded, Completer(loaded)
        self._outputs = outputs_of(loaded.parts)
        self.table = loaded.table[: self._outputs[-1].span.stop]
        self._holes, self.notes = self._find_holes()
        self.rows = np.flatnonzero(np.any(list(self._holes.values()), 0))
        if not len(self.rows):
            raise UsageError(
                " ".join(["It has nothing to fill.", *self.notes])
                + " A schema can name the marks of a column's gaps: under [columns.NAME], write a "
                "line such as gaps = [0]."
            )
        self._rehearse()

    def write(self, completed: Floats, folder: Path) -> pd.DataFrame | None:
        """Write a settled (row, column) answer into a folder, or return it as a DataFrame."""
        ruled = self.completer.ruled(self.table[self.rows], completed)
        return self._write({n: self._spread(n, one, np.nan) for n, one in ruled.items()}, folder)

    def holes(self) -> Flags:
        """Return (row, column): True for the cells of `table` that get a value."""
        none = np.zeros(len(self.table), bool)
        return np.stack([self._holes.get(one.name, none) for one in self.table.columns], 1)

    def as_written(self, completed: Floats) -> Table:
        """Return `table` with a settled answer in its holes, as `write` would store it."""
        values = np.where(self.table.observed, self.table.values, np.nan)
        ruled = self.completer.ruled(self.table[self.rows], completed)
        for column, own in zip(self.table.columns, values.T, strict=True):
            if domain := self.completer.domains.get(column.name):
                new = ruled[column.name]
                new = new if domain.decimals is None else new.round(domain.decimals)
                own[:] = self._spread(column.name, new, own)
        return self.table.holding(values)

    def write_uncertainty(self, errors: Floats, folder: Path) -> pd.DataFrame | None:
        """Write (row, column) errors in place of the holes, and 0 in place of what is known."""
        zeros = np.where(self.table.observed, 0, np.nan)
        columns = {
            column.name: self._spread(column.name, errors[:, at], zeros[:, at])
            for at, column in enumerate(self.table.columns)
        }
        return self._write(columns, folder, replaces=True)

    def _spread(self, name: str, values: Floats, elsewhere: Any) -> Floats:
        """Return a whole column, given its values in the `rows`."""
        whole = np.full(len(self.table), np.nan)
        whole[self.rows] = values
        return np.where(self._holes[name], whole, elsewhere)

    def _write(
        self, columns: Mapping[str, Floats], folder: Path, replaces: bool = False
    ) -> pd.DataFrame | None:
        """Write all values but NaN. Only the table itself can be a DataFrame."""
        frames = []
        for output in self._outputs:
            sheet, path, changes = output.part.sheet, folder / output.path, {}
            for name, whole in columns.items():
                values = whole[output.span]
                if (wanted := ~np.isnan(values) & output.writable(name)).any():
                    change = self._change(name, output.part.rows[wanted], values[wanted], replaces)
                    changes[output.places[name]] = change
            if sheet.where:
                path.parent.mkdir(parents=True, exist_ok=True)
            frames.append(sheet.write(changes, path))
        return frames[0]

    def _change(self, name: str, rows: NDArray[np.intp], values: Floats, replaces: bool) -> Change:
        """Spell a category as the table does, and a number with its decimals and decimal mark."""
        spelling = Spelling.of(self._loaded, name, self.completer.domains[name].decimals)
        if replaces:
            spelling = Spelling(".4g", spelling.decimal, {})
        return spelling.change(rows, values, replaces)

    def _find_holes(self) -> tuple[dict[str, Flags], list[str]]:
        """Return the gaps that are to be filled, by their column, and notes about the others."""
        records = np.concatenate([output.records() for output in self._outputs])
        holes, staying, notes = {}, [], []
        excluded = self.completer.excluded(self.table)
        for name, field in self._loaded.schema.columns.items():
            gaps = self._loaded.gaps(name)[: len(records)] & records
            if name in excluded:
                gaps &= ~excluded[name]
                notes.append(f"Gaps stay in {name} where it does not apply.")
            if field.formula:
                notes.append(f"Gaps stay in {name} where its formula has no value.")
            if name in self.completer.domains:
                holes[name] = gaps & np.concatenate([one.writable(name) for one in self._outputs])
            if (gaps != holes.get(name, False)).any():
                staying.append(name)
        return holes, ([f"Gaps stay in {', '.join(staying)}."] if staying else []) + notes

    def _rehearse(self) -> None:
        """Write each column's extremes and categories to a scratch folder, before any training."""
        columns = {name: self._examples(name) for name, rows in self._holes.items() if rows.any()}
        with tempfile.TemporaryDirectory() as scratch:
            try:
                self._write(columns, Path(scratch))
            except (UsageError, OSError):
                raise
            except Exception as error:  # each format's library has errors of its own
                raise UsageError(f"Its fillings cannot be written ({summarise(error)}).") from error

    def _examples(self, name: str) -> Floats:
        """Return a column that has its domain's examples at the top of each part."""
        column, examples = np.full(len(self.table), np.nan), self.completer.domains[name].examples()
        for output in self._outputs:
            top = column[output.span][: len(examples)]
            top[:] = examples[: len(top)]
        return column
