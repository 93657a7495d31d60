import numpy as np
import pytest

import harness
from harness_plugins.gaussian.images import ImageGaussian


@pytest.fixture
def model(shown, ctx):
    fitted = ImageGaussian(ridge=1e-4)
    fitted.fit(shown, ctx)
    return fitted


def regression(model, row):
    """The textbook conditional, from the covariance where the model uses the precision."""
    covariance, known = np.linalg.inv(model.precision), ~np.isnan(row)
    slope = covariance[~known][:, known] @ np.linalg.inv(covariance[known][:, known])
    mean = model.mean[~known] + slope @ (row - model.mean)[known]
    return mean, covariance[~known][:, ~known] - slope @ covariance[known][:, ~known]


def test_fit_is_the_pairwise_covariance_plus_the_ridge(model, shown, table):
    masked = np.ma.masked_invalid(table(shown))
    expected = np.ma.cov(masked, rowvar=False, bias=True) + 1e-4 * np.eye(6)
    np.testing.assert_allclose(model.mean, masked.mean(0))
    np.testing.assert_allclose(np.linalg.inv(model.precision), expected, rtol=1e-4)


def test_pairs_that_contradict_each_other_still_give_a_distribution(ctx):
    # The first pixel equals the second and the second the third, yet the first and third differ.
    values = [[0, 0, 0], [1, 1, 0], [0, 0, 0], [0, 1, 1], [0, 0, 1], [1, 0, 0]]
    observed = np.array([[1, 1, 0], [0, 1, 1], [1, 0, 1]], bool).repeat(2, 0)
    model = ImageGaussian(ridge=0.01)
    model.fit(harness.Images(np.reshape(values, (6, 1, 1, 3)), observed[:, None, None]), ctx)
    ridge = 8 * 0.25 / 3  # from the negative eigenvalue, since that is more than the option
    np.testing.assert_allclose(
        1 / np.linalg.eigvalsh(model.precision) - ridge, [0.5, 0.5, 0], 0, 1e-9
    )


def test_prediction_is_the_regression_on_the_observed_pixels(model, shown, table, ctx):
    predictions = model.predict(shown, ctx).reshape(-1, 6)
    for row, prediction in zip(table(shown), predictions, strict=True):
        row[np.isnan(row)] = regression(model, row)[0]
        np.testing.assert_allclose(prediction, row, atol=1e-6)


def test_draws_have_the_conditional_mean_and_covariance(model, shown, table, ctx):
    images = shown[shown.observed.sum((1, 2, 3)) == 3][[0, 1, 0]]
    draws = model.sample(images, 40_000, ctx).reshape(-1, 3, 6).swapaxes(0, 1) / 255
    for row, drawn in zip(table(images), draws, strict=True):
        mean, covariance = regression(model, row)
        np.testing.assert_allclose(drawn[:, np.isnan(row)].mean(0), mean, atol=1e-3)
        np.testing.assert_allclose(np.cov(drawn[:, np.isnan(row)].T), covariance, atol=6e-5)


def test_declines_images_too_large_for_a_covariance():
    with pytest.raises(harness.UsageError, match="12,288"):
        ImageGaussian().accept(harness.Images(np.zeros((1, 3, 64, 64), int)))
