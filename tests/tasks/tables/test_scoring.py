"""The scores of tables against scoringrules, scikit-learn and plain loops."""

import itertools

import numpy as np
import pytest
import scoringrules
from sklearn.metrics import accuracy_score, root_mean_squared_error

import harness
from harness_tasks.tables.scoring import Completions


def embedded(values, hidden, columns, scales):
    """One row's hidden cells as a point: each category lies 1 from the others of its column."""
    parts = [
        np.eye(len(column.categories))[int(value)] / 2**0.5
        if column.categories
        else [value / scale]
        for value, column, scale in itertools.compress(
            zip(values, columns, scales, strict=True), hidden
        )
    ]
    return np.concatenate(parts) / hidden.sum() ** 0.5


@pytest.fixture
def run(frame):
    (record,) = harness.run("gaussian", "dropout-50", dataset=frame, keep_answers=True, jobs=0)
    seen = []

    class Spy(harness.Model):
        handles = (harness.Table,)

        def fit(self, train, ctx):
            seen.append(train.to_pandas().drop(columns="kind").std(ddof=0).tolist())

        predict = staticmethod(lambda table, ctx: table.values)

    harness.fit(Spy, "dropout-50", dataset=frame)
    return record, harness.read_answers(record), np.insert(seen[0], 2, 1)


def test_energy_and_spread_are_those_of_the_embedded_rows(run):
    record, answers, scales = run
    variance = error = 0
    for row in np.flatnonzero(answers.hidden.any(1)):
        truth, *draws = (
            embedded(values, answers.hidden[row], answers.columns, scales)
            for values in (answers.truth[row], *answers.draws[:, row])
        )
        draws = np.array(draws)
        # The energy score of all eight, less the pairs within either call.
        pairs = np.linalg.norm(draws[:, None] - draws, axis=-1)
        expected = (
            scoringrules.es_ensemble(truth, draws) + (pairs.mean() - pairs[:4, 4:].mean()) / 2
        )
        assert answers.scores["energy"][row] == pytest.approx(expected)
        variance += np.square(pairs[:4, 4:]).mean() / 2 * answers.hidden[row].sum()
        error += (
            (draws[:4].mean(0) - truth) @ (draws[4:].mean(0) - truth) * answers.hidden[row].sum()
        )
    assert record.metrics["spread"].value == pytest.approx(variance / error)
    assert record.rank_by == "energy"


def test_rmse_and_accuracy_are_pooled_over_their_cells(run):
    record, answers, scales = run
    numbers, kinds = answers.hidden & [True, True, False, True], answers.hidden[:, 2]
    pair = answers.truth / scales, answers.prediction / scales
    assert record.metrics["rmse"].value == pytest.approx(
        root_mean_squared_error(*(one[numbers] for one in pair))
    )
    assert record.metrics["accuracy"].value == accuracy_score(*(one[kinds, 2] for one in pair))


def test_crps_is_that_of_the_distribution_drawn_from(ctx):
    class Normal(harness.Model):
        def sample(self, table, draws, ctx):
            return ctx.rng.normal(1, 3, (draws, *table.values.shape))

    truth = harness.Table(np.full((20_000, 2), 2.0))
    found = Completions.ask(harness.Examinee(Normal()), truth, truth.keep(np.False_), np.full(2, 3))
    terms = found.terms()
    assert terms["crps"].mean() == pytest.approx(scoringrules.crps_normal(2, 1, 3) / 3, rel=0.02)
    assert terms["mse_mean"].mean() == pytest.approx(1 / 9, abs=0.01)


@pytest.mark.parametrize("task", ["dropout-25", "mar-25", "own-holes"])
def test_a_hidden_cell_set_to_1e9_changes_nothing_that_a_model_gets(frame, task):
    def given(data):
        calls = []

        class Spy(harness.Model):
            handles = (harness.Table,)

            def fit(self, train, ctx):
                calls.extend([train, ctx.corruption(train, ctx.rng)])

            def predict(self, table, ctx):
                calls.append(table)
                return table.values

        harness.run(Spy, task, dataset=data)
        return calls

    before = given(frame)
    train, test = harness.Split(harness.Table(np.arange(120.0)[:, None])).hold_out()
    changed = frame.copy()
    for part, shown in (train, before[0]), (test, before[2]):
        rows = part.examples.values[:, 0].astype(int)
        for at in 0, 1, 3:
            hidden = rows[~shown.observed[:, at] & frame.iloc[rows, at].notna()]
            changed.iloc[hidden, at] = (
                1e9 + hidden
            )  # equal rows would be kept on one side of the split
    assert (changed.drop(columns="kind") >= 1e9).sum(axis=None) > 15
    assert harness.digest(given(changed)) == harness.digest(before)
