"""The scores of tables against scoringrules, scikit-learn and plain loops."""

import itertools

import numpy as np
import pandas as pd
import pytest
import scoringrules
from sklearn.metrics import accuracy_score, mean_absolute_error, root_mean_squared_error

import harness
from harness_tasks.tables.chunks import TableChunk


def embedded(values, hidden, table):
    """One row's hidden cells as a point: each category lies 1 from the others of its column."""
    cells = zip(values, table.scales.measured(values), table.columns, strict=True)
    parts = [
        np.eye(len(column.categories))[int(value)] / 2**0.5 if column.categories else [measured]
        for value, measured, column in itertools.compress(cells, hidden)
    ]
    return np.concatenate(parts) / hidden.sum() ** 0.5


@pytest.fixture
def run(frame):
    frame.loc[5, "noise"] = 40
    (record,) = harness.run("gaussian", "dropout-50", dataset=frame, keep_answers=True, jobs=0)
    return record, harness.read_answers(record), harness.read_table(frame)


def test_energy_and_spread_are_those_of_the_embedded_rows(run):
    record, answers, table = run
    variance = error = 0
    for row in np.flatnonzero(answers.hidden.any(1)):
        truth, *draws = (
            embedded(values, answers.hidden[row], table)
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


def test_a_row_counts_once_however_many_masks_hide_its_cells(run):
    record, answers, table = run
    by_row = pd.Series(answers.scores["energy"]).groupby(answers.examples).mean().dropna()
    assert len(answers.examples) == 5 * len(table)
    assert record.metrics["energy"].value == pytest.approx(by_row.mean())
    assert record.metrics["energy"].margin == pytest.approx(1.98 * by_row.sem(), rel=1e-3)


def test_rmse_mae_and_accuracy_are_pooled_over_their_cells_in_plain_deviations(run):
    record, answers, table = run
    scales = np.nanstd(np.where(table.observed, table.values, np.nan), 0)
    scales[2] = 1
    numbers, kinds = answers.hidden & [True, True, False, True], answers.hidden[:, 2]
    pair = answers.truth / scales, answers.prediction / scales
    assert record.metrics["rmse"].value == pytest.approx(
        root_mean_squared_error(*(one[numbers] for one in pair))
    )
    expected = mean_absolute_error(*(one[numbers] for one in pair))
    assert record.metrics["mae"].value == pytest.approx(expected)
    assert record.metrics["accuracy"].value == accuracy_score(*(one[kinds, 2] for one in pair))


def test_crps_is_that_of_the_distribution_drawn_from(ctx):
    class Normal(harness.Model):
        def sample(self, table, draws, ctx):
            return ctx.rng.normal(1, 3, (draws, *table.values.shape))

    truth = harness.Table(np.full((20_000, 2), 2.0))
    shown, dataset = truth.keep(np.False_), harness.Table(np.tile([[-3.0], [3]], (50, 2)))
    answers = harness.Examinee(Normal()).complete(shown, 8, 2)
    terms = TableChunk(truth, shown, answers, dataset, np.full(2, 3)).terms()
    assert terms["crps"].mean() == pytest.approx(scoringrules.crps_normal(2, 1, 3) / 3, rel=0.02)
    assert terms["mse_mean"].mean() == pytest.approx(1 / 9, abs=0.01)
    assert terms["squares"].mean() / 2 == pytest.approx(1 / 9, abs=0.01)
