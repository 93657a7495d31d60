"""Recognises a measured field: one 2-D array of floats, such as a map of heights."""

import numpy as np
from msgspec.structs import replace
from scipy.stats import rankdata

from ....errors import UsageError
from ....support.files.places import Place
from ..finding import Contents, find
from ..reading import Reading
from ..stacks import Stack

MOST_STEP = 0.8  # between neighbours, as a share of that between values that lie far apart
MOST_LINES = 500  # that are looked at


def find_images_or_field(place: Place, reading: Reading) -> Contents:
    """Find the stacks of a place. Where all its arrays are flat, one of floats is a field."""
    headers = [member.header for member in place.chosen if member.header]
    flat = all(len(header.shape) <= 2 for header in headers)
    floats = any(len(header.shape) == 2 and header.dtype.kind == "f" for header in headers)
    pictures = any(member.is_picture for member in place.chosen)
    if reading.layout or reading.shape or pictures or not (flat and floats):
        return find(place, reading)
    contents = find(place, replace(reading, layout="HW"))
    for stack in contents.stacks:
        _check_is_field(stack)
    return contents


def _check_is_field(stack: Stack) -> None:
    """Refuse an array whose rows or columns are unrelated, as flat images and a table's are."""
    pixels = stack.read()
    values = np.where(pixels.known & np.isfinite(pixels.values), pixels.values, np.nan)[0, 0]
    for name, lines in ("rows", values), ("columns", values.T):
        lines = lines[:, :: lines.shape[1] // MOST_LINES + 1]
        lines = rankdata(lines, nan_policy="omit").reshape(lines.shape)  # or -9999 would decide
        shuffled = np.random.default_rng(0).permutation(lines)
        near, far = (abs(np.diff(one, axis=0)) for one in (lines, shuffled))
        near, far = near[~np.isnan(near)], far[~np.isnan(far)]
        if near.size and far.size and near.mean() > MOST_STEP * far.mean():
            raise UsageError(
                f"{stack} has the shape {values.shape}, and neighbouring {name} are too unlike "
                "for one picture or field. If it is one, give --layout HW. For flat images give "
                "--shape, such as --shape 28x28, and save a table as CSV or Parquet."
            )
