"""A first look at what `fill` made of some images."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....contract.examples import Mask
from ....contract.figures import mosaic
from ....contract.fillable import COMPLETED, UNCERTAINTY
from . import crops, writing

PICTURED, PICTURED_SIDE = 12, 128


def preview(grey: NDArray[np.uint8], holes: Mask, fillings: writing.Fillings) -> dict[str, Any]:
    """Return strips of the first images with holes, or of windows around a large one's holes."""
    images, rng = np.flatnonzero(holes.any((1, 2, 3)))[:PICTURED], np.random.default_rng(0)
    if max(grey.shape[2:]) > PICTURED_SIDE:
        images = np.resize(images, PICTURED // 3)
    places = [
        (
            image,
            *crops.around(
                holes[image], rng.choice(np.flatnonzero(holes[image].any(0))), PICTURED_SIDE
            ),
        )
        for image in images
    ]

    def strip(array: NDArray[Any]) -> NDArray[Any]:
        return np.stack([array[place] for place in places])[None]

    strips = {"observed": mosaic(strip(grey) / 255, strip(~holes))}
    for name in filter(fillings.__contains__, [COMPLETED, "draw-1", "draw-2", UNCERTAINTY]):
        shades = strip(writing.filled(name, grey, holes, fillings[name])) / 255
        strips[name] = mosaic(2 * shades.mean(2, keepdims=True) if name == UNCERTAINTY else shades)
    return strips
