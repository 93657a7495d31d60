"""Inpainting: fill in hidden pixels or cells."""

import harness

from . import kinds
from .task import Inpainting

__all__ = ["Inpainting"]


@harness.hookimpl
def harness_tasks() -> dict[str, type]:
    return {
        "inpaint-12x12": kinds.Hole,
        "inpaint-{height}x{width}": kinds.Hole,
        "half-image": kinds.Half,
        "strokes": kinds.Strokes,
        "dropout-50": kinds.Dropout,
        "dropout-{rate}": kinds.Dropout,
        "own-holes": kinds.OwnHoles,
        "mar-25": kinds.CellsAtRandom,
        "mar-{rate}": kinds.CellsAtRandom,
        "mnar-25": kinds.CellsNotAtRandom,
        "mnar-{rate}": kinds.CellsNotAtRandom,
        "mar-60-20": kinds.AtRandom,
        "mar-{bright}-{dark}": kinds.AtRandom,
        "mnar-60-20": kinds.NotAtRandom,
        "mnar-{bright}-{dark}": kinds.NotAtRandom,
    }
