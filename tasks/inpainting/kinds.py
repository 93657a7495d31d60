"""The built-in inpainting tasks: one for each corruption."""

from typing import Annotated

import numpy as np
from msgspec import Meta

import harness

from .. import corruptions
from .task import Inpainting

Percent = Annotated[int, Meta(ge=1, le=100)]
# At 0% or 100%, a mask that follows a pixel's own shade can give that shade away.
OpenPercent = Annotated[int, Meta(ge=1, le=99)]


class Hole(Inpainting):
    """Fill one rectangular hole, at a random place in each training and test image."""

    height: Annotated[int, Meta(ge=1, description="Rows of the hole.")] = 12
    width: Annotated[int, Meta(ge=1, description="Columns of the hole.")] = 12

    def corrupt(self, images: harness.Images, rng: np.random.Generator) -> harness.Mask:
        return corruptions.hole(images, rng, self.height, self.width)


class Half(Inpainting):
    """Fill the top, bottom, left or right half of each image."""

    def corrupt(self, images: harness.Images, rng: np.random.Generator) -> harness.Mask:
        return corruptions.half(images, rng)


class Strokes(Inpainting):
    """Fill three free-form brush strokes."""

    def corrupt(self, images: harness.Images, rng: np.random.Generator) -> harness.Mask:
        return corruptions.strokes(images, rng)


class Dropout(Inpainting):
    """Fill a percentage of the pixels, missing completely at random."""

    rate: Annotated[Percent, Meta(description="The percentage of pixels that is hidden.")] = 50

    def corrupt(self, images: harness.Images, rng: np.random.Generator) -> harness.Mask:
        return corruptions.dropout(images, rng, self.rate)


class AtRandom(Inpainting):
    """Missing at random: a right-half pixel vanishes at a rate set by its mirror image's shade."""

    bright: Annotated[
        OpenPercent, Meta(description="The percentage hidden where the mirror image is bright.")
    ] = 60
    dark: Annotated[OpenPercent, Meta(description="The percentage hidden where it is dark.")] = 20

    def corrupt(self, images: harness.Images, rng: np.random.Generator) -> harness.Mask:
        return corruptions.at_random(images, rng, self.bright, self.dark)


class NotAtRandom(Inpainting):
    """Missing not at random: bright pixels vanish at one percentage, dark ones at another."""

    bright: Annotated[
        OpenPercent, Meta(description="The percentage of bright pixels that is hidden.")
    ] = 60
    dark: Annotated[
        OpenPercent, Meta(description="The percentage of dark pixels that is hidden.")
    ] = 20

    def corrupt(self, images: harness.Images, rng: np.random.Generator) -> harness.Mask:
        return corruptions.not_at_random(images, rng, self.bright, self.dark)
