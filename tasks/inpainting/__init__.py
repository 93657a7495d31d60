"""Inpainting: fill in hidden pixels or cells."""

import harness

from . import holes
from .task import Inpainting

__all__ = ["Inpainting"]


@harness.hookimpl
def harness_tasks() -> dict[str, type]:
    return {
        "inpaint-12x12": holes.Hole,
        "inpaint-{height}x{width}": holes.Hole,
        "half-image": holes.Half,
        "strokes": holes.Strokes,
        "dropout-50": holes.Dropout,
        "dropout-{rate}": holes.Dropout,
        "own-holes": holes.OwnHoles,
        "outage-20": holes.Outage,
        "outage-{rate}": holes.Outage,
        "blackout-20": holes.Blackout,
        "blackout-{rate}": holes.Blackout,
        "mar-25": holes.CellsAtRandom,
        "mar-{rate}": holes.CellsAtRandom,
        "mnar-25": holes.CellsNotAtRandom,
        "mnar-{rate}": holes.CellsNotAtRandom,
        "mar-60-20": holes.AtRandom,
        "mar-{bright}-{dark}": holes.AtRandom,
        "mnar-60-20": holes.NotAtRandom,
        "mnar-{bright}-{dark}": holes.NotAtRandom,
    }
