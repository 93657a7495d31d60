"""The second holes that the networks train on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import harness

RAREST = 0.1  # of the usual share. A pixel that is known less often gets no further weight.
SAMPLED = 500
MOST_SCATTERED = 0.2


@dataclass(frozen=True)
class Thinned:
    """A corruption that hides only a random share of what another one hides."""

    holes: harness.Corruption
    kept: float  # the share of each hole's pixels that is hidden

    def __call__(self, images: harness.Images, rng: np.random.Generator) -> harness.Mask:
        count, _, *size = images.values.shape
        return self.holes(images, rng) | (rng.random((count, 1, *size), np.float32) > self.kept)


def for_training(
    train: harness.Images, ctx: harness.Context, most: float = MOST_SCATTERED
) -> harness.Corruption:
    """Return the corruption that cuts second holes into training images.

    Real holes are borrowed where there are any, so that the network cannot tell the two apart.
    Scattered ones are thinned to `most` of the known pixels: hiding 90% of the 10% that is left
    would leave nothing to go by.
    """
    if train.observed.all():
        return harness.second_holes(train, ctx.corruption)
    holes = harness.second_holes(train)
    hidden = ~holes(train[:SAMPLED], ctx.rng)
    pairs, share = hidden[..., 1:] & hidden[..., :-1], hidden.mean()
    scattered = pairs.size and pairs.mean() < (share + share**2) / 2
    return Thinned(holes, most / share) if scattered and share > most else holes


def rarities(train: harness.Images) -> NDArray[np.float32]:
    """Return a weight for each pixel's loss, which is larger where few images show the pixel.

    Such a pixel is often asked for, and has few examples to be learned from.
    """
    shares = train.observed.mean(0, np.float32)
    return shares.mean() / shares.clip(RAREST * shares.mean())
