import numpy as np
import pytest
from scipy.signal import lfilter

import harness
from harness_plugins.gaussian.series import SeriesGaussian
from harness_plugins.shared.autoregression.calendar import Calendar
from harness_plugins.shared.autoregression.process import Conditional, Process

LAGS, WIDTH, GROUPS = np.array([0, 1, 2, 5]), 2, 3
LEVELS = np.array([[1.0, 0.4], [0.4, 0.7]])


def dense(process, series):
    """The mean and the covariance of all values, by running the recursion on white noise."""
    calendar, size = process.calendar, series.values.size
    means, effects = np.zeros(series.values.shape), np.zeros((*series.values.shape, size))
    steps = zip(calendar.regimes(series), calendar.features(series), series.steps, strict=True)
    for row, (regime, features, step) in enumerate(steps):
        own, *lagged, of_features = np.split(process.weights[regime], WIDTH * np.arange(1, 5), 1)
        mean, effect = -of_features @ features, np.eye(WIDTH, size, row * WIDTH)
        for lag, weights in zip(LAGS[1:], lagged, strict=True):
            if lag <= step:
                mean, effect = (
                    mean - weights @ means[row - lag],
                    effect - weights @ effects[row - lag],
                )
        means[row], effects[row] = np.linalg.solve(own, mean), np.linalg.solve(own, effect)
    covariance = effects.reshape(size, size) @ effects.reshape(size, size).T
    if process.level_precision.size:
        has_level = series.lengths - 1 > process.settled[1]  # each run's times count from 0
        same_run = (series.runs[:, None] == series.runs) * np.repeat(has_level, series.lengths)
        covariance += np.kron(same_run, np.linalg.inv(process.level_precision))
    return means.ravel(), covariance


@pytest.mark.parametrize(
    ("levels", "settled_until"), [(np.zeros((0, 0)), -1), (LEVELS, -1), (LEVELS, 3), (LEVELS, 99)]
)
def test_means_deviations_and_draws_are_those_of_a_dense_gaussian(levels, settled_until):
    rng, none = np.random.default_rng(0), np.zeros(0)
    calendar = Calendar(LAGS, np.array([1 / 7]), np.array([3, GROUPS, -0.5]), none, none)
    weights = rng.normal(0, 0.2, (len(LAGS), GROUPS, WIDTH, len(LAGS) * WIDTH + 3))
    weights[..., :WIDTH] += np.eye(WIDTH)
    for depth in range(len(LAGS)):
        weights[depth, ..., (depth + 1) * WIDTH : -3] = 0
    process = Process(calendar, np.concatenate(weights), levels, np.array([0, settled_until]))
    known = rng.random((24, WIDTH)) < 0.6
    known[5:9] = known[21:] = False
    series = harness.Series(rng.normal(size=known.shape), known, starts=[0, 14, 15, 21, 24])

    (mean, covariance), seen = dense(process, series), known.ravel()
    gain = covariance[~seen][:, seen] @ np.linalg.inv(covariance[seen][:, seen])
    expected = mean[~seen] + gain @ (series.values[known] - mean[seen])
    spread = covariance[~seen][:, ~seen] - gain @ covariance[seen][:, ~seen]

    conditional = Conditional(process, series, series.values, known)
    assert conditional.mean()[~known] == pytest.approx(expected)
    assert conditional.deviations()[~known] ** 2 == pytest.approx(spread.diagonal())
    draws = np.array([conditional.draw(rng)[0][~known] for _ in range(5000)])
    white = np.linalg.solve(np.linalg.cholesky(spread), (draws - expected).T)
    assert abs(white.mean(1)).max() < 0.06
    assert abs(np.cov(white) - np.eye(len(white))).max() < 0.08


def filled(series, hidden, ctx):
    """The root mean squared error of each column's prediction, and 40 draws."""
    model, shown = SeriesGaussian(), series.keep(~hidden)
    model.fit(shown, ctx)
    squares = np.square(model.predict(shown, ctx) - series.values)
    return np.sqrt(squares.sum(0) / hidden.sum(0).clip(1)), model.sample(shown, 40, ctx)


