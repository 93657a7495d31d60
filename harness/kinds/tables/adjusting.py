"""Applies the options for reading to a table that is ready, such as a plugin's dataset."""

from ...errors import UsageError
from .cells import Cells
from .column import Column
from .limits import MOST_CATEGORIES
from .parsing import categories_of, parse
from .reading import Reading
from .schema import CATEGORICAL, Field, Schema
from .stating import read_schema, with_short_forms
from .table import Table


def adjusted(table: Table, reading: Reading) -> Table:
    """Return the same rows with the columns that the options state. Nothing is guessed."""
    if not (reading.schema or reading.ignore or reading.category or reading.missing_value):
        return table
    declared = {one.name: _declared(one).but(gaps=reading.missing_value) for one in table.columns}
    if len(declared) < len(table.columns):
        raise UsageError("Its columns need names of their own before any can be changed.")
    stated = with_short_forms(read_schema(reading.schema), reading, declared)
    if stated.skip:
        raise UsageError("This dataset is no file, so it has no lines to skip.")
    columns = {name: Cells(stored) for name, stored in table.to_pandas().items()}
    fields = {
        name: _with_categories(name, columns[name], stated.columns.get(name, Field()).over(own))
        for name, own in declared.items()
    }
    if sum(field.kind != "carried" for field in fields.values()) < 2:
        raise UsageError("It needs two columns that are modelled.")
    return parse(columns, Schema(columns=fields))


def _with_categories(name: str, cells: Cells, field: Field) -> Field:
    if field.kind not in CATEGORICAL:
        return field
    categories = categories_of(cells, field, ".")
    if not categories or (len(categories) > MOST_CATEGORIES and not field.categories):
        raise UsageError(
            f"The column {name} has {len(categories):,} categories, and needs from 1 to "
            f"{MOST_CATEGORIES}."
        )
    return field.but(categories=categories)


def _declared(column: Column) -> Field:
    kind = "ordered" if column.ordered else column.kind
    return Field(kind=kind, categories=column.categories or None)
