import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import multivariate_normal

import harness
from harness_plugins.gaussian import mixture, windows
from harness_tasks.corruptions import hole


def test_mean_and_draws_are_those_of_the_exact_posterior(ctx, monkeypatch):
    monkeypatch.setattr(mixture, "CANDIDATES", 100)
    noise = ctx.rng.normal(size=(3000, 1, 3, 3)) * ctx.rng.uniform(2, 12, (3000, 1, 1, 1))
    images = harness.Images((128 + noise.cumsum(2)).astype(int), levels=256)
    (model := mixture.Mixture(directions=2)).fit(images, ctx)
    seen = np.arange(9) % 4 > 0
    shown = images[:1].keep(seen.reshape(3, 3))
    known = shown.scaled().ravel()[seen] - model.mean[seen]
    evidence, means, variances = [], [], []
    for precision, offset in zip(model.precisions[1:], model.offsets[1:], strict=True):
        whole = np.linalg.inv(precision)
        gain = whole[~seen][:, seen] @ np.linalg.inv(whole[seen][:, seen])
        share = offset - np.linalg.slogdet(precision)[1] / 2
        evidence.append(share + multivariate_normal(cov=whole[seen][:, seen]).logpdf(known))
        means.append(model.mean[~seen] + gain @ known)
        variances.append((whole[~seen][:, ~seen] - gain @ whole[seen][:, ~seen]).diagonal())
    mean = softmax(evidence) @ means
    variance = softmax(evidence) @ (variances + np.square(means - mean))
    assert model.predict(shown, ctx).ravel()[~seen] == pytest.approx(mean, abs=1e-6)
    draws = model.sample(shown, 8000, ctx).reshape(-1, 9)[:, ~seen] / 255
    assert draws.var(0) == pytest.approx(variance, rel=0.1)


@pytest.mark.parametrize("size", [(6, 6), (3, 6), (9, 14)])
def test_windows_fill_every_hole_and_keep_what_is_known(ctx, size):
    values = ctx.rng.integers(200, size=(5, 2, 9, 14))
    images = harness.Images(
        values, ctx.rng.random(values.shape) < np.c_[:5][..., None, None] / 4, 256
    )
    filled = windows.filled(images, size, lambda shades, observed: np.ones_like(shades))
    np.testing.assert_array_equal(filled, np.where(images.observed, images.scaled(), 1))


def test_a_hole_that_fits_is_filled_from_one_window_around_it():
    observed, asked = np.ones((1, 1, 20, 20), bool), []
    observed[..., 5:13, 9:17] = False
    images = harness.Images(np.zeros(observed.shape, int), observed)
    windows.filled(images, (12, 12), lambda shades, known: asked.append(known) or shades)
    np.testing.assert_array_equal(asked, [observed[..., 3:15, 7:19]])


def test_large_images_are_learned_and_filled_in_windows(ctx, monkeypatch):
    monkeypatch.setattr(mixture, "MOST_VALUES", 36)
    slopes = ctx.rng.uniform(-4, 4, (2, 60, 1, 1, 1)) * np.indices((12, 16))[:, None, None]
    truth = harness.Images(np.rint(128 + slopes.sum(0)).astype(int), levels=256)
    shown = truth.keep(hole(truth, ctx.rng, 5, 5))
    (model := mixture.Mixture(directions=1)).fit(shown[:50], ctx)
    assert len(model.mean) == 36
    assert abs(model.predict(shown[50:], ctx) - truth[50:].scaled()).max() < 0.03
    assert abs(model.sample(shown[50:], 3, ctx) / 255 - truth[50:].scaled()).max() < 0.06
