"""Figures as data. A record holds its own part; a leaderboard draws the parts of all its rows."""

import io
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from .examples import Mask

if TYPE_CHECKING:
    from PIL.Image import Image

# Colours that no grey pixel can be taken for.
HIDDEN = (86, 140, 214)
GRID_LINES = (226, 184, 112)


class _Figure(msgspec.Struct, frozen=True, kw_only=True, tag_field="kind", tag=str.lower):
    caption: str


class Gallery(_Figure, frozen=True, kw_only=True):
    """Strips of pictures: the shared ones once, then one for each row of the board.

    Attributes:
        caption: The line under the figure.
        shared: Strips from `png(mosaic(...))` that are the same for every model, by their labels.
        own: This run's strip.
    """

    shared: dict[str, bytes]
    own: bytes


class Curves(_Figure, frozen=True, kw_only=True, omit_defaults=True):
    """A panel for each series, with a line for each row of the board.

    Attributes:
        caption: The line under the figure.
        x_label: The name of the horizontal axis.
        x: Its values.
        series: By the name of a panel, a value for each `x`.
        margins: For any of those, half the 95% interval of each value. It is drawn as a band.
    """

    x_label: str
    x: list[float]
    series: dict[str, list[float]]
    margins: dict[str, list[float]] = {}


class Boxes(_Figure, frozen=True, kw_only=True):
    """Box plots by group, with a box for each row of the board.

    Attributes:
        caption: The line under the figure.
        y_label: The name of the vertical axis.
        groups: By name: the whisker, quartile, median, quartile and whisker.
    """

    y_label: str
    groups: dict[str, tuple[float, float, float, float, float]]


class Points(_Figure, frozen=True, kw_only=True):
    """A panel for each group of points, with a cloud and its mean for each row of the board.

    Attributes:
        caption: The line under the figure.
        x_label: The name of the horizontal axis, which is logarithmic.
        y_label: The name of the vertical axis.
        panels: By the name of a panel, each point's x and y.
        target: The best y, which is drawn as a line.
    """

    x_label: str
    y_label: str
    panels: dict[str, list[tuple[float, float]]]
    target: float | None = None


Figure = Gallery | Curves | Boxes | Points


def mosaic(tiles: ArrayLike, observed: Mask | None = None) -> "Image":
    """Lay images out in a grid, as one Pillow picture.

    Args:
        tiles: (grid row, grid column, channel, row, column), in [0, 1].
        observed: A mask of the same shape. Hidden pixels are drawn blue.
    """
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
    """Encode a picture for a `Gallery`.

    Args:
        picture: A Pillow image, such as `mosaic` gives.
    """
    buffer = io.BytesIO()
    picture.save(buffer, "PNG")
    return buffer.getvalue()
