"""From a path or a DataFrame to a `Table`: cells, then their schema, then the values."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...contract.splits import Split
from ...errors import UsageError
from ...support.files.members import Member
from ...support.files.names import some
from .cells import Cells, Flags, has_fractions, name_of
from .doubts import refuse
from .formats.sheets import Sheet
from .guessing import NO_VALUE
from .inference import infer
from .limits import check_size
from .lines import blank_rows
from .notation import ALWAYS, WORDS
from .parsing import parse
from .parts import Part, joined, read_parts
from .reading import Reading
from .schema import CATEGORICAL, NUMERIC, Field, Mark, Schema
from .stating import named, read_schema, with_short_forms
from .table import Table

MOST_NAMED = 12  # columns in a note


@dataclass(frozen=True)
class Loaded:
    """The rows of all the parts, end to end.

    Attributes:
        table: The columns that are modelled.
        schema: All that was stated or inferred. Giving it back changes nothing.
        cells: Every column as it is stored, the carried ones too.
        blank: (row,): True where every cell is empty.
        passed_over: The other files at the same place.
    """

    table: Table
    schema: Schema
    cells: Mapping[str, Cells]
    blank: Flags
    parts: list[Part]
    passed_over: list[Member]

    @property
    def carried(self) -> dict[str, Field]:
        return {name: one for name, one in self.schema.columns.items() if one.kind == "carried"}

    def gaps(self, name: str) -> Flags:
        """Return (row,): True where a column has a gap, be it modelled or carried."""
        return gaps_of(self.cells[name], self.schema.columns[name], self.schema.decimal or ".")

    def splits(self) -> tuple[Split, ...]:
        """Return a split for each part. A row with nothing known is of no use, and is left out."""
        rows, boundary = np.flatnonzero(self.table.observed.any(1)), len(self.parts[0].rows)
        if len(self.parts) == 1:
            return (Split(self.table[rows]),)
        return Split(self.table[rows[rows < boundary]]), Split(self.table[rows[rows >= boundary]])

    def notes(self) -> list[str]:
        """Return sentences for the line that says what was read."""
        header, fields = self.schema.header, self.schema.columns.items()
        lists = {
            "Skipped lines": list(map(str, self.schema.skip or ())),
            "Carried along, not modelled": [_with_reason(*pair) for pair in self.carried.items()],
            "NA is a category in": [name for name, one in fields if "NA" in (one.categories or ())],
            "Gaps are marked by": [
                f"{' or '.join(map(name_of, marks))} in {name}"
                for name, one in fields
                if (marks := _notable_gaps(one))
            ],
            "Passed over": list(map(str, self.passed_over)),
        }
        notes = ["It has no header."] if header == 0 else []
        notes += [f"Its header is line {header}."] if header and header > 1 else []
        return notes + [
            f"{what}: {some(items, MOST_NAMED)}." for what, items in lists.items() if items
        ]

    def rows(self) -> list[list[str]]:
        """Return for each column its name, its kind, the share that is unknown, and its values."""
        found, table = [], self.table
        for column, values, known in zip(
            table.columns, table.values.T, table.observed.T, strict=True
        ):
            held = (
                some(list(column.categories), 6)
                or f"{values[known].min():g} to {values[known].max():g}"
            )
            kind = "ordered" if column.ordered else column.kind
            found.append([column.name, kind, f"{1 - known.mean():.1%}", held])
        return found + [
            [name, f"carried: {field.reason or 'stated'}", "", ""]
            for name, field in self.carried.items()
        ]


def gaps_of(cells: Cells, field: Field, decimal: str) -> Flags:
    """Return (row,): True where a column has a gap, be it modelled or carried."""
    gaps = ~cells.known(field.gaps, decimal)
    if field.kind == "carried" and field.gaps is None:
        gaps |= cells.among(ALWAYS | WORDS)
    return gaps[cells.index]


def load(
    source: Any, reading: Reading, others: Any = None, fewest: int = 2, keeps_empty: bool = False
) -> Loaded:
    """Read the table at a place or in a DataFrame, followed by any test part and any `others`.

    It must have the `fewest` modelled columns. With `keeps_empty`, a column whose kind is stated
    is modelled even if it has no value, as may happen in a few new rows.
    """
    stated = read_schema(reading.schema)
    parts, passed_over = read_parts(source, reading.test, others, stated)
    check_size(sum(len(part.rows) for part in parts), len(parts[0].columns))
    columns = joined(parts)
    blank = blank_rows(list(columns.values()))
    for cells in columns.values():
        cells.discount(blank)
    declared = _declared(parts[0].sheet, columns, reading.missing_value)
    stated = with_short_forms(stated, Reading(), declared)  # its columns by name, for the advice
    is_typed = all(part.sheet.typed for part in parts)
    literal = columns if is_typed else named(reading.category, list(columns))
    schema, doubts = infer(columns, with_short_forms(stated, reading, declared), declared, literal)
    refuse([doubt for part in parts for doubt in part.doubts] + doubts, stated)
    for part in parts:
        schema = schema.amended((part.role,) if part.role else (), part.layout.said())
    kept = _stating_their_kind(stated) if keeps_empty else {}
    for name, field in kept.items():
        if schema.columns[name].reason == NO_VALUE:
            schema = schema.amended(("columns", name), field.said() | {"reason": None})
    _check_modelled(schema, fewest)
    table = parse(columns, schema)
    for column, known in zip(table.columns, table.observed.T, strict=True):
        if not (known.any() or column.name in kept):
            raise UsageError(f"No known cell of {column.name} meets its condition, only_if.")
    return Loaded(table, schema, columns, blank, parts, passed_over)


def _declared(
    sheet: Sheet, columns: Mapping[str, Cells], marks: tuple[Mark, ...]
) -> dict[str, Field]:
    """Return what the file says of each column, with the gaps that --missing-value adds to all."""
    fields = [sheet.declared.get(at, Field()) for at in range(len(columns))]
    first = next(iter(columns.values()))
    is_unnamed = sheet.headings and not sheet.headings[0]
    if is_unnamed and first.counts.max() == 1 and not has_fractions(first.numbers(".")):
        fields[0] = Field(kind="carried", reason="row names")
    pairs = zip(columns, fields, strict=True)
    return {name: field.but(gaps=(*(field.gaps or ()), *marks)) for name, field in pairs}


def _stating_their_kind(stated: Schema) -> dict[str, Field]:
    """Return the stated fields by which a column can be modelled without a look at its cells."""
    fields = {name: field.over(Field()) for name, field in stated.columns.items()}
    return {
        name: field
        for name, field in fields.items()
        if field.kind in NUMERIC or (field.kind in CATEGORICAL and field.categories)
    }


def _check_modelled(schema: Schema, fewest: int) -> None:
    carried = [_with_reason(n, one) for n, one in schema.columns.items() if one.kind == "carried"]
    if (count := len(schema.columns) - len(carried)) < fewest:
        others = (
            f" Carried along: {some(carried)}. A schema can give each a kind." if carried else ""
        )
        if fewest < 2:
            raise UsageError(f"It has no column of numbers or categories.{others}")
        others += " A series needs only one: give --time COLUMN." if count and carried else ""
        raise UsageError(
            "It needs two columns of numbers or categories, separated by commas, semicolons, tabs, "
            f"bars or spaces, and has {count}.{others}"
        )


def _with_reason(name: str, field: Field) -> str:
    return f"{name} ({field.reason})" if field.reason else name


def _notable_gaps(field: Field) -> list[Mark]:
    """Return the marks that could have been values: numbers, and words among categories."""
    gaps = field.gaps or ()
    return [m for m in gaps if not isinstance(m, str) or (field.categories and m.lower() in WORDS)]
