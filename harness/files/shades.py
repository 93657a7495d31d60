"""Which stored values are black and white, and the way to and from 8-bit grey."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import UsageError
from .stacks import Pixels

Span = tuple[float, float]  # black, white

WHITES = (1, 255, 65535)
OVERSHOOT = 0.002  # of the span, which rounding may add to floats
DIMMEST = 1 / 8  # of white: data with nothing brighter may well have another scale
BLOCK = 2**22  # values that are converted at a time


class Scale:
    """Learns the span of one type of value from all the known pixels that have that type."""

    def __init__(self, dtype: np.dtype, given: Span | None) -> None:
        self._dtype, self._given = dtype, given
        self._low, self._high = np.inf, -np.inf

    def note(self, pixels: Pixels) -> None:
        values = pixels.values
        if not pixels.known.all():
            values = values[np.broadcast_to(pixels.known, values.shape)]
        if values.size:
            self._low = min(self._low, float(values.min()))
            self._high = max(self._high, float(values.max()))

    @property
    def span(self) -> Span:
        """The narrowest usual one that holds the values so far."""
        whites = (white for white in WHITES if self._high <= white * (1 + OVERSHOOT))
        return self._given or (0, next(whites, WHITES[-1]))

    def check(self) -> None:
        (black, white), low, high = self.span, self._low, self._high
        found = f"Its {self._dtype.name} values run from {low:g} to {high:g}"
        if low == -np.inf or high == np.inf:
            raise UsageError(f"{found}. Mark missing pixels with NaN, not with infinity.")
        margin = OVERSHOOT * (white - black) * (self._dtype.kind == "f")
        outside = low < black - margin or high > white + margin
        if self._given and outside:
            raise UsageError(f"{found}, which is outside --value-range {black:g},{white:g}.")
        deep = self._dtype.name == "uint16"
        unusual = (white == 65535 and self._dtype.kind == "f") or (white == 255 and deep)
        dim = white > 1 and high < white * DIMMEST
        if not self._given and (outside or unusual or dim):
            raise UsageError(
                f"{found}, so it is unclear what is black and what is white. "
                f"Say so with --value-range, such as --value-range={min(low, 0):g},{high:g}."
            )


def to_grey(pixels: Pixels, span: Span) -> NDArray[np.uint8]:
    """Unknown pixels become 0, so that nothing later can depend on what they held."""
    values, (black, white) = pixels.values, span
    known = np.broadcast_to(pixels.known, values.shape)
    grey = np.empty(values.shape, np.uint8)
    step = max(BLOCK // values[0].size, 1)
    for rows in (slice(start, start + step) for start in range(0, len(values), step)):
        part = values[rows]
        if part.dtype.kind in "iu" and span in ((0, 255), (0, 65535)):
            part = part >> 8 if white > 255 else part
        else:
            shades = (np.where(known[rows], part, black).astype(float) - black) / (white - black)
            part = np.rint(255 * shades.clip(0, 1))
        grey[rows] = part * known[rows]
    return grey


def from_shades(shades: NDArray[Any], span: Span, dtype: np.dtype) -> NDArray[Any]:
    """Shades in [0, 1] as a file would store them."""
    values = span[0] + shades * (span[1] - span[0])
    return (values if dtype.kind == "f" else np.rint(values)).astype(dtype)


def quantised(grey: NDArray[np.uint8], levels: int) -> NDArray[np.uint8]:
    return grey if levels == 256 else (np.arange(256) * levels // 256).astype(np.uint8)[grey]
