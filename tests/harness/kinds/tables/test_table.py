import copy

import numpy as np
import pytest

import harness
from harness import Column, Table

COLUMNS = [Column("x"), Column("n", "integer"), Column("c", "category", ["a", "b"])]
TABLE = Table([[0.5, 3, 1], [np.nan, 4, 0], [-0.0, 5, np.nan]], columns=COLUMNS)


def test_hidden_cells_are_zero_and_nothing_can_be_written():
    kept = copy.deepcopy(TABLE.keep(np.array([True, False, True])))
    assert kept.values.tolist() == [[0.5, 0, 1], [0, 0, 0], [0, 0, 0]]
    assert {kept.values.flags.writeable, kept[:1].observed.flags.writeable} == {False}


def test_a_dataframe_has_gaps_and_names():
    frame = TABLE.to_pandas()
    assert frame.isna().to_numpy().tolist() == (~TABLE.observed).tolist()
    assert frame["c"][:2].tolist() == ["b", "a"]


def test_a_gap_differs_from_zero_and_minus_zero_does_not():
    first, second, third = Table([[0.0, 1], [-0.0, 1], [np.nan, 1]]).identities()
    assert first == second != third


def test_scales_come_from_known_cells_and_a_constant_column_has_one():
    means, scales = Table([[1, 0.1], [3, 0.1], [np.nan, 0.1]]).moments()
    assert (means.tolist(), scales.tolist()) == (pytest.approx([2, 0.1]), [1, 1])


@pytest.mark.parametrize(
    ("row", "cause"),
    [([0, 1.5, 0], "1.5 in the column n"), ([0, 1, 2], "index in 0..1"), ([np.inf, 1, 0], "inf")],
)
def test_a_value_must_suit_its_column(row, cause):
    with pytest.raises(harness.UsageError, match=cause):
        Table([row], columns=COLUMNS)
    with pytest.raises(harness.AnswerError, match=cause):
        TABLE[:1].keep(np.False_).checked_draws([[row]], 1)


def test_only_a_model_or_task_that_names_tables_gets_one(frame):
    with pytest.raises(harness.UsageError, match=r"dlt cannot do .* not name Table"):
        harness.run("dlt", "dropout-25", dataset=frame, jobs=0)
    with pytest.raises(harness.UsageError, match=r"strokes: It does not name Table"):
        harness.run("mean", "strokes", dataset=frame, jobs=0)
    with pytest.raises(harness.UsageError, match="mar-25: It takes Table and Series, not Images"):
        harness.run("mean", "mar-25", jobs=0)
