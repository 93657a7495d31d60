import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import multivariate_normal

import harness
from harness_plugins.gaussian import mixture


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
