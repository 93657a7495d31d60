import re
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets.tests.test_openml import _monkey_patch_webbased_functions as serve_fixture

import harness
from harness.running.datasets import Source
from harness.running.registry import Registry
from harness_plugins import tables

MANUAL = (Path(__file__).parents[2] / "docs/datasets.md").read_text("utf-8")
ROW = r"(?m)^\| `([\w-]+)` \|[^|]+\|[^|]*\| ([\d,]+) \| (\d+) \+ (\d+) \| (\d*) ?\| ([\d.]*)%? ?\|$"
LISTED = {name: rest for name, *rest in re.findall(ROW, MANUAL.partition("## Series")[0])}


def table_named(name):
    return Source(name).load(Registry()).whole.examples


def test_the_manual_lists_every_table_that_works_offline():
    assert LISTED.keys() == tables.harness_datasets().keys() - {"openml:{id}"}
    assert len(LISTED) >= 16


@pytest.mark.parametrize("name", LISTED)
def test_a_named_table_is_as_the_manual_says(name):
    table = table_named(name)
    categories = sum(column.kind == "category" for column in table.columns)
    ordered = sum(column.ordered for column in table.columns)
    found = [len(table), len(table.columns) - categories, categories, ordered]
    found.append(round(100 * (~table.observed).mean(), 1))
    assert found == [float(cell.replace(",", "") or 0) for cell in LISTED[name]]


def test_ordered_columns_run_from_lowest_to_highest():
    orders = {column.name: column.categories for column in table_named("gss").columns}
    assert orders["rincome"][::11] == ("Lt $1000", "$25000 or more")
    assert orders["partyid"][::3] == ("Strong republican", "Independent", "Strong democrat")
    assert "None" in orders["relig"], "It is an answer, and no gap."


def openml(number, monkeypatch, **reading):
    """The answers for a table that scikit-learn ships, as it would come from the server."""
    serve_fixture(monkeypatch, number, gzip_response=True)
    asked = {"dataset": f"openml:{number}", "keep_answers": True, "jobs": 0} | reading
    (record,) = harness.run("mean", "dropout-25", **asked)
    assert record.private
    return harness.read_answers(record)


@pytest.mark.filterwarnings("ignore:Version 1 of dataset")
def test_openml_keeps_categories_that_are_digits_or_truth_values(monkeypatch):
    columns = {column.name: column for column in openml(62, monkeypatch).columns}
    assert set(columns["hair"].categories) == {"false", "true"}


def test_openml_takes_a_target_with_gaps_and_ignores_columns_before_it_reads_them(monkeypatch):
    from sklearn.datasets import _openml

    def with_age_as_the_target(*arguments, real=_openml._get_data_features):
        return [one | {"is_target": str(one["name"] == "age").lower()} for one in real(*arguments)]

    monkeypatch.setattr(_openml, "_get_data_features", with_age_as_the_target)
    ignored = ["name", "ticket", "cabin", "boat", "body", "home.dest"]
    answers = openml(40945, monkeypatch, ignore=ignored)
    names = [column.name for column in answers.columns]
    assert names == ["pclass", "survived", "sex", "age", "sibsp", "parch", "fare", "embarked"]
    assert answers.columns[1].categories == ("0", "1")
    assert not np.all((answers.observed | answers.hidden)[:, 3])
