"""A model's answers, written into the holes of the files that they are about."""

from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .resizing import interpolated
from .shades import Span, from_shades
from .stacks import Stack

COMPLETED, UNCERTAINTY = "completed", "uncertainty"

Answers = dict[str, NDArray[Any]]  # by folder: (image, channel, row, column), in greys of 0..255


def write(stack: Stack, span: Span, answers: Answers, folder: Path, names: Collection[str]) -> None:
    """Write a stack with each answer in its holes. `names` are all the stacks', in lower case.

    The file is read again, so that known pixels keep their size, type and every bit.
    """
    pixels = stack.read()
    values, holes = pixels.values, np.broadcast_to(~pixels.known, pixels.values.shape)
    for name, answer in answers.items():
        answer = answer.mean(1, keepdims=True) if answer.shape[1] > values.shape[1] else answer
        answer = np.broadcast_to(interpolated(answer, values.shape[2:]), values.shape)
        shades = answer[holes] / np.float32(255)
        if name == UNCERTAINTY:
            stored = np.zeros(values.shape, np.float32)
            stored[holes] = shades
            stored = stack.deviations(stored, span[1] - span[0])
        else:
            stored = values.copy()
            stored[holes] = from_shades(shades, span, values.dtype)
        stack.write(
            stored, partial(_free_path, folder / name, stack.name, names), name != UNCERTAINTY
        )


def _free_path(folder: Path, own: str, names: Collection[str], suffixes: list[str]) -> Path:
    """The stack's name, with a suffix added until it suits the format and is nobody else's."""
    name = own
    while (
        not name.lower().endswith(tuple(suffixes))
        or (name != own and name.lower() in names)
        or (folder / name).exists()
    ):
        name += suffixes[0]
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    return folder / name
