import numpy as np
import pytest
from scipy.stats import norm

import harness

CELL = np.zeros((1, 1, 1), int)
SEEN = np.ones((1, 1, 1), bool)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: harness.Fields(CELL[0]), r"shape \(N, H, W\)"),
        (lambda: harness.Fields(CELL + 0.5), "integers"),
        (lambda: harness.Fields(CELL + 2), r"lie in 0\.\.1"),
        (lambda: harness.Fields(CELL, classes=1), "2 to 256 classes"),
        (lambda: harness.Pyramids((harness.Fields(CELL),)), "two levels"),
        (lambda: harness.Pyramids((harness.Fields(CELL),) * 2), r"must be \(1, 2, 2\)"),
        (lambda: harness.NoisyFields(CELL, SEEN[0]), "share a shape"),
        (lambda: harness.NoisyFields(CELL, SEEN, noise=0), "above 0"),
        (lambda: harness.NoisyFields(CELL + np.nan, SEEN), "Mark it as missing"),
    ],
)
def test_bad_fields_are_explained(build, message):
    with pytest.raises(harness.UsageError, match=message):
        build()


def test_nothing_handed_over_holds_a_missing_pixel_or_another_field():
    noisy = harness.NoisyFields(np.array([[[0.4, 0.9]]] * 2), np.array([[[True, False]]] * 2))[:1]
    assert noisy.values.tolist() == [[[0.4, 0.0]]]
    fields = harness.Fields(np.zeros((2, 2, 2), np.uint8))[:1]
    for array in noisy.values, noisy.observed, fields.labels:
        assert array.base is None
        assert not array.flags.writeable


def test_the_likelihood_is_gaussian_and_flat_where_missing():
    noisy = harness.NoisyFields(np.array([[[0.7, 5.0]]]), np.array([[[True, False]]]), 3, 0.5)
    density = norm.pdf(0.7, loc=[0, 1, 2], scale=0.5)
    np.testing.assert_allclose(noisy.likelihood()[0, 0], [density / density.max(), np.ones(3)])
