import numpy as np

import harness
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
