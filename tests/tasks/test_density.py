import numpy as np
import pytest

import harness


class Biased(harness.Model):
    def fit(self, train, ctx):
        assert train.observed.all()

    def log_prob(self, images, ctx):
        return (np.log(np.where(images.values, 0.25, 0.75)) * images.observed).sum((1, 2, 3))


def test_bits_are_pooled_over_the_known_values():
    rng = np.random.default_rng(0)
    train, test = rng.integers(2, size=(2, 40, 6, 6)).astype(float)
    test[rng.random(test.shape) < np.linspace(0, 1, 40)[:, None, None]] = np.nan
    np.savez("bits.npz", x_train=train, x_test=test)
    (record,) = harness.run(Biased, "density", dataset="bits.npz")
    white = np.nanmean(test)
    assert record.metrics["bits"].value == pytest.approx(2 * white + np.log2(4 / 3) * (1 - white))
    assert (record.train_on, record.rank_by) == ("complete", "bits")
