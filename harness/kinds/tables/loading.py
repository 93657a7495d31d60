"""From a path or a DataFrame to a `Table`, and to a training and a test split."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...contract.splits import Split
from ...errors import UsageError, blamed_on, unknown
from ...support.files.members import Member
from ...support.files.names import part_of, some
from ...support.files.places import Place
from ..images.images import Mask
from . import text
from .columns import Habits, Parsed, Stored
from .limits import check_size
from .reading import Reading
from .sheets import Frame, Parquet, Sheet
from .table import Table
from .totals import refuse_totals

DOUBTFUL = (".txt", ".dat")  # taken for tables only where nothing else is one


@dataclass(frozen=True)
class Loaded:
    """The rows of all the sheets, end to end."""

    sheets: list[Sheet]
    table: Table
    parsed: dict[int, Parsed]  # the modelled columns, by their place in the first sheet
    carried: dict[str, str]  # the others' names, each with the reason
    passed_over: list[Member]
    places: list[list[int]]  # where each sheet has the columns of the first
    blank: Mask  # (row,): whether every cell is empty

    def splits(self) -> tuple[Split, ...]:
        """A row with nothing known can be neither learned from nor scored, and is left out."""
        rows, boundary = np.flatnonzero(self.table.observed.any(1)), len(self.sheets[0].cells)
        if len(self.sheets) == 1:
            return (Split(self.table[rows]),)
        return Split(self.table[rows[rows < boundary]]), Split(self.table[rows[rows >= boundary]])

    def notes(self) -> list[str]:
        """Sentences for the line that says what was read."""
        carried = [f"{name} ({reason})" for name, reason in self.carried.items()]
        words = [c.name for c in self.table.columns if "NA" in c.categories]
        return [
            "It has no header." * (self.sheets[0].headings is None),
            f"Carried along, not modelled: {some(carried, 12)}." * bool(carried),
            f"NA is a category in {some(words)}." * bool(words),
            f"Passed over: {some(list(map(str, self.passed_over)))}." * bool(self.passed_over),
        ]

    def rows(self) -> list[list[str]]:
        """For each column: its name, its kind, the share that is unknown, and its values."""
        found = []
        for one in self.parsed.values():
            span = f"{np.nanmin(one.values):g} to {np.nanmax(one.values):g}"
            held = some(list(one.column.categories), 6) or span
            found.append(
                [one.column.name, one.column.kind, f"{np.isnan(one.values).mean():.1%}", held]
            )
        return found + [[name, f"carried: {why}", "", ""] for name, why in self.carried.items()]


def load(source: Any, reading: Reading, others: Any = None) -> Loaded:
    """The table at a place or in a DataFrame, followed by any test part and any `others`."""
    home = source if isinstance(source, Place) else None
    test = Place.of(reading.test, "--test", home) if reading.test else None
    if home is None:
        sheets, passed_over = [Frame.of("the DataFrame", source)], []
        check_size(*source.shape)
    else:
        chosen = _parts(home, test)
        sheets = [_sheet(member, home.sheet) for member in chosen]
        passed_over = [
            one for one in home.every if one not in chosen + (test.chosen if test else [])
        ]
    for option, other in ("--test", test), ("--train", others):
        if isinstance(other, Place):
            if len(tables := _tables(other)) != 1:
                raise UsageError(f"{option} must be one table.")
            sheets.append(_sheet(tables[0], other.sheet))
        elif other is not None:
            sheets.append(Frame.of(f"the DataFrame of {option}", other))
    return _interpreted(sheets, reading, passed_over)


def _tables(place: Place) -> list[Member]:
    found = [member for member in place.chosen if member.is_table]
    return [member for member in found if member.suffix not in DOUBTFUL] or found


def _parts(home: Place, test: Place | None) -> list[Member]:
    """The one table, or those for training and for testing."""
    elsewhere = {one.where for one in test.chosen} if test and not test.sheet else set()
    found = [member for member in _tables(home) if member.where not in elsewhere]
    by_part = {part_of(member.file): member for member in found}
    if len(found) == 1:
        return found
    if len(by_part) == len(found) and None not in by_part and "train" in by_part:
        return [by_part["train"], *[by_part.get("test") or by_part["validation"]] * (not test)]
    raise UsageError(
        f"It is unclear which of {some(list(map(str, found))) or 'its files'} is the table. Name "
        "one, and any test part with --test, or call them train and test."
    )


def _sheet(member: Member, title: str | None) -> Sheet:
    with blamed_on(str(member)):
        if member.suffix in (".xlsx", ".xlsm"):
            from . import workbooks

            return workbooks.read(member, title)
        if member.suffix in (".parquet", ".pq"):
            from pyarrow.parquet import ParquetFile

            with member.open() as stream:
                file = ParquetFile(stream)
                check_size(file.metadata.num_rows, file.metadata.num_columns)
                # Integers with gaps would otherwise become floats, and long ones lose digits.
                frame = file.read().to_pandas(integer_object_nulls=True)
            return Parquet.of(str(member), frame)
        return text.read(member)


def _interpreted(sheets: Sequence[Sheet], reading: Reading, passed_over: list[Member]) -> Loaded:
    first, names = sheets[0], _names(sheets[0])
    places = [_aligned(sheet, first) for sheet in sheets]
    parts = [
        s.cells[own].set_axis(range(len(own)), axis=1)
        for s, own in zip(sheets, places, strict=True)
    ]
    check_size(sum(map(len, parts)), len(names))
    ignored, categories = (_places(given, names) for given in (reading.ignore, reading.category))
    habits, typed = Habits(), all(sheet.typed for sheet in sheets)
    stored = {}
    for at, name in enumerate(names):
        if at not in ignored:
            cells = pd.concat([part[at] for part in parts], ignore_index=True)
            category = at in categories | first.declared
            stored[at] = Stored(name, cells, reading.missing_value, category, typed)
            habits.note(stored[at])
    found = {at: stored[at].parsed(habits) if at in stored else "ignored" for at in first.cells}
    parsed = {at: one for at, one in found.items() if isinstance(one, Parsed)}
    carried = {names[at]: one for at, one in found.items() if isinstance(one, str)}
    if len(parsed) < 2:
        others = "".join(
            f" {name} is carried along: {why}." for name, why in [*carried.items()][:3]
        )
        raise UsageError(
            "It needs two columns of numbers or categories, separated by commas, semicolons, tabs "
            f"or bars, and has {len(parsed)}.{others}"
        )
    values = np.stack([one.values for one in parsed.values()], 1)
    table = Table(values, columns=[one.column for one in parsed.values()])
    ends = np.cumsum([len(part) for part in parts])
    for sheet, own in zip(sheets, np.split(values[:, ~table.categorical], ends[:-1]), strict=True):
        refuse_totals(sheet.name, own)
    blank = np.all([one.texts.eq("").to_numpy(bool)[one.codes] for one in stored.values()], 0)
    return Loaded(list(sheets), table, parsed, carried, passed_over, places, blank)


def _names(sheet: Sheet) -> list[str]:
    """A name of its own for each column."""
    given = sheet.headings or [""] * sheet.cells.shape[1]
    counts = Counter(given)
    return [
        name if name and counts[name] == 1 else f"{name or 'column'} {number}"
        for number, name in enumerate(given, 1)
    ]


def _aligned(other: Sheet, first: Sheet) -> list[int]:
    """Where another part has each of the first part's columns."""
    ours, theirs = _names(first), _names(other)
    if len(ours) == len(theirs) and not (first.headings and other.headings):
        return list(range(len(ours)))
    if differing := sorted(set(ours) ^ set(theirs)):
        raise UsageError(f"Only one of {first.name} and {other.name} has {some(differing)}.")
    return list(map(theirs.index, ours))


def _places(given: Sequence[str], names: list[str]) -> set[int]:
    """The columns with these names, or else with these numbers, counted from 1."""
    known = {str(at + 1): at for at in range(len(names))} | {n: at for at, n in enumerate(names)}
    for name in set(given) - known.keys():
        raise unknown("column", name, names)
    return {known[name] for name in given}
