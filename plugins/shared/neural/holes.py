"""The second holes that the networks train on."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

import harness

from ..photographs import are_photographs, turned

RAREST = 0.1  # of the usual share. A pixel that is known less often gets no further weight.
SAMPLED = 500
MOST_SCATTERED = 0.2
PHOTOGRAPH_STEPS = 32  # the fewest in an epoch
WIDE_SHARE = 1 / 8  # of the images, which show only a rectangle


@dataclass(frozen=True)
class Thinned:
    """A corruption that hides only a random share of what another one hides."""

    holes: harness.Corruption
    kept: float  # the share of each hole's pixels that is hidden

    def __call__(self, images: harness.Images, rng: np.random.Generator) -> harness.Mask:
        count, _, *size = images.values.shape
        return self.holes(images, rng) | (rng.random((count, 1, *size), np.float32) > self.kept)


@dataclass(frozen=True)
class Lessons:
    """How a network's training images become questions with known answers."""

    holes: harness.Corruption
    rarity: NDArray[np.float32]
    complete: bool
    photographs: bool

    @classmethod
    def of(cls, train: harness.Images, ctx: harness.Context) -> Self:
        photographs = are_photographs(train)
        # A place in a photograph is like any other, and so is learned from all of them.
        rarity = np.ones(train.values.shape[1:], np.float32) if photographs else rarities(train)
        return cls(for_training(train, ctx), rarity, bool(train.observed.all()), photographs)

    def batch_size(self, examples: int, most: int, fewest_steps: int) -> int:
        """Return the size of a batch. A small set gets smaller ones, to have its steps too."""
        steps = PHOTOGRAPH_STEPS if self.photographs else fewest_steps
        return max(min(most, examples // steps), 1)

    def cut(
        self, images: harness.Images, rng: np.random.Generator
    ) -> tuple[harness.Images, harness.Mask, NDArray[np.float32]]:
        """Return the images to restore, what their second holes leave, and each value's weight.

        With complete images alone, a network would meet no gap but the task's own, and be lost in a
        larger one. So some get a wide gap, which counts for no more than a usual one.
        """
        images = turned(images, rng) if self.photographs else images
        kept = np.broadcast_to(self.holes(images, rng), images.values.shape)
        if not self.complete:
            return images, kept, self.rarity
        widened = with_wide_gaps(kept, rng)
        usual, sizes = ((~one).sum((1, 2, 3), np.float32, keepdims=True) for one in (kept, widened))
        return images, widened, (usual.clip(1) / sizes.clip(1)).clip(max=1)


def with_wide_gaps(kept: harness.Mask, rng: np.random.Generator) -> harness.Mask:
    """Return the masks with some changed to keep only a rectangle, of any place and size."""
    count, _, *size = kept.shape
    places = (np.indices(size) + 0.5) / np.reshape(size, (2, 1, 1))
    centres, reaches = rng.random((2, count, 2, 1, 1))
    rectangles = (abs(places - centres) < reaches * 2 / 3).all(1, keepdims=True)
    return np.where(rng.random((count, 1, 1, 1)) < WIDE_SHARE, rectangles, kept)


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
