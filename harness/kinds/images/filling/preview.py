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
    places, unshown = [], np.asarray(holes.any(1))
    for image in images:
        if unshown[image].any():
            pixel = rng.choice(np.flatnonzero(unshown[image]))
            places.append((image, *(window := crops.around(holes[image], pixel, PICTURED_SIDE))))
            unshown[image][window[1:]] = False

    def strip(array: NDArray[Any]) -> NDArray[Any]:
        return np.stack([array[place] for place in places])[None]

    strips = {"observed": mosaic(strip(grey) / 255, strip(~holes))}
    for name in filter(fillings.__contains__, [COMPLETED, "draw-1", "draw-2", UNCERTAINTY]):
        shades = strip(writing.filled(name, grey, holes, fillings[name])) / 255
        if name == UNCERTAINTY:  # white is the largest, or a good filling's would not show
            shades = shades.mean(2, keepdims=True) / shades.mean(2).max()
        strips[name] = mosaic(shades)
    return strips
