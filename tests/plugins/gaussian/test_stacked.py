import pickle

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor

import harness
from harness_plugins.gaussian.forest import Forest
from harness_plugins.gaussian.stacked import Stacked


def test_it_learns_a_curve_and_a_band_that_a_gaussian_cannot(ctx):
    x = ctx.rng.uniform(-1, 1, 600)
    columns = [harness.Column("x"), harness.Column("y"), harness.Column("z", "category", "ab")]
    table = harness.Table(np.c_[x, x**2, abs(x) < 0.5], columns=columns)
    model, test = Stacked(), table[500:]
    model.fit(table[:500].keep(ctx.rng.random((500, 3)) > 0.3), ctx)
    guess = model.predict(test.keep(np.array([True, False, False])), ctx)
    assert (guess[:, 1] - test.values[:, 1]).std() < 0.5 * test.values[:, 1].std()
    assert (guess[:, 2] == test.values[:, 2]).mean() > 0.95


def test_a_total_stays_the_sum_of_its_parts(ctx):
    parts = ctx.rng.normal(size=(400, 3))
    table, model = harness.Table(np.c_[parts, parts.sum(1)]), Stacked()
    model.fit(table[:300], ctx)
    guess = model.predict(table[300:].keep(np.arange(4) < 3), ctx)
    assert np.median(abs(guess[:, 3] - parts[300:].sum(1))) < 0.01


@pytest.mark.parametrize("outputs", [1, 3])
def test_a_forest_predicts_as_scikit_learns_in_a_fraction_of_its_space(ctx, outputs):
    inputs = ctx.rng.normal(size=(600, 4)).astype(np.float32)
    targets = np.squeeze(inputs[:, :outputs] ** 2)
    inputs[ctx.rng.random(inputs.shape) < [0.3, 0.3, 0.3, 0]] = np.nan
    inputs[-20:, 3] = np.nan  # where the trees have seen no gap
    theirs = ExtraTreesRegressor(5, random_state=0).fit(inputs[:400], targets[:400])
    ours = Forest.of(theirs)
    np.testing.assert_allclose(np.squeeze(ours.predict(inputs)), theirs.predict(inputs), 1e-3, 1e-6)
    assert len(pickle.dumps(ours)) < len(pickle.dumps(theirs)) / 5
