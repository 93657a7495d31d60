import numpy as np
import pytest
from sklearn.datasets.tests.test_openml import _monkey_patch_webbased_functions as serve_fixture

import harness
from harness.running.datasets import Source
from harness.running.registry import Registry


@pytest.mark.parametrize(
    ("name", "rows", "columns", "gaps"),
    [
        ("breast-cancer", 569, 30, 0),
        ("concrete", 1030, 9, 0),
        ("credit", 4454, 14, 455),
        ("diamonds", 53_940, 10, 0),
        ("penguins", 344, 8, 19),
        ("wine", 178, 14, 0),
    ],
)
def test_a_named_table_is_whole(name, rows, columns, gaps):
    observed = Source(name).load(Registry()).whole.examples.observed
    assert (*observed.shape, (~observed).sum()) == (rows, columns, gaps)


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
