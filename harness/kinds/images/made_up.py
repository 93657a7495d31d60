"""Made-up images for `harness check`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# (channels, rows, columns) and levels, from the smallest up.
BINARY = [((1, 8, 8), 2), ((1, 16, 16), 2), ((1, 28, 28), 2), ((1, 32, 32), 2)]
GRADED = [((3, 6, 10), 4), ((1, 6, 10), 4), ((1, 28, 28), 256), ((3, 32, 32), 256)]


def ramps(
    count: int, shape: tuple[int, int, int], levels: int, rng: np.random.Generator
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return images that brighten in one direction each, and whether that is downwards."""
    channels, rows, columns = shape
    down, across, offset = rng.normal(size=(3, count, channels, 1, 1))
    slopes = down * np.linspace(-1, 1, rows)[:, None] + across * np.linspace(-1, 1, columns)
    values = (levels * (0.5 + np.tanh(slopes + offset / 2) / 2)).astype(int)
    return values, (down[:, 0, 0, 0] > 0).astype(int)
