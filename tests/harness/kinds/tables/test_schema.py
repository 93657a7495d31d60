"""What a schema states about a column holds in the table and in its fillings."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import harness


@pytest.fixture
def people():
    rng = np.random.default_rng(0)
    height, smokes = rng.normal(170, 9, 150).round(1), rng.random(150) < 0.5
    weight = (height - 100 + rng.normal(0, 6, 150)).round(1)
    columns = {
        "height": height,
        "body weight": weight,
        "bmi": (weight / (height / 100) ** 2).round(2),
        "smoker": np.where(smokes, "yes", "no"),
        "cigarettes": np.where(smokes, rng.integers(1, 40, 150), np.nan),
        "stage": rng.choice(["low", "mid", "high"], 150),
    }
    return pd.DataFrame(columns).mask(rng.random((150, 6)) < 0.2)


def fillings(frame, **columns):
    made = harness.fill(frame, "gaussian", schema={"columns": columns}, draws=2, jobs=0)
    return made["completed"], made["draw-1"], made["draw-2"]


def test_gaps_are_for_one_column_alone():
    frame = pd.DataFrame({"age": [9, 8, 7, 9], "answer": [1, 9, 2, 1], "other": [9, 1, 2, 3]})
    table = harness.read_table(frame, schema={"columns": {"answer": {"gaps": [9]}}})
    assert (~table.observed).sum(0).tolist() == [0, 1, 0]
    table = harness.read_table(frame, missing_value=9, schema={"columns": {"age": {"gaps": []}}})
    assert (~table.observed).sum(0).tolist() == [0, 1, 1]


def test_a_mark_for_all_columns_does_not_turn_every_no_into_a_yes(people):
    people["ill"] = np.arange(150) % 2
    assert harness.fill(people, "mean", missing_value=0, jobs=0)["draw-1"]["ill"].sum() == 75


def test_no_filling_is_the_mark_of_a_gap(people):
    people["cigarettes"] = people["cigarettes"].fillna(20)
    for filled in fillings(people, cigarettes={"gaps": [20]}):
        assert not filled["cigarettes"].eq(20).any()


def test_order_is_kept_whether_stated_or_declared(people):
    order = ("low", "mid", "high")
    stated = {"columns": {"stage": {"kind": "ordered", "categories": order}}}
    declared = people.astype({"stage": pd.CategoricalDtype(order, ordered=True)})
    declared.to_parquet("t.parquet")
    for source, schema in (people, stated), (declared, None), ("t.parquet", None):
        table = harness.read_table(source, schema=schema)
        assert table.columns[5] == harness.Column("stage", "category", order, ordered=True)
        assert table.to_pandas()["stage"].astype(object).equals(people["stage"].astype(object))


def test_a_kind_overrules_a_guess(people):
    people["id"] = np.arange(150)
    table = harness.read_table(people, schema={"columns": {"id": {"kind": "integer"}}})
    assert table.columns[-1] == harness.Column("id", "integer")


def test_bounds_replace_the_known_range(people):
    holes = people["height"].isna()
    for filled in fillings(people, height={"bounds": [169.95, 171.25]}):
        assert (filled["height"][holes].min(), filled["height"][holes].max()) == (170, 171.2)
        assert filled["height"][~holes].equals(people["height"][~holes])


@pytest.mark.parametrize("all_unknown", [False, True])
def test_a_formula_is_computed_after_each_filling(people, all_unknown):
    people["bmi"] = np.nan if all_unknown else people["bmi"]
    holes = people["bmi"].isna()
    for filled in fillings(people, bmi={"formula": "`body weight` / (height / 100) ** 2"}):
        expected = filled["body weight"] / (filled["height"] / 100) ** 2
        assert np.allclose(filled["bmi"][holes], expected[holes], 1e-12)
        assert filled["bmi"][~holes].equals(people["bmi"][~holes])


def test_a_cell_is_filled_where_it_applies_and_nowhere_else(people):
    for filled in fillings(people, cigarettes={"only_if": "smoker == 'yes'"}):
        assert filled["cigarettes"].notna().equals(filled["smoker"] == "yes")


def test_a_cell_that_does_not_apply_has_no_uncertainty(people):
    schema = {"columns": {"cigarettes": {"only_if": "smoker == 'yes'"}}}
    errors = harness.fill(people, "mean", schema=schema, jobs=0)["uncertainty"]["cigarettes"]
    assert errors.isna().equals(people["smoker"] == "no")


@pytest.mark.parametrize(
    ("condition", "excludes"),
    [
        ("stage >= 'mid'", "stage == 'low'"),
        ("160 < height <= 180", "height <= 160 or height > 180"),
        ("smoker == 'yes' and height > 170", "smoker == 'no' or height <= 170"),
        ("not smoker != 'no' or height - 1 > 169", "smoker == 'yes' and height <= 170"),
    ],
)
def test_a_cell_that_surely_does_not_apply_is_hidden(people, condition, excludes):
    stage = {"kind": "ordered", "categories": ["low", "mid", "high"]}
    schema = {"columns": {"bmi": {"only_if": condition}, "stage": stage}}
    table = harness.read_table(people, schema=schema)
    assert np.array_equal(table.observed[:, 2], people["bmi"].notna() & ~people.eval(excludes))


@pytest.mark.parametrize(
    ("said", "cause"),
    [
        ({"kind": "numbr"}, "Did you mean number"),
        ({"gap": [1]}, "Did you mean gaps"),
        ({"gaps": 1}, "Expected `array"),
        ({"bounds": [2, 1]}, "the least value and then the greatest"),
        ({"kind": "category", "bounds": [1, 2]}, "only numbers can have bounds"),
        ({"categories": [1, "1"]}, "each of the categories once"),
        ({"formula": "heigt * 2"}, "Did you mean height"),
        ({"formula": "body weight"}, "backticks"),
        ({"formula": "bmi + 1"}, "bmi needs bmi"),
        ({"formula": "abs(height)"}, "It may have names, numbers"),
        ({"formula": "height.real"}, "It may have names, numbers"),
        ({"formula": "smoker * 2"}, "must compare smoker with one of its categories"),
        ({"only_if": "smoker == 'Yes'"}, "Did you mean yes"),
        ({"only_if": "stage > 'low'"}, 'needs kind = "ordered"'),
        ({"only_if": "height > 1000 and 1 == 0"}, "No known cell of bmi meets"),
    ],
)
def test_a_mistake_in_a_schema_is_named(people, said, cause):
    with pytest.raises(harness.UsageError, match=cause):
        harness.read_table(people, schema={"columns": {"bmi": said}})


def test_a_schema_file_that_is_no_toml_is_named(people):
    Path("s.toml").write_text("[columns.age\n")
    with pytest.raises(harness.UsageError, match=r"s\.toml cannot be read: .* line 1"):
        harness.read_table(people, schema=Path("s.toml"))


def test_skipped_lines_are_copied(frame):
    header, *lines = frame.to_csv(index=False).splitlines(keepends=True)
    Path("t.csv").write_text("".join(["Title\n", header, "cm,,,\n", *lines, "The end\n"]))
    harness.fill("t.csv", "mean", "out", schema={"header": 2, "skip": [3, 124]}, jobs=0)
    filled = Path("out/completed/t.csv").read_text().splitlines(keepends=True)
    assert filled[:3] + filled[-1:] == ["Title\n", header, "cm,,,\n", "The end\n"]
    assert pd.read_csv("out/completed/t.csv", skiprows=[0, 2, 123]).notna().all(axis=None)
