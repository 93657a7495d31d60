"""`masked-diffusion` on tables: when it trusts its network, and the parts of its imputations."""

import numpy as np
import pytest
import torch
from scipy.special import expit, ndtri, softmax
from sklearn.linear_model import LogisticRegression

import harness
from harness_plugins.diffusion import tilts
from harness_plugins.diffusion.tables import TableDiffusion


def fitted(table, ctx, **options):
    torch.manual_seed(0)
    model = TableDiffusion(**options)
    model.fit(table, ctx)
    return model


@pytest.fixture
def _flat_prior(monkeypatch):
    for name in "SLOPE_PRECISION", "BIN_PRECISION", "TOLERANCE":
        monkeypatch.setattr(tilts, name, 1e-6)


def test_a_straight_line_is_left_to_the_guide_and_a_parabola_is_not(ctx):
    x, noise = ctx.rng.normal(size=(2, 150))
    line = fitted(harness.Table(np.column_stack([x, x + noise])), ctx)
    curve = fitted(harness.Table(np.column_stack([x, x**2 + noise / 4])), ctx, epochs=80)
    asked = harness.Table(np.array([[-1.0, 0], [0, 0], [1, 0]]), np.array([True, False]))
    least_squares = np.polyval(np.polyfit(x, x + noise, 1), [-1, 0, 1])
    assert line.trust == 0
    assert line.predict(asked, ctx)[:, 1] == pytest.approx(least_squares, abs=0.1)
    assert curve.predict(asked, ctx)[:, 1] == pytest.approx([1, 0, 1], abs=0.35)


@pytest.mark.usefixtures("_flat_prior")
def test_a_tilt_of_categories_is_a_weighted_logistic_regression(ctx):
    features = ctx.rng.normal(1, 1, (300, 2)).astype(np.float32)
    truth = (features @ [[1, 0, -1], [0, 1, 0]] + ctx.rng.gumbel(size=(300, 3))).argmax(1)
    weights = ctx.rng.standard_exponential(300, np.float32)
    regression = tilts.Regression(np.zeros((300, 3), np.float32), features, truth, None)
    found = softmax(regression.fitted(weights, ctx.rng).logits(features), 1)
    theirs = LogisticRegression(alpha=1e-6, tol=1e-8).fit(features, truth, weights)
    assert found == pytest.approx(theirs.predict_proba(features), abs=0.005)


@pytest.mark.usefixtures("_flat_prior")
def test_a_tilt_of_a_number_restores_its_shares_and_slopes_whatever_the_network_says(ctx):
    features, offsets = (ctx.rng.normal(size=(300, n)).astype(np.float32) for n in (2, 4))
    truth = np.digitize(features[:, 0] + ctx.rng.normal(size=300), [-1, 0, 1])
    regression = tilts.Regression(offsets, features, truth, np.full(4, 0.25))
    tilt = regression.fitted(np.ones(300, np.float32), ctx.rng)
    residuals = np.eye(4)[truth] - softmax(offsets + tilt.logits(features), 1)
    assert abs(residuals.mean(0)).max() < 0.002
    assert abs(features.T @ residuals @ ndtri(np.arange(1, 8, 2) / 8) / 300).max() < 0.002


def test_categories_that_exclude_each_other_are_not_imputed_together(ctx):
    male, married = ctx.rng.random((2, 300)) < 0.5
    role = np.where(married, male, 2)
    names = {"male": ("no", "yes"), "married": ("no", "yes"), "role": ("wife", "husband", "none")}
    columns = [harness.Column(name, "category", own) for name, own in names.items()]
    known = ctx.rng.random((300, 3)) > 0.3
    table = harness.Table(np.column_stack([male, married, role]), known, columns)
    male, married, role = fitted(table, ctx, epochs=20).impute(table, 10, ctx).T
    assert ((role == 1) & ((male == 0) | (married == 0))).mean() < 0.002
    assert (role == 1).mean() == pytest.approx(0.25, abs=0.06)


def test_without_the_network_a_category_is_still_imputed_from_the_numbers(ctx):
    x = ctx.rng.normal(size=400)
    values = np.column_stack([x, ctx.rng.random(400) < expit(2 * x)])
    columns = harness.Column("x"), harness.Column("y", "category", ("no", "yes"))
    table = harness.Table(values, (np.arange(400) < 200)[:, None] | [True, False], columns)
    model = fitted(table, ctx, epochs=1)
    model.trust = 0.0
    shares = model.impute(table, 40, ctx)[:, 200:, 1].mean(0)
    assert abs(shares - expit(2 * x[200:])).mean() < 0.1


def test_many_rows_and_draws_go_through_the_network_in_bounded_passes(ctx, monkeypatch):
    table = harness.Table(ctx.rng.normal(size=(60, 3)), ctx.rng.random((60, 3)) < 0.7)
    model, sizes = fitted(table, ctx, epochs=2), []
    whole = model.predict(table, ctx)
    monkeypatch.setattr("harness_plugins.diffusion.tables.CELLS_AT_A_TIME", 45)
    model.network.register_forward_pre_hook(lambda _, given: sizes.append(given[0].shown.numel()))
    assert model.predict(table, ctx) == pytest.approx(whole)
    model.sample(table, 5, ctx)
    assert max(sizes) == 45
