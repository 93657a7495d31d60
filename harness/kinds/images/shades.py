"""Which stored values are black and white, and the way to and from 8-bit grey."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...contract.examples import Mask
from ...errors import UsageError
from .stacks import Pixels, Span, Stack

WHITES = (1, 255, 65535)
OVERSHOOT = 0.002  # of the span, which rounding may add to floats
DIMMEST = 1 / 8  # of white: data with nothing brighter may well have another scale
MOST_CONTRAST = 32  # between the ranges of two parts
NARROWEST = 1 / 32  # of the span: floats that use less would keep too few levels
ENDS = 4
SAMPLED = 2**16  # values of a stack, among which a mark of gaps is sure to turn up
BLOCK = 2**22  # values that are converted at a time


class Scale:
    """Learns the span of one type of value in one part, from all its known pixels."""

    def __init__(self, first: Stack, dtype: np.dtype, given: Span | None) -> None:
        self.first, self.dtype, self.given = first, dtype, given
        self.ends = np.empty(0)  # some of its lowest and its highest distinct values

    def note(self, pixels: Pixels) -> None:
        """Take the known values of some more pixels into account."""
        values = pixels.values
        if not pixels.known.all():
            values = values[np.broadcast_to(pixels.known, values.shape)]
        if values.size:
            sample = values.flat[:: values.size // SAMPLED | 1]
            found = np.unique(
                np.concatenate([self.ends, np.unique(sample), [values.min(), values.max()]])
            )
            self.ends = np.delete(found, np.s_[ENDS : max(len(found) - ENDS, ENDS)])

    @property
    def low(self) -> float:
        return float(self.ends.min(initial=np.inf))

    @property
    def high(self) -> float:
        return float(self.ends.max(initial=-np.inf))

    @property
    def span(self) -> Span:
        """The span that was given, or else the narrowest usual one that holds the values so far."""
        whites = (white for white in WHITES if self.high <= white * (1 + OVERSHOOT))
        return self.given or (0, next(whites, WHITES[-1]))

    def __str__(self) -> str:
        return f"{self.dtype.name} values run from {self.low:g} to {self.high:g}"

    @property
    def is_outside(self) -> bool:
        """Whether some value lies beyond black or white."""
        return self.low < self.span[0] - self._margin or self.high > self.span[1] + self._margin

    @property
    def is_unclear(self) -> bool:
        """Whether the values are unlike those of pictures on any usual span."""
        white, floats = self.span[1], self.dtype.kind == "f"
        unusual = (white == 65535 and floats) or (white == 255 and self.dtype.name == "uint16")
        dim = white > 1 and self.high < white * DIMMEST
        narrow = floats and 0 < self.high - self.low < white * NARROWEST
        return not self.given and (self.is_outside or unusual or dim or narrow)

    def check_marks(self) -> None:
        """Refuse a value that seems to mark gaps."""
        if self.low == -np.inf or self.high == np.inf:
            raise UsageError(f"Its {self}. Mark missing pixels with NaN, not with infinity.")
        if (self.is_outside or not self.given) and (marks := self._marks()):
            options = " ".join(f"--missing-value={_exactly(mark)}" for mark in marks)
            raise UsageError(
                f"Its {self}, and {_exactly(marks[0])} stands apart from the rest, as the mark of "
                f"a gap does. If it is one, give {options}. "
                "Only if it is a true shade, state the range of the values."
            )

    @property
    def _margin(self) -> float:
        return OVERSHOOT * (self.span[1] - self.span[0]) if self.dtype.kind == "f" else 0

    def _marks(self) -> list[float]:
        """Return the values that lie apart from all others: a few below, or one far above."""
        ends = self.ends.tolist()
        below = [value for value in ends if value < self.span[0] - self._margin]
        # A measurement too can dip below 0 in a few places, but by a little and by a fraction.
        marking = all(value.is_integer() or value < -self.high * DIMMEST for value in below)
        if 0 < len(below) < min(ENDS, len(ends) - 1) and marking:
            return below
        if len(ends) == 2 * ENDS and self.dtype.itemsize > 1:
            for count in range(1, ENDS):
                if ends[-1] - ends[count] < (ends[-1] - ends[count - 1]) * DIMMEST:
                    return ends[:count]
            if ends[-2] - ends[0] < (ends[-1] - ends[0]) * DIMMEST:
                return ends[-1:]
        return ends[-1:] if len(ends) > 2 and 0 < ends[-2] < ends[-1] * DIMMEST else []


def adopt_own_span(scales: list[Scale]) -> None:
    """Make the least and the largest known value black and white, if no usual span suits them."""
    scales = [scale for scale in scales if len(scale.ends)]
    if not scales or any(scale.given or scale.dtype.itemsize == 1 for scale in scales):
        return
    for scale in scales:
        scale.check_marks()
    low, high = _range_of(scales)
    cramped = all(one.dtype.kind == "f" and 0 < high - low < one.span[1] / 2 for one in scales)
    if cramped or any(scale.is_unclear for scale in scales):
        for scale in scales:
            scale.given = low, high if high > low else low + 1


def is_usual(span: Span) -> bool:
    """Return whether pictures commonly have this span."""
    return span[0] == 0 and span[1] in WHITES


def check_scales(scales: list[Scale]) -> None:
    """Refuse a scale that is unclear, and parts whose scales differ."""
    telling = [scale for scale in scales if scale.high > 0 or scale.low < 0]
    for scale in telling:
        scale.check_marks()
    for scale in telling:
        if scale.given and scale.is_outside:
            black, white = scale.given
            raise UsageError(f"Its {scale}, which is outside --value-range {black:g},{white:g}.")
        if scale.is_unclear:
            raise UsageError(
                f"Its {scale}, so it is unclear what is black and what is white. Name any value "
                "that marks a gap with --missing-value. If there is none, give --value-range, "
                f"such as --value-range={_rounded_outwards(*_range_of(telling))}."
            )
    for one, other in itertools.permutations(telling, 2):
        black, arrays = one.span[0], bool(one.first.member.header)
        # A picture's format gives its depth, so pictures of several depths go together.
        if (arrays or one.dtype == other.dtype) and (
            one.span != other.span
            or one.high - black > MOST_CONTRAST * (other.high - black)
            or (one.low < -OVERSHOOT * one.high and other.low == 0 and other.high > 0)
        ):
            raise UsageError(
                f"Its parts are on different scales: in {one.first} the {one}, and in "
                f"{other.first} the {other}. Save them on one scale."
            )
    for blank in (scale for scale in scales if telling and scale not in telling):
        blank.given = next((s.span for s in telling if s.dtype == blank.dtype), blank.given)


def _range_of(scales: list[Scale]) -> Span:
    return min(scale.low for scale in scales), max(scale.high for scale in scales)


def _rounded_outwards(low: float, high: float) -> str:
    """Return a range as it is typed, which holds these ends and is at most 1% wider."""
    places = -math.floor(math.log10((high - low or 1) / 200))
    step = 10.0**-places
    ends = math.floor(low / step + 1e-6), math.ceil(high / step - 1e-6) + (high == low)
    return ",".join(_exactly(round(end * step, places)) for end in ends)


def _exactly(value: float) -> str:
    return repr(value).removesuffix(".0")


def to_grey(pixels: Pixels, span: Span) -> NDArray[np.uint8]:
    """Convert pixels to 8-bit grey. Unknown ones become 0, so nothing depends on what they held."""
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


def to_fine_grey(pixels: Pixels, span: Span) -> NDArray[Any]:
    """Return greys from 0 to 255 with their fractions, and 0 for unknown pixels."""
    values = np.where(pixels.known, pixels.values, span[0]).astype(float)
    grey = 255 * ((values - span[0]) / (span[1] - span[0])).clip(0, 1)
    return grey.astype(float if pixels.values.itemsize > 4 else np.float32)


def from_shades(shades: NDArray[Any], span: Span, dtype: np.dtype) -> NDArray[Any]:
    """Convert shades in [0, 1] to the values that a file would store."""
    values = span[0] + shades.astype(float) * (span[1] - span[0])
    return (values if dtype.kind == "f" else np.rint(values)).astype(dtype)


def quantised(grey: NDArray[np.uint8], levels: int) -> NDArray[np.uint8]:
    """Convert 8-bit greys to so many levels."""
    return grey if levels == 256 else (np.arange(256) * levels // 256).astype(np.uint8)[grey]


def greys_of_levels(stacks: Sequence[tuple[NDArray[np.uint8], Mask]], levels: int) -> NDArray[Any]:
    """Return (channel, level): the grey that each level stands for, the mean of its known ones."""
    level_of = quantised(every := np.arange(256, dtype=np.uint8), levels)
    tables = []
    for channel in range(stacks[0][0].shape[1]):
        counts = np.zeros(256)
        for grey, known in stacks if levels < 256 else ():
            step = max(BLOCK // grey[0].size, 1)
            for rows in (np.s_[at : at + step, channel] for at in range(0, len(grey), step)):
                counts += np.bincount(grey[rows][known[rows]], minlength=256)
        sums, sizes = (np.bincount(level_of, weights) for weights in (counts * every, counts))
        tables.append(np.where(sizes > 0, sums / sizes.clip(1), np.linspace(0, 255, levels)))
    return np.array(tables)
