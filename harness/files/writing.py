"""A model's answers, written into the holes of the files that they are about."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .shades import Span, from_shades
from .stacks import Stack

COMPLETED, UNCERTAINTY = "completed", "uncertainty"

Answers = dict[str, NDArray[Any]]  # by folder: (image, channel, row, column), in levels


def write(stack: Stack, span: Span, answers: Answers, levels: int, folder: Path) -> None:
    """The file is read again, so that known pixels keep their size, type and every bit."""
    from .resizing import interpolated

    pixels = stack.read()
    values, holes = pixels.values, np.broadcast_to(~pixels.known, pixels.values.shape)
    for name, answer in answers.items():
        answer = answer.mean(1, keepdims=True) if answer.shape[1] > values.shape[1] else answer
        answer = np.broadcast_to(interpolated(answer, values.shape[2:]), values.shape)
        shades = answer[holes] / np.float32(levels - 1)
        if name == UNCERTAINTY:
            stored = np.zeros(values.shape, np.float32)
            stored[holes] = shades
            stored = stack.deviations(stored, span[1] - span[0])
        else:
            stored = values.copy()
            stored[holes] = from_shades(shades, span, values.dtype)
        stack.write(stored, folder / name)
