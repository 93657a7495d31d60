"""Every model of tables on awkward data, and each one's mathematics."""

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.optimize import minimize
from scipy.stats import logistic, multivariate_normal
from sklearn.impute import KNNImputer

import harness
from harness.contract.options import declared
from harness.running.registry import Registry
from harness_plugins.baselines import Imputer
from harness_plugins.miwae.likelihoods import Mixed
from harness_plugins.shared import normal

CLASSES = {
    name: cls
    for name, (entry, *_) in sorted(Registry().entries["model"].items())
    for cls in entry.load_all()
    if harness.Table in cls.handles and not cls.reference
}


@pytest.mark.parametrize("model", CLASSES)
def test_constant_collinear_and_unseen_values_and_an_empty_row(frame, model, ctx):
    frame = frame.assign(constant=7.0, twice=2 * frame["length"], late=np.nan)
    frame.loc[110:, ["kind", "late"]] = "new", 1.5
    frame.iloc[[0, -1]] = np.nan
    table = harness.read_table(frame, schema={"columns": {"late": {"kind": "number"}}})
    fitted = CLASSES[model](**({"epochs": 40} if "epochs" in declared(CLASSES[model]) else {}))
    fitted.fit(table[:100], ctx)
    shown, examinee = table[100:].keep(np.arange(7) > 0), harness.Examinee(fitted)
    draws = examinee.offers(harness.SAMPLE)
    guess = (
        examinee.ask(harness.SAMPLE, shown, 50).mean(0)
        if draws
        else examinee.ask(harness.PREDICT, shown)
    )
    errors = (guess - table[100:].values)[:10, 0][table.observed[100:110, 0]]
    assert np.sqrt(np.mean(errors**2)) < (1.5 if model == "mean" else 0.6)
    assert guess[-1, 4] == pytest.approx(7, abs=0.5)


@pytest.mark.parametrize("model", CLASSES)
def test_a_model_refuses_a_table_that_is_coded_otherwise(frame, model, ctx, tmp_path):
    cls = CLASSES[model]
    fitted = cls(**({"epochs": 1} if "epochs" in declared(cls) else {}))
    table = harness.read_table(frame)
    fitted.fit(table, ctx)
    if hasattr(cls, "save"):
        fitted.save(tmp_path)
        fitted = cls()
        fitted.load(tmp_path)
    ask = harness.Examinee(fitted).complete
    fewer_kinds = frame[frame["kind"] != min(frame["kind"].dropna())].astype({"kind": object})
    with pytest.raises(harness.UsageError, match="learned kind as"):
        ask(harness.read_table(fewer_kinds), 1)
    with pytest.raises(harness.UsageError, match="learned length as numbers"):
        ask(harness.read_table(frame[frame.columns[::-1]]), 1)
    with pytest.raises(harness.UsageError, match="4 columns, and this table has 3"):
        ask(harness.read_table(frame.drop(columns="length")), 1)


def test_conditionals_are_those_of_the_textbook(ctx):
    root = ctx.rng.normal(size=(5, 5))
    covariance, values = root @ root.T, ctx.rng.normal(size=(30, 5))
    observed = ctx.rng.random(values.shape) < np.linspace(0, 1, 30)[:, None]
    (found,) = normal.conditionals(values, observed, np.linalg.inv(covariance))
    for row, seen in enumerate(observed):
        gain = covariance[~seen][:, seen] @ np.linalg.inv(covariance[seen][:, seen])
        rest, count = covariance[~seen][:, ~seen] - gain @ covariance[seen][:, ~seen], (~seen).sum()
        assert found.filled[row, ~seen] == pytest.approx(gain @ values[row, seen])
        assert found.covariances[row, :count, :count] == pytest.approx(rest)


def test_em_finds_the_maximum_of_the_likelihood(ctx):
    values = ctx.rng.multivariate_normal([0, 1], [[1, 0.8], [0.8, 1]], 300)
    observed = np.stack([np.ones(300, bool), values[:, 0] < 0.5], 1)

    def loss(terms):
        root, whole = np.array([[terms[2], 0], terms[3:]]), observed[:, 1]
        both = multivariate_normal(terms[:2], root @ root.T).logpdf(values[whole]).sum()
        return -both - multivariate_normal(terms[0], terms[2] ** 2).logpdf(values[~whole, 0]).sum()

    best = minimize(loss, [0, 0, 1, 0, 1], method="Nelder-Mead", options={"maxiter": 5000}).x
    mean, precision = normal.expectation_maximisation(values * observed, observed, 0, ctx.rng)
    root = np.linalg.cholesky(np.linalg.inv(precision))
    assert [*mean, root[0, 0], *root[1]] == pytest.approx(best, abs=0.01)


def test_the_mixed_likelihood_is_a_logistic_and_a_softmax():
    outputs = torch.tensor([[[0.3, 1.0, -1.0, 0.2, 0, 0]]])
    mixed = Mixed.of(outputs, torch.tensor([0, 1, 1]), torch.tensor([False, True, True]))
    chance = mixed.mean()[0, 0, 2].item()
    assert (chance, mixed.mean()[0, 0, 1:].sum()) == pytest.approx(
        (1 / (1 + np.exp(2)), 1), abs=1e-3
    )
    expected = logistic(0.3, mixed.scale[0, 0, 0].item()).logpdf(-0.5) + np.log(chance)
    found = mixed.log_prob(torch.tensor([[-0.5, 0, 1]]), torch.ones(1, 3, dtype=torch.bool))
    assert found.item() == pytest.approx(expected, abs=1e-5)


def test_knn_agrees_with_scikit_learn_through_the_adapter(ctx):
    class Theirs(Imputer):
        def build(self):
            return KNNImputer(n_neighbors=20)

    table = harness.Table(
        ctx.rng.normal(size=(300, 6)) * [1, 5, 9, 1, 1, 1], ctx.rng.random((300, 6)) < 0.8
    )
    found = []
    for model in Theirs(), CLASSES["knn"]():
        model.fit(table[:250], ctx)
        found.append(model.predict(table[250:], ctx))
    assert found[1] == pytest.approx(found[0], abs=1e-4)


@pytest.mark.parametrize("model", ["mice", "masked-diffusion"])
def test_draws_keep_a_dependence_that_no_gaussian_has(ctx, model):
    angle = ctx.rng.uniform(0, 2 * np.pi, 1500)
    ring = harness.Table(np.stack([np.cos(angle), np.sin(angle)], 1))
    fitted = CLASSES[model](**({"epochs": 50} if model != "mice" else {}))
    fitted.fit(ring.keep(ctx.rng.random((1500, 2)) > 0.1), ctx)
    draws = fitted.sample(ring[:300].keep(np.False_), 1, ctx)[0]
    assert np.median(abs(np.linalg.norm(draws, axis=1) - 1)) < 0.06  # a Gaussian's is 0.35
    assert abs(draws.mean(0)).max() < 0.2


def test_not_miwae_learns_why_values_are_missing(ctx):
    data = pd.DataFrame(ctx.rng.normal(size=(1800, 1)) + ctx.rng.normal(size=(1800, 4)) / 1.5)
    options = {"epochs": 30, "latent": 2}
    plain, aware = harness.run(
        ["miwae", "not-miwae"], "mnar-40", dataset=data, split="holdout", options=options, jobs=0
    )
    assert aware.metrics["energy"].value < 0.95 * plain.metrics["energy"].value
