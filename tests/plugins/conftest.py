import numpy as np
import pytest

import harness


@pytest.fixture
def shown():
    """300 images of 2x3 correlated pixels in 256 levels, with a third of the pixels hidden."""
    rng = np.random.default_rng(0)
    grey = 128 + 15 * rng.normal(size=(300, 1, 1, 1)) + 8 * rng.normal(size=(300, 1, 2, 3))
    return harness.Images(grey.astype(int), rng.random(grey.shape) > 1 / 3, 256)


@pytest.fixture
def table():
    """Images as other libraries take them: a row each, with NaN for hidden pixels."""

    def convert(images):
        scaled = images.values / (images.levels - 1)
        return np.where(images.observed, scaled, np.nan).reshape(len(images), -1)

    return convert
