"""Gaps, and a model that is asked about those alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .completions import Completions
from .examinee import Examinee
from .examples import Mask, chunks_of
from .queries import PREDICT, SAMPLE


@dataclass(frozen=True, eq=False)
class Gaps:
    """Some examples, and the hidden values that are wanted of them.

    A filling has one entry for each wanted value, in order, since whole pictures may be large.

    Attributes:
        shown: What the model gets.
        wanted: Of the shape of its values.
        truth: For a check: the filling that is right.
        batch: Which of a `Fillable`'s batches these are.
    """

    shown: Any
    wanted: Mask
    truth: Any = None
    batch: int = 0

    @property
    def count(self) -> int:
        return int(np.count_nonzero(self.wanted))

    def whole(self, filling: NDArray[Any]) -> NDArray[Any]:
        """Return the examples' values with a filling in the gaps, or with each of several."""
        shape, dtype = filling.shape[:-1], np.result_type(filling, self.shown.values)
        values = np.broadcast_to(self.shown.values, (*shape, *self.wanted.shape)).astype(dtype, "C")
        values[..., self.wanted] = filling
        return values


class Filler:
    """Fills gaps with a fitted model, a chunk of examples at a time."""

    def __init__(self, model: Examinee) -> None:
        self.model = model

    def fill(self, gaps: Gaps, draws: int) -> Completions:
        """Return the model's draws (draw, value) and prediction (value,), if it offers them."""
        chunks = chunks_of(gaps.shown)
        parts = [
            self._fill_chunk(gaps.shown[rows], gaps.wanted[span], draws)
            for rows, span in self.model.progress(chunks, "filling")
            if gaps.wanted[span].any()
        ]
        drawn: list[Any] = [part.draws for part in parts] or [np.empty((draws, 0), np.uint8)]
        predicted: list[Any] = [part.prediction for part in parts] or [np.empty(0)]
        return Completions(
            np.concatenate(drawn, 1) if draws and self.model.offers(SAMPLE) else None,
            np.concatenate(predicted) if self.model.offers(PREDICT) else None,
        )

    def _fill_chunk(self, shown: Any, wanted: Mask, draws: int) -> Completions:
        whole = self.model.complete(shown, draws)
        return Completions(
            None if whole.draws is None else whole.draws[:, wanted],
            None if whole.prediction is None else whole.prediction[wanted],
        )
