"""The options that say how to read images, and the limits on their size."""

import math
import re
from collections.abc import Mapping
from typing import Annotated, Any, Self

import msgspec

from ...contract.flags import about
from ...errors import UsageError
from ..reading import FileReader

MOST_VALUES_PER_IMAGE = 2**18
MOST_VALUES = 2**30
MOST_PICTURE_PIXELS = 2**26

PATHS = ("test", "holes", "known")  # the options that name files

Side = Annotated[int, msgspec.Meta(ge=1)]


class Reading(FileReader, frozen=True, kw_only=True):
    """How to read images. None leaves a choice to the data."""

    paths = PATHS

    holes: Annotated[str | None, about("Masks in which white or true is a hole.", "PATH")] = None
    known: Annotated[str | None, about("Masks in which white or true is known.", "PATH")] = None
    shape: Annotated[
        Annotated[tuple[Side, ...], msgspec.Meta(min_length=2, max_length=3)] | None,
        about("The shape of images that are stored as flat rows.", "ROWSxCOLUMNS"),
    ] = None
    levels: Annotated[
        Annotated[int, msgspec.Meta(ge=2, le=256)] | None,
        about("Grey levels. By default, all that there are.", "N"),
    ] = None
    resize: Annotated[
        tuple[Side, Side] | None, about("Bring every image to this size.", "ROWSxCOLUMNS")
    ] = None
    tile: Annotated[
        Annotated[int, msgspec.Meta(ge=4, le=256)] | None,
        about("Cut large pictures into examples of NxN.", "N"),
    ] = None
    layout: Annotated[
        str | None, about("The axes of your array, such as NHWC, where they are unclear.", "AXES")
    ] = None
    value_range: Annotated[
        tuple[float, float] | None,
        about("The scale of your values, where it is unclear.", "BLACK,WHITE"),
    ] = None

    def __post_init__(self) -> None:
        if self.layout and "".join(sorted(self.layout)).replace("N", "", 1) not in (
            "HW",
            "CHW",
            "AHW",
        ):
            raise ValueError(f"--layout {self.layout} is no order of the axes N, H, W and C or A")
        if self.value_range and not 0 < self.value_range[1] - self.value_range[0] < math.inf:
            raise ValueError("--value-range needs black and then a larger white, such as 0,255")

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        return super().of({**options, **_understood(options)})


def _understood(given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that can be typed in several ways, in the form that `Reading` has."""
    found: dict[str, Any] = {}
    if isinstance(size := given.get("resize"), str | int):
        if not (match := re.fullmatch(r"(\d+)(?:\s*[xX,]\s*(\d+))?", str(size).strip())):
            raise UsageError(f"--resize {size} is no size such as 32 or 48x32.")
        found["resize"] = int(match[1]), int(match[2] or match[1])
    if isinstance(shape := given.get("shape"), str):
        if not re.fullmatch(r"\d+(\s*[xX,]\s*\d+){1,2}", shape.strip()):
            raise UsageError(f"--shape {shape} is no shape such as 28x28 or 32x32x3.")
        found["shape"] = tuple(map(int, re.findall(r"\d+", shape)))
    if isinstance(ends := given.get("value_range"), str):
        try:
            black, white = map(float, ends.split(","))
        except ValueError:
            raise UsageError(f"--value-range {ends} is not two numbers, such as 0,255.") from None
        found["value_range"] = black, white
    if isinstance(layout := given.get("layout"), str):
        found["layout"] = layout.upper()
    return found


def check_size(count: int, shape: tuple[int, ...], reading: Reading) -> None:
    """Refuse so many images of this (channel, row, column), if they pass a limit once resized."""
    channels, rows, columns = shape[0], *(reading.resize or shape[1:])
    values, size = channels * rows * columns, f"{rows}x{columns}x{channels}"
    if values > MOST_VALUES_PER_IMAGE and not reading.tile:
        raise UsageError(
            f"An image of {size} has {values:,} values, and the limit is "
            f"{MOST_VALUES_PER_IMAGE:,}. Cut them up with --tile 32, or give --resize."
        )
    if count * values > MOST_VALUES:
        raise UsageError(
            f"{count:,} images of {size} have {count * values:,} values, and the limit is "
            f"{MOST_VALUES:,}. Use fewer images, or shrink them with --resize."
        )
