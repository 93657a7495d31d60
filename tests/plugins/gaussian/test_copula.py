"""`gaussian` on tables, against distributions whose conditionals are known."""

import numpy as np
import pytest
from scipy.stats import lognorm

import harness
from harness_plugins.gaussian.tables import TableGaussian

FIRST = np.array([True, False])


def fitted(values, ctx):
    model = TableGaussian()
    model.fit(harness.Table(values, ctx.rng.random(values.shape) > 0.1), ctx)
    return model


def correlated(rows, ctx):
    return ctx.rng.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], rows)


def test_a_skewed_column_gets_its_conditional_mean_and_quantiles(ctx):
    model = fitted(np.exp(correlated(20_000, ctx)), ctx)
    given = np.array([-1.5, 0, 1.5])
    asked = harness.Table(np.exp(given)[:, None].repeat(2, 1), FIRST)
    truth, levels = lognorm(0.6, scale=np.exp(0.8 * given)), np.array([0.05, 0.5, 0.95])
    assert model.predict(asked, ctx)[:, 1] == pytest.approx(truth.mean(), rel=0.04)
    draws = model.sample(asked, 10_000, ctx)[..., 1]
    assert np.quantile(draws, levels, 0) == pytest.approx(truth.ppf(levels[:, None]), rel=0.05)


def test_normal_columns_get_the_line_of_least_squares(ctx):
    values, model = correlated(100, ctx), TableGaussian()
    model.fit(harness.Table(values), ctx)
    asked = harness.Table(np.linspace(-1, 1, 9)[:, None].repeat(2, 1), FIRST)
    line = np.polyval(np.polyfit(*values.T, 1), asked.values[:, 0])
    assert model.predict(asked, ctx)[:, 1] == pytest.approx(line, abs=0.02)


def test_a_total_of_skewed_parts_stays_their_sum_beside_other_skewed_columns(ctx):
    parts = ctx.rng.exponential(size=(1000, 2))
    values = np.column_stack([parts.sum(1), parts, np.exp(correlated(1000, ctx))])
    model = fitted(values, ctx)
    found = model.predict(harness.Table(values, np.arange(5) > 0), ctx)
    assert abs(found - values)[:, 0].mean() < 0.03
    draws = model.sample(harness.Table(values, np.False_), 1, ctx)[0]
    assert np.median(draws[:, 3:]) == pytest.approx(1, abs=0.15)  # the mean is 1.65


def test_answers_stay_within_the_known_values_and_draws_among_few(ctx):
    size = ctx.rng.normal(size=400)
    codes = np.array([1, 2, 9])[np.digitize(size + ctx.rng.normal(size=400), [0, 2])]
    values = np.column_stack([size, np.exp(2 * size), size.clip(0), codes, np.full(400, 0.1)])
    model = fitted(values, ctx)
    asked = harness.Table(1.5 * values, ctx.rng.random(values.shape) < 0.3)
    draws, hidden = model.sample(asked, 20, ctx), ~asked.observed
    for answer in *draws, model.predict(asked, ctx):
        assert ((values.min(0) <= answer) & (answer <= values.max(0)))[hidden].all()
    assert set(draws[:, hidden[:, 3], 3].flat) == {1, 2, 9}


def test_ties_and_a_rare_one_are_drawn_as_often_as_they_were_seen(ctx):
    scores = correlated(4000, ctx)
    values = np.column_stack([scores[:, 0], scores[:, 1] > 2.2, (scores[:, 1] - 0.5).clip(0)])
    model, asked = fitted(values, ctx), harness.Table(values, np.arange(3) == 0)
    draws, chances = model.sample(asked, 10, ctx), model.predict(asked, ctx)[:, 1]
    assert (draws > 0).mean((0, 1))[1:] == pytest.approx((values > 0).mean(0)[1:], rel=0.15)
    assert chances.mean() == pytest.approx(values[:, 1].mean(), rel=0.15)
    assert chances[values[:, 1] == 1].mean() > 3 * chances.mean()
