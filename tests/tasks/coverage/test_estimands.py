"""The estimands against pandas and statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import harness
from harness_tasks.coverage.estimands import Estimands


def estimands_of(frame, size=400):
    table = harness.read_table(frame)
    return table, Estimands(table, size, np.random.default_rng(0))


def test_shares_and_pairs_are_those_that_a_sample_can_estimate():
    frame = pd.DataFrame(
        {
            "a": np.repeat(["p", "q", "r", "rare"], [500, 300, 190, 10]),
            "b": np.tile(["yes", "yes", "yes", "no"], 250),
        }
    )
    _, found = estimands_of(frame)
    pairs = [np.mean((frame.a == a) & (frame.b == "yes")) for a in "pqr"]
    assert found.truth[found.sorts == "shares"] == pytest.approx([0.5, 0.3, 0.19, 0.75])
    assert found.truth[found.sorts == "pairs"] == pytest.approx(pairs)
    assert found.errors[0] == pytest.approx((0.5 * 0.5 / 400) ** 0.5, rel=1e-3)
    assert set(found.sorts) == {"shares", "pairs", "slopes"}


def test_means_and_slopes_use_the_rows_that_are_complete_in_their_columns(ctx):
    x = ctx.rng.uniform(size=500)
    table, found = estimands_of(pd.DataFrame({"x": x, "y": x + x * ctx.rng.uniform(size=500) * 2}))
    sample = table[:80].keep(ctx.rng.random((80, 2)) > 0.2)
    frame = (sample.to_pandas() - table.scales.centres) / table.scales.deviations
    assert frame.abs().max(axis=None) < 3  # where the scale is linear
    estimates, variances, freedom = found.estimate(sample)
    fit = sm.OLS(frame.y, sm.add_constant(frame.x), missing="drop").fit(cov_type="HC3")
    assert list(found.sorts) == ["means", "means", "slopes", "slopes"]
    assert estimates[[0, 1, 3]] == pytest.approx([*frame.mean(), fit.params.x])
    assert variances[[0, 1, 3]] == pytest.approx([*frame.sem() ** 2, fit.bse.x**2])
    assert freedom[[0, 1, 3]] == pytest.approx([*frame.count() - 1, fit.df_resid])


def test_no_regression_is_collinear_and_no_column_is_constant(ctx):
    frame = pd.DataFrame(ctx.rng.normal(size=(500, 3)), columns=["a", "b", "c"])
    _, found = estimands_of(frame.assign(total=frame.a + frame.b, copy=2 * frame.c, same=1.5))
    assert not found.columns[:, 5].any()
    assert not (found.columns[:, [0, 1, 3]].all(1) | found.columns[:, [2, 4]].all(1)).any()
    assert found.errors.min() > 0.01
