"""Fills the real gaps with the chosen model, and has the data's own writer store the results."""

from pathlib import Path
from typing import Any

from ..contract.figures import Gallery, png
from ..contract.fillable import COMPLETED, UNCERTAINTY, Check, Fillable
from ..contract.filler import Filler
from ..reports.drawing import draw

PREVIEW = "preview.png"


def write(data: Fillable, filler: Filler, draws: int, check: Check, folder: Path) -> dict[str, Any]:
    """Write the best guess, the draws and the uncertainty. For a DataFrame, return them."""
    frames: dict[str, Any] = {}
    for gaps in data.batches():
        filled = data.settled(gaps, filler.fill(gaps, draws))
        fillings = {COMPLETED: filled.best}
        fillings |= {f"draw-{number}": one for number, one in enumerate(filled.draws, 1)}
        if len(filled.draws):
            fillings[UNCERTAINTY] = data.uncertainty(gaps, filled, check)
        frames |= data.write(gaps, fillings, folder) or {}
    if data.preview:
        strips = {
            name: Gallery(caption="", shared={}, own=png(one)) for name, one in data.preview.items()
        }
        (folder / PREVIEW).write_bytes(draw(strips, {}, ["png"])[0])
    return frames
