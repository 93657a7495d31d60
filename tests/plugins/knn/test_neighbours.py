import numpy as np
import pytest
from sklearn.impute import KNNImputer

import harness
from harness_plugins.knn.models import ImageNeighbours


@pytest.mark.parametrize("neighbours", [1, 5, 500])
def test_agrees_with_scikit_learn(neighbours, table, ctx, monkeypatch):
    monkeypatch.setattr("harness_plugins.knn.neighbours.BLOCK", 64)
    values = ctx.rng.integers(256, size=(220, 1, 5, 6))
    observed = ctx.rng.random(values.shape) < np.linspace(0.05, 1, 30).reshape(5, 6)
    observed[-1] = False  # no distance to any image, which leaves the mean
    images = harness.Images(values, observed, 256)
    model = ImageNeighbours(neighbours=neighbours)
    model.fit(images[:200], ctx)
    oracle = KNNImputer(n_neighbors=neighbours).fit(table(images[:200]))
    np.testing.assert_allclose(
        model.predict(images[200:], ctx).reshape(20, -1),
        oracle.transform(table(images[200:])),
        atol=1e-6,
    )
