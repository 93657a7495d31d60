"""Fills the real gaps with the chosen model, and has the data's own writer store the results."""

from pathlib import Path
from typing import Any

import numpy as np

from ..contract.completions import Completions
from ..contract.fillable import COMPLETED, REPORT, UNCERTAINTY, Fillable
from ..contract.filler import Gaps
from ..contract.queries import PREDICT, SAMPLE
from .calibrating import Calibration
from .checking import variances
from .choosing import Choice
from .findings import findings_of, tell
from .previewing import preview

PREVIEW = "preview.png"


def write(data: Fillable, choice: Choice, draws: int, folder: Path) -> dict[str, Any]:
    """Write the best guess, the draws and the uncertainty. For a DataFrame, return them."""
    frames, width = dict[str, Any](), len(data.columns)
    has_draws = choice.model.offers(SAMPLE)
    calibration = Calibration.of(choice.check, choice.floor, width) if has_draws else None
    counts, squares = np.zeros((2, width))
    for gaps in data.batches():
        filled = data.settled(gaps, _answers(data, choice, gaps, draws))
        columns, written = data.columns_of(gaps), data.are_written(gaps)
        counts += np.bincount(columns[written], minlength=width)
        fillings = {COMPLETED: filled.best}
        if calibration:
            expected = calibration.expected(columns, variances(data, gaps, filled))
            squares += np.bincount(columns[written], expected[written], width)
            fillings |= {f"draw-{number}": one for number, one in enumerate(filled.draws, 1)}
            fillings[UNCERTAINTY] = data.uncertainty(gaps, expected)
        frames |= data.write(gaps, fillings, folder) or {}
    findings = findings_of(data, choice, counts, squares if calibration else None)
    tell(data, choice, findings)
    if page := not frames and data.report(choice.verdict, findings):
        (folder / REPORT).write_text(page, "utf-8")
    if data.preview:
        (folder / PREVIEW).write_bytes(preview(data.preview))
    return frames


def _answers(data: Fillable, choice: Choice, gaps: Gaps, draws: int) -> Completions:
    filler, model = data.filler(choice.name, choice.model), choice.model
    if not (data.imputes and model.offers(SAMPLE)):
        return filler.fill(gaps, draws)
    prediction = filler.fill(gaps, 0).prediction if model.offers(PREDICT) else None
    imputed = model.impute(data.train, draws, None if gaps.shown is data.train else gaps.shown)
    return Completions(imputed[:, gaps.wanted], prediction)
