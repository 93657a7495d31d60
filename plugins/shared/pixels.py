"""Images as tables, with a row for each image and a column for each pixel of each channel."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import harness

BLOCK = 2000  # examples that are held as floats at a time


def flat(array: NDArray[Any]) -> NDArray[Any]:
    return array.reshape(len(array), -1)


def pixel_means(images: harness.Images) -> NDArray[np.float64]:
    """Return each pixel's mean shade over the images that show it, or mid-grey if none does."""
    totals, counts = flat(images.values).sum(0), flat(images.observed).sum(0)
    return np.where(counts > 0, totals / counts.clip(1) / (images.levels - 1), 0.5)