def test_a_long_outage_follows_the_days_the_weeks_and_a_column_that_leads(ctx):
    hours = np.arange(24 * 7 * 12)
    cycles = np.sin(2 * np.pi * hours / 24) + np.cos(2 * np.pi * hours / 168)
    leader, *noise = ctx.rng.normal(size=(3, len(hours)))
    values = np.stack([cycles + noise[0] / 5, leader, np.roll(leader, 1) + noise[1] / 5], 1)
    hidden = (abs(hours - 1000) < 100)[:, None] & [True, False, True]
    errors, draws = filled(harness.Series(values, times=hours.astype("M8[h]")), hidden, ctx)
    assert errors[[0, 2]] == pytest.approx(0.2, rel=0.15)
    assert draws.std(0)[hidden].mean() == pytest.approx(0.2, rel=0.15)


def test_irregular_visits_have_a_level_each_and_what_cannot_change_stays(ctx):
    runs = np.arange(150).repeat(6)
    days = ctx.rng.exponential(100, len(runs)).cumsum()
    weights = ctx.rng.normal(70, 15, 150)[runs] + ctx.rng.normal(size=len(runs))
    ages, sexes = (
        ctx.rng.uniform(20, 80, 150)[runs] + days / 365,
        ctx.rng.integers(2, size=150)[runs],
    )
    columns = [*map(harness.Column, ["weight", "age"]), harness.Column("sex", "category", "fm")]
    values, starts = np.stack([weights, ages, sexes], 1), np.arange(151) * 6
    series = harness.Series(values, None, columns, starts, days)
    hidden = (ctx.rng.random(values.shape) < 0.3) & np.isin(series.steps, [1, 2, 3, 4])[:, None]
    hidden[:6, 2] = True
    errors, draws = filled(series, hidden, ctx)
    levels = np.nanmean(np.where(hidden[:, 0], np.nan, weights).reshape(-1, 6), 1)
    assert errors[0] < 1.1 * (levels[runs] - weights)[hidden[:, 0]].std()  # of the best guess
    assert errors[1] < 1e-9
    assert (draws[:, 6:, 2] == sexes[6:]).all()
    assert (np.ptp(draws[:, :6, 2], 1).max(), np.ptp(draws[:, 0, 2])) == (0, 1)


def test_a_trend_may_leave_the_training_range_and_a_lone_wild_value_is_passed_over(ctx):
    values = (1 + ctx.rng.normal(size=(2000, 1))).cumsum(0)
    model, later = (
        SeriesGaussian(),
        harness.Series(values[1900:]).keep(np.arange(100)[:, None] != 50),
    )
    model.fit(harness.Series(values[:300]), ctx)
    assert model.predict(later, ctx)[50] == pytest.approx(values[1950], abs=3)
    wild = harness.Series([[100], [101], [np.nan], [99999], [104], [105]])
    assert model.predict(wild, ctx)[2:4, 0] == pytest.approx([102, 99999], abs=2)


def test_a_long_gap_at_a_later_time_keeps_to_the_level_of_that_time(ctx):
    values, steps = lfilter([1], [1, -0.5], ctx.rng.normal(size=(1300, 1)), 0), np.arange(1300)
    model = SeriesGaussian()
    model.fit(harness.Series(values[:1000]), ctx)
    later = harness.Series(values[1000:] + 3, times=steps[1000:])
    filling = model.predict(later.keep(abs(steps[:300, None] - 150) > 50), ctx)
    assert filling[150, 0] == pytest.approx(3, abs=0.4)


def test_a_column_that_a_run_lacks_follows_the_levels_of_its_like(ctx):
    levels = np.array([-2, -1, 1, 2, 4]).repeat(60)[:, None]
    values = levels + ctx.rng.normal(size=(300, 1)) + ctx.rng.normal(0, 0.3, (300, 20))
    series, model = harness.Series(values, starts=np.arange(6) * 60), SeriesGaussian()
    model.fit(series[:4], ctx)
    filling = model.predict(series[4:].keep(np.tile(np.arange(20) > 0, (60, 1))), ctx)
    assert (filling - series[4:].values)[:, 0].mean() == pytest.approx(0, abs=0.25)


def test_imputations_carry_the_doubt_about_the_parameters(ctx):
    values = np.where(np.arange(400)[:, None] < 40, ctx.rng.normal(size=(400, 1)), np.nan)
    model, series = SeriesGaussian(), harness.Series(values)
    model.fit(series, ctx)
    imputed, drawn = (ask(series, 16, ctx).mean(1).std() for ask in (model.impute, model.sample))
    assert imputed > 1.5 * drawn
