"""Figures as data. A record holds its own part; a leaderboard draws the parts of all its rows."""

import io
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from ..data.images import Mask

if TYPE_CHECKING:
    from PIL.Image import Image

# Colours that no grey pixel can be taken for.
HIDDEN = (86, 140, 214)
GRID_LINES = (226, 184, 112)


class _Figure(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind", tag=str.lower):
    caption: str


class Gallery(_Figure, frozen=True, kw_only=True):
    """PNG pictures from `png(mosaic(...))`: the shared ones once, then each row's own."""

    shared: dict[str, bytes]
    own: bytes


class Curves(_Figure, frozen=True, kw_only=True):
    """A panel per series, with a line for each row."""

    x_label: str
    x: list[float]
    series: dict[str, list[float]]


class Boxes(_Figure, frozen=True, kw_only=True):
    """Box plots by group, a box for each row: (whisker, quartile, median, quartile, whisker)."""

    y_label: str
    groups: dict[str, tuple[float, float, float, float, float]]


Figure = Gallery | Curves | Boxes


def mosaic(tiles: ArrayLike, observed: Mask | None = None) -> "Image":
    """A grid of images. `tiles` is (grid row, grid column, channel, row, column) in [0, 1]."""
    from PIL import Image

    pixels: Any = np.asarray(tiles, float)
    if pixels.shape[2] != 3:
        pixels = pixels.mean(2, keepdims=True).repeat(3, 2)
    pixels = np.moveaxis(np.rint(255 * pixels.clip(0, 1)).astype(np.uint8), 2, -1)
    if observed is not None:
        pixels[~observed.all(2)] = HIDDEN
    pixels = np.pad(pixels, [(0, 0), (0, 0), (0, 1), (0, 1), (0, 0)]).swapaxes(1, 2)
    pixels[:, -1] = pixels[:, :, :, -1] = GRID_LINES
    rows, height, columns, width, _ = pixels.shape
    return Image.fromarray(pixels.reshape(rows * height, columns * width, 3)[:-1, :-1])


def png(picture: "Image") -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, "PNG")
    return buffer.getvalue()
