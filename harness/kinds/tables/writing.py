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
from .lines import blank_rows
from .loading import Loaded
from .parsing import values_of
from .parts import Part
from .scales import Floats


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
        self._parts = [part for part in loaded.parts if part.role != "train"]
        self._starts = np.cumsum([0, *(len(part.rows) for part in self._parts)])
        self._places = [part.places(loaded.parts[0]) for part in self._parts]
        self.table = loaded.table[: self._starts[-1]]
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

    def write_uncertainty(self, errors: Floats, folder: Path) -> pd.DataFrame | None:
        """Write (row, column) errors in place of the holes, and 0 in place of what is known."""
        columns = {
            column.name: self._spread(column.name, own, np.where(known, 0, np.nan))
            for column, own, known in zip(
                self.table.columns, errors.T, self.table.observed.T, strict=True
            )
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
        for part, places, start, path in zip(
            self._parts, self._places, self._starts, _paths(self._parts), strict=False
        ):
            changes = {}
            for name, values in columns.items():
                own = values[start : start + len(part.rows)].copy()
                own[np.isin(part.rows, part.sheet.locked.get(places[name], ()))] = np.nan
                if (wanted := ~np.isnan(own)).any():
                    changes[places[name]] = self._change(
                        name, part.rows[wanted], own[wanted], replaces
                    )
            if part.sheet.where:
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
            frames.append(part.sheet.write(changes, folder / path))
        return frames[0]

    def _change(self, name: str, rows: NDArray[np.intp], values: Floats, replaces: bool) -> Change:
        """Spell a category as the table does, and a number with its decimals and decimal mark."""
        field, decimal = self._loaded.schema.columns[name], self._loaded.schema.decimal or "."
        distinct, index = np.unique(values, return_inverse=True)
        if field.categories and not replaces:
            cells = self._loaded.cells[name]
            seen, first = np.unique(values_of(cells, field, decimal), return_index=True)
            stored = cells.distinct.to_numpy(object)[first[np.searchsorted(seen, distinct)]]
            texts = [str(value).strip() for value in stored]
        else:
            decimals = self.completer.domains[name].decimals
            style = ".4g" if replaces else "z" if decimals is None else f"z.{decimals}f"
            stored = np.array([float(format(value, style)) for value in distinct])
            texts = [format(value, style).replace(".", decimal) for value in distinct]
        return Change(rows, stored[index], np.array(texts, object)[index].tolist(), replaces)

    def _find_holes(self) -> tuple[dict[str, Flags], list[str]]:
        """Return the gaps that are to be filled, by their column, and notes about the others."""
        records = np.concatenate([_records(part) for part in self._parts])
        holes, staying, notes = {}, [], []
        for name, field in self._loaded.schema.columns.items():
            gaps = self._loaded.gaps(name)[: len(records)] & records
            if name not in self.completer.domains or (gaps & self._locked(name)).any():
                staying += [name] if gaps.any() else []
            if name in self.completer.domains:
                excluded = self.completer.excluded.get(name, ~records)[: len(records)]
                holes[name] = gaps & ~self._locked(name) & ~excluded
                notes += (
                    [f"Gaps stay in {name} where its formula has no value."]
                    if field.formula
                    else []
                )
                notes += [f"Gaps stay in {name} where it does not apply."] if field.only_if else []
        return holes, [f"Gaps stay in {', '.join(staying)}.", *notes] if staying else notes

    def _locked(self, name: str) -> Flags:
        pairs = zip(self._parts, self._places, strict=True)
        return np.concatenate(
            [np.isin(p.rows, p.sheet.locked.get(at[name], ())) for p, at in pairs]
        )

    def _rehearse(self) -> None:
        """Write each column's extremes and categories to a scratch folder, before any training."""
        columns = {}
        for name, holes in self._holes.items():
            if holes.any():
                examples = self.completer.domains[name].examples()
                columns[name] = np.concatenate(
                    [_padded(examples, len(p.rows)) for p in self._parts]
                )
        with tempfile.TemporaryDirectory() as scratch:
            try:
                self._write(columns, Path(scratch))
            except (UsageError, OSError):
                raise
            except Exception as error:  # each format's library has errors of its own
                raise UsageError(f"Its fillings cannot be written ({summarise(error)}).") from error


def _records(part: Part) -> Flags:
    """Return False for the empty rows above and below a table, which spreadsheets save too."""
    blank = blank_rows(list(part.columns.values())) & (not part.sheet.typed)
    return np.maximum.accumulate(~blank) & np.maximum.accumulate(~blank[::-1])[::-1]


def _padded(values: Floats, length: int) -> Floats:
    return np.pad(values, (0, length), constant_values=np.nan)[:length]


def _paths(parts: list[Part]) -> list[Path]:
    """Return a path for each part. Only two sheets of one workbook share theirs."""
    names = [Path(Path(part.sheet.name).name) for part in parts]
    if len({str(name).casefold() for name in names}) == len({part.sheet.where for part in parts}):
        return names
    return [folder / name for folder, name in zip(("train", "test"), names, strict=True)]
