"""Fills tables, and writes them in their own format."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...contract.examinee import Examinee
from ...contract.examples import chunk_size
from ...contract.fillable import (
    COMPLETED,
    FEWEST_EXAMPLES,
    UNCERTAINTY,
    Check,
    Fillable,
    too_little,
    with_own_holes,
    without,
)
from ...contract.queries import PREDICT, SAMPLE
from ...contract.summary import summary_of
from .loading import load
from .reading import Reading
from .table import Table
from .writing import Writer


class FillableTable(Fillable):
    """The table at a place or in a DataFrame, with any other that is there only to learn from."""

    models = ("gaussian", "masked-diffusion")
    unit = "of a column's standard deviation, with 1 for a wrong category"

    def __init__(self, name: str, own: Any, others: Any, reading: Reading) -> None:
        self.loaded = loaded = load(own, reading, others)
        self.writer = Writer(loaded)
        self.table, taught = self.writer.table, loaded.table[len(self.writer.table) :]
        some, taught = (one[one.observed.any(1)] for one in (self.table, taught))
        if (count := len(some if others is None else taught)) < FEWEST_EXAMPLES:
            raise too_little(f"{count} rows, where it takes {FEWEST_EXAMPLES}")
        rows, kept = with_own_holes(some, trained_on=others is None)
        self.train = without(some, rows, kept) if others is None else taught
        self._truth, self._shown = some[rows], some[rows].keep(kept)
        self._hidden = self._truth.observed & ~self._shown.observed
        self._scales = loaded.table.moments()[1]
        self.summary = summary_of(name, {"": self.table}, *loaded.notes(), *self.writer.notes)

    def check(self, model: Examinee, draws: int) -> Check:
        completed, drawn = self._ask(model, self._shown, draws)
        errors = self._squares(completed, self._truth.values)[self._hidden]
        return Check(
            errors, self._variances(completed, drawn)[self._hidden] if len(drawn) else None
        )

    def write(self, model: Examinee, draws: int, check: Check, folder: Path) -> dict[str, Any]:
        completed, drawn = self._ask(model, self.table[self.writer.rows], draws)
        answers = {COMPLETED: completed} | {f"draw-{n}": one for n, one in enumerate(drawn, 1)}
        made = {name: self.writer.write(one, folder / name) for name, one in answers.items()}
        if len(drawn):
            errors = self._uncertainty(self._variances(completed, drawn), check)
            made[UNCERTAINTY] = self.writer.write_uncertainty(errors, folder / UNCERTAINTY)
        return {name: frame for name, frame in made.items() if frame is not None}

    def _ask(self, model: Examinee, table: Table, draws: int) -> tuple[NDArray[Any], NDArray[Any]]:
        """The completed rows, and their draws."""
        completed, drawn = (
            table.values.copy(),
            np.empty((draws * model.offers(SAMPLE), *table.values.shape)),
        )
        for rows in model.chunks(len(table), "filling", chunk_size(table)):
            if len(drawn):
                drawn[:, rows] = model.ask(SAMPLE, table[rows], draws)
            predicts = model.offers(PREDICT)
            completed[rows] = (
                model.ask(PREDICT, table[rows]) if predicts else table[rows].typical(drawn[:, rows])
            )
        return self.writer.completer.settled(table, completed, drawn)

    def _squares(self, some: NDArray[Any], others: NDArray[Any]) -> NDArray[Any]:
        return np.where(
            self.table.categorical, some != others, np.square((some - others) / self._scales)
        )

    def _variances(self, completed: NDArray[Any], drawn: NDArray[Any]) -> NDArray[Any]:
        """Of a category, the share of the draws that differ from the completed one."""
        variances = drawn.var(0, ddof=1) / self._scales**2
        return np.where(self.table.categorical, (drawn != completed).mean(0), variances)

    def _uncertainty(self, variances: NDArray[Any], check: Check) -> NDArray[Any]:
        """A number's standard deviation in its own units, or the chance of a wrong category."""
        categorical = self.table.categorical
        checked = np.broadcast_to(categorical, self._hidden.shape)[self._hidden]
        numbers, chances = (check.corrected(variances, among) for among in (~checked, checked))
        return np.where(categorical, chances.clip(max=1), np.sqrt(numbers) * self._scales)
