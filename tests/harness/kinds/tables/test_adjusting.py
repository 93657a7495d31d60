"""A ready table takes the options for reading, and nothing about it is guessed again."""

import numpy as np
import pytest

import harness
from harness.kinds.tables.adjusting import adjusted
from harness.kinds.tables.reading import Reading

COLUMNS = (
    harness.Column("id", "integer"),
    harness.Column("size", "category", ("small", "NA", "large", "unused"), ordered=True),
    harness.Column("dose"),
    harness.Column("empty"),
)
NAN = np.nan
TABLE = harness.Table(
    [[1, 0, 10, NAN], [2, 1, -99, NAN], [NAN] * 4, [3, 2, 2, NAN], [4, 2, -99, NAN]], None, COLUMNS
)


def test_ignoring_a_column_leaves_the_others_and_every_row():
    table = adjusted(TABLE, Reading(ignore=("1",)))
    assert table.columns == COLUMNS[1:]
    assert np.array_equal(table.values, TABLE.values[:, 1:])
    assert np.array_equal(table.observed, TABLE.observed[:, 1:])


def test_category_keeps_declared_ones_and_makes_new_ones():
    table = adjusted(TABLE, Reading(category=("id", "size")))
    assert table.columns[:2] == (harness.Column("id", "category", tuple("1234")), COLUMNS[1])


def test_a_schema_states_gaps_order_and_conditions():
    columns = {"dose": {"kind": "ordered", "gaps": [-99]}, "id": {"only_if": "size < 'large'"}}
    table = adjusted(TABLE, Reading(schema={"columns": columns}))
    assert table.columns[2] == harness.Column("dose", "category", ("2", "10"), ordered=True)
    assert table.observed[:, 2].tolist() == [True, False, False, True, False]
    assert table.observed[:, 0].tolist() == [True, True, False, False, False]


def test_an_unknown_column_is_named():
    with pytest.raises(harness.UsageError, match="Did you mean dose"):
        adjusted(TABLE, Reading(ignore=("doze",)))
