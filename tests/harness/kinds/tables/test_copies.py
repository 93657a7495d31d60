import numpy as np
import pytest

import harness

RNG = np.random.default_rng(0)


def correlated_answers(rows, columns):
    return RNG.normal(size=(rows, 1)) + RNG.normal(size=(rows, columns)) / 2 > 0


def share_met_in_training(values):
    train, test = harness.Split(harness.Table(values)).hold_out()
    assert len(test) == pytest.approx(len(values) / 6, abs=3)
    return np.isin(test.examples.identities(), train.examples.identities()).mean()


@pytest.mark.parametrize(
    "rows",
    [RNG.normal(size=(100, 2)), RNG.normal(size=(500, 6)).round(1), RNG.random((300, 30)) < 0.5],
)
def test_copies_stay_on_one_side(rows):
    assert share_met_in_training(np.concatenate([rows, rows, rows[:20]])) == 0


@pytest.mark.parametrize(
    "rows",
    [
        correlated_answers(600, 4),
        correlated_answers(600, 25),
        np.eye(12)[RNG.integers(12, size=600)],
        RNG.integers(5, size=(600, 3)),
    ],
)
def test_rows_that_are_equal_by_chance_are_split_like_any_others(rows):
    _, pattern, counts = np.unique(rows, axis=0, return_inverse=True, return_counts=True)
    assert share_met_in_training(rows) == pytest.approx((counts[pattern] > 1).mean(), abs=0.15)


def test_ignoring_a_column_keeps_a_datasets_groups_and_categories(plugin):
    file = plugin("""
        class Visits(harness.Dataset):
            def load(self, ctx):
                patient = np.arange(120) // 4
                values = np.stack([patient + 0.5, patient % 2, ctx.rng.random(120)], 1)
                sex = harness.Column("sex", "category", ("2", "1", "9"))
                columns = [harness.Column("height"), sex, harness.Column("noise")]
                return harness.Split(harness.Table(values, None, columns), groups=patient)

        @harness.hookimpl
        def harness_datasets():
            return {"visits": Visits}
        """)
    asked = {"dataset": "visits", "plugins": file, "split": "holdout", "ignore": "noise"}
    (record,) = harness.run("mean", "dropout-25", keep_answers=True, jobs=0, **asked)
    answers = harness.read_answers(record)
    assert [column.categories for column in answers.columns] == [(), ("2", "1", "9")]
    assert np.unique_counts(answers.truth[:, 0]).counts.tolist() == [4] * 5
