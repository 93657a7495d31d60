"""From cells to a `Table`, by a whole schema and nothing else."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ...errors import UsageError
from .cells import TEXT, Cells, Flags, name_of
from .column import Column
from .notation import CODE, numbers
from .rules import rules_of
from .scales import Floats
from .schema import Field, Schema
from .table import Table


def parse(columns: Mapping[str, Cells], schema: Schema) -> Table:
    """Return the modelled columns. A cell that does not apply is hidden, like a gap."""
    fields = {name: field for name, field in schema.columns.items() if field.kind != "carried"}
    values = {
        name: checked_values(name, columns[name], field, schema.decimal or ".")
        for name, field in fields.items()
    }
    described = [_column(name, field) for name, field in fields.items()]
    return Table(where_they_apply(values, schema.columns), columns=described)


def where_they_apply(columns: Mapping[str, Floats], fields: Mapping[str, Field]) -> Floats:
    """Return the columns as (row, column), with NaN where a cell's condition is false."""
    values = dict(columns)
    for rule in rules_of(fields):
        if rule.condition and rule.name in values:
            values[rule.name] = np.where(rule.condition(values) == 0, np.nan, values[rule.name])
    return np.stack(list(values.values()), 1)


def values_of(cells: Cells, field: Field, decimal: str) -> Floats:
    """Return each distinct value as a number or a category's index. NaN if it is neither."""
    known = cells.known(field.gaps, decimal)
    values = np.full(len(known), np.nan)
    if field.categories:
        values[known] = _indices(cells, known, field.categories, decimal)
    else:
        values[known] = cells.numbers(decimal)[known]
    return np.where(np.isfinite(values), values, np.nan)


def misfits(cells: Cells, field: Field, decimal: str) -> Flags:
    """Return which distinct values are no gaps, and yet nothing that the field allows."""
    return cells.known(field.gaps, decimal) & np.isnan(values_of(cells, field, decimal))


def checked_values(name: str, cells: Cells, field: Field, decimal: str) -> Floats:
    """Return (row,) numbers or indices, with NaN in the gaps. Refuse any other cell."""
    if wrong := cells.names(misfits(cells, field, decimal)):
        expected = "one of its categories" if field.categories else "a number"
        raise UsageError(f"The column {name} has {wrong[0]!r}, which is not {expected}.")
    return values_of(cells, field, decimal)[cells.index]


def _indices(cells: Cells, known: Flags, categories: Sequence[str], decimal: str) -> list[float]:
    """Find a category by its name, or else by its number, since 1.0 is the category 1."""
    names, by_name = cells.names(known), {name: at for at, name in enumerate(categories)}
    if by_name.keys() >= set(names):
        return [by_name[name] for name in names]
    as_numbers = numbers(pd.Series(categories, dtype=TEXT), ".").tolist()
    by_number = {number: at for at, number in enumerate(as_numbers)}
    pairs = zip(names, cells.numbers(decimal)[known].tolist(), strict=True)
    return [by_name.get(name, by_number.get(number, np.nan)) for name, number in pairs]


def _column(name: str, field: Field) -> Column:
    if field.categories:
        return Column(name, "category", field.categories, field.kind == "ordered")
    return Column(name, "integer" if field.kind == "integer" else "number")


def categories_of(cells: Cells, field: Field, decimal: str) -> tuple[str, ...]:
    """Return the categories that a field lists, less its gaps, or else those of the cells."""
    if field.categories:
        listed = Cells(pd.Series(field.categories, dtype=TEXT))
        marked = set(cells.names(cells.marked(field.gaps or (), decimal)))
        return tuple(n for n in listed.names(listed.known(field.gaps, ".")) if n not in marked)
    known = cells.known(field.gaps, decimal)
    values = cells.numbers(decimal)[known]
    if np.isnan(values).any() or cells.matching(CODE)[known].any() or (abs(values) >= 2**53).any():
        return tuple(sorted(set(cells.names(known))))
    names = map(name_of, np.unique(values))
    return tuple(names if field.kind == "ordered" else sorted(names))
