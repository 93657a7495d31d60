"""The measures of picture quality that the inpainting literature reports, as added metrics."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

import harness

Floats = NDArray[np.floating]

MOST_DECIBELS = 100  # for a perfect image, which would have infinitely many
WINDOW = 7
STEADIERS = 0.01**2, 0.03**2


def higher_is_better(function: Any) -> Any:
    function.direction = "higher"
    return function


@higher_is_better
def psnr(truth: Floats, hidden: harness.Mask, draws: Floats, prediction: Floats) -> Floats:
    """Peak signal-to-noise ratio of the whole image, completed with the model's mean, in dB."""
    if truth.ndim != 4:
        raise harness.UsageError("It needs images.")
    error = np.square(prediction - truth).mean((1, 2, 3))
    return -10 * np.log10(error.clip(10 ** (-MOST_DECIBELS / 10)))


@higher_is_better
def ssim(truth: Floats, hidden: harness.Mask, draws: Floats, prediction: Floats) -> Floats:
    """Structural similarity of the whole image, completed with the model's mean, in 7x7 windows."""
    from scipy.ndimage import uniform_filter  # `harness list` loads this module

    if min(truth.shape[2:], default=0) < WINDOW:
        raise harness.UsageError(f"It needs images of {WINDOW}x{WINDOW} or more.")

    def mean(images: Floats) -> Floats:
        inside = np.s_[WINDOW // 2 : -(WINDOW // 2)]
        return uniform_filter(images, (1, 1, WINDOW, WINDOW))[..., inside, inside]

    ours, theirs, unbiased = mean(prediction), mean(truth), WINDOW**2 / (WINDOW**2 - 1)
    product, squares = ours * theirs, ours**2 + theirs**2
    covariance = unbiased * (mean(prediction * truth) - product)
    variances = unbiased * (mean(prediction**2 + truth**2) - squares)
    luminance = (2 * product + STEADIERS[0]) / (squares + STEADIERS[0])
    structure = (2 * covariance + STEADIERS[1]) / (variances + STEADIERS[1])
    return (luminance * structure).mean((1, 2, 3))


@harness.hookimpl
def harness_metrics() -> dict[str, Callable[..., Floats]]:
    return {"psnr": psnr, "ssim": ssim}
