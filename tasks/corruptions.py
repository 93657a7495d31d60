"""Corruptions of images: functions from images and a generator to an `observed` mask.

A pixel's channels vanish together. Rates are whole percentages.
"""

import numpy as np
from numpy.typing import ArrayLike

import harness

STROKES = 3
STROKE_STEPS = 28
STROKE_WIDTH = 0.1  # of the shorter side
TURN = 0.3  # the standard deviation of a step's change of heading, in radians


def hole(images: harness.Images, rng: np.random.Generator, height: int, width: int) -> harness.Mask:
    """One rectangle per image, uniform over the positions that keep it inside."""
    count, _, rows, columns = images.values.shape
    if height > rows or width > columns:
        raise harness.UsageError(
            f"A {height}x{width} hole does not fit in {rows}x{columns} images."
        )
    top, left = rng.integers([rows - height + 1, columns - width + 1], size=(count, 2)).T
    in_rows, in_columns = _span(top, height, rows), _span(left, width, columns)
    return ~in_rows[:, None, :, None] | ~in_columns[:, None, None, :]


def half(images: harness.Images, rng: np.random.Generator) -> harness.Mask:
    """The top, bottom, left or right half of each image. An odd side keeps its middle line."""
    count, _, rows, columns = images.values.shape
    row, column = np.indices((rows, columns))
    top, left = row >= rows // 2, column >= columns // 2
    return np.stack([top, top[::-1], left, left[:, ::-1]])[rng.integers(4, size=count), None]


def strokes(images: harness.Images, rng: np.random.Generator) -> harness.Mask:
    """Winding paths of a square brush, each as long as the shorter side, that bounce off edges."""
    count, _, *size = images.values.shape
    brush = max(round(STROKE_WIDTH * min(size)), 1)
    room = np.array(size) - brush + 1  # the places for the brush's top-left corner
    place = rng.random((count, STROKES, 2)) * room
    heading = rng.uniform(0, 2 * np.pi, (count, STROKES))
    painted, image = np.zeros((count, *size), bool), np.arange(count)[:, None]
    for _ in range(STROKE_STEPS):
        bounced = (room - abs(place % (2 * room) - room)).astype(int).clip(max=room - 1)
        painted[image, bounced[..., 0], bounced[..., 1]] = True
        heading += rng.normal(0, TURN, heading.shape)
        place += np.stack([np.sin(heading), np.cos(heading)], -1) * min(size) / STROKE_STEPS
    for _ in range(brush - 1):
        painted[:, 1:] |= painted[:, :-1]
        painted[:, :, 1:] |= painted[:, :, :-1]
    return ~painted[:, None]


def dropout(images: harness.Images, rng: np.random.Generator, rate: ArrayLike) -> harness.Mask:
    """Each pixel vanishes on its own. `rate` is one for all, or one for each pixel."""
    count, _, rows, columns = images.values.shape
    return rng.integers(100, size=(count, 1, rows, columns), dtype=np.uint8) >= np.asarray(rate)


def at_random(
    images: harness.Images, rng: np.random.Generator, bright: int, dark: int
) -> harness.Mask:
    """A pixel of the right half vanishes at the rate of its mirror image in the left half.

    The left half always stays, so the mask depends on observed pixels alone.
    """
    rates = _by_shade(images, bright, dark)[..., ::-1]
    rates[..., : (rates.shape[-1] + 1) // 2] = 0
    return dropout(images, rng, rates)


def not_at_random(
    images: harness.Images, rng: np.random.Generator, bright: int, dark: int
) -> harness.Mask:
    """A pixel vanishes at a rate that its own shade sets."""
    return dropout(images, rng, _by_shade(images, bright, dark))


def _by_shade(images: harness.Images, bright: int, dark: int) -> np.ndarray:
    """A pixel is bright if the mean of its channels is at least mid-grey."""
    white = images.values.shape[1] * (images.levels - 1)
    total = images.values.sum(1, np.min_scalar_type(white), keepdims=True)
    return np.where(total >= (white + 1) // 2, np.uint8(bright), np.uint8(dark))


def _span(starts: np.ndarray, length: int, size: int) -> harness.Mask:
    offsets = np.arange(size) - starts[:, None]
    return (offsets >= 0) & (offsets < length)
