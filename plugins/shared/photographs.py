"""Telling pieces of photographs from images that are posed alike, and making more of them."""

import numpy as np

import harness

JUDGED = 2000  # images
FEWEST_LEVELS, SHORTEST_SIDE = 16, 8
MOST_BY_PLACE = 0.05  # of the variance. Tiles have none, and Fashion-MNIST has 0.3.
LEAST_CORRELATION = 0.5  # of adjacent pixels


def are_photographs(images: harness.Images) -> bool:
    """Return whether a pixel's neighbours say much of its shade, and its place says nothing."""
    if images.levels < FEWEST_LEVELS or min(images.values.shape[2:]) < SHORTEST_SIDE:
        return False
    some = images[:: len(images) // JUDGED + 1]
    known, counts = some.observed, some.observed.sum(0)
    colour = some.scaled().sum((0, 2, 3), float) / counts.sum((1, 2)).clip(1)
    centred = (some.scaled() - colour[:, None, None].astype(np.float32)) * known
    squares = np.square(centred).sum(0, float)
    # Products of different images at one place, so that few images do not look like a pattern.
    by_place = (np.square(centred.sum(0, float)) - squares).sum() / max(
        (counts**2 - counts).sum(), 1
    )
    pairs = np.count_nonzero(known[..., 1:] & known[..., :-1])
    adjacent = (centred[..., 1:] * centred[..., :-1]).sum(dtype=float) / max(pairs, 1)
    variance = squares.sum() / max(counts.sum(), 1)
    return bool(by_place < MOST_BY_PLACE * variance and adjacent > LEAST_CORRELATION * variance)


def turned(images: harness.Images, rng: np.random.Generator) -> harness.Images:
    """Return the images mirrored at random, and transposed at random if they are square."""
    _, _, rows, columns = images.values.shape
    down, across, turn = rng.choice([1, -1], 3)
    axes = (0, 1, 3, 2) if turn < 0 and rows == columns else (0, 1, 2, 3)
    place = np.s_[..., ::down, ::across]
    return images.holding(
        images.values[place].transpose(axes), images.observed[place].transpose(axes)
    )
