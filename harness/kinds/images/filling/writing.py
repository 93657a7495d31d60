"""A model's answers, written into the holes of the files that they are about."""

from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....contract.examples import Mask
from ....contract.fillable import UNCERTAINTY
from ..loading import Converted
from ..resizing import interpolated
from ..shades import from_shades
from ..stacks import Stack

Fillings = Mapping[str, NDArray[Any]]  # by folder: a grey in 0..255 for each hidden value, in order


def filled(name: str, grey: NDArray[np.uint8], holes: Mask, answer: NDArray[Any]) -> NDArray[Any]:
    """Return the images with an answer in their holes."""
    whole = np.zeros(grey.shape, answer.dtype) if name == UNCERTAINTY else grey.astype(answer.dtype)
    whole[holes] = answer
    return whole


def write(
    stack: Stack, part: Converted, fillings: Fillings, folder: Path, names: Collection[str]
) -> None:
    """Write a stack with each answer in its holes. `names` are all the stacks', in lower case.

    The file is read again, so that known pixels keep their size, type and every bit.
    """
    pixels, span = stack.read(), part.span
    values, holes = pixels.values, np.broadcast_to(~pixels.known, pixels.values.shape)
    for name, answer in fillings.items():
        answer = filled(name, part.grey, ~part.known, answer)
        answer = answer.mean(1, keepdims=True) if answer.shape[1] > values.shape[1] else answer
        answer = np.broadcast_to(interpolated(answer, values.shape[2:]), values.shape)
        shades = answer[holes] / 255
        if name == UNCERTAINTY:
            stored = np.zeros(values.shape, np.float32)
            stored[holes] = shades
            stored = stack.deviations(stored, span)
        else:
            stored = values.copy()
            stored[holes] = from_shades(shades, span, values.dtype)
        stack.write(
            stored, partial(_free_path, folder / name, stack.name, names), name != UNCERTAINTY
        )


def _free_path(folder: Path, own: str, names: Collection[str], suffixes: list[str]) -> Path:
    """Return the stack's name, with suffixes added until it suits the format and is free."""
    name = own
    while (
        not name.lower().endswith(tuple(suffixes))
        or (name != own and name.lower() in names)
        or (folder / name).exists()
    ):
        name += suffixes[0]
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    return folder / name
