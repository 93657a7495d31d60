"""Fills tables, and writes them in their own format."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...contract.completions import Completions
from ...contract.fillable import UNCERTAINTY, Check, Fillable, Filled
from ...contract.filler import Gaps
from ...contract.summary import summary_of
from .loading import load
from .reading import Reading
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
        super().__init__(name, some, None if others is None else taught)
        self._scales = loaded.table.moments()[1]
        self.summary = summary_of(name, {"": self.table}, *loaded.notes(), *self.writer.notes)

    def batches(self) -> Iterator[Gaps]:
        rows = self.table[self.writer.rows]
        yield Gaps(rows, ~rows.observed)

    def settled(self, gaps: Gaps, answers: Completions) -> Filled:
        """Keep the answers to what each column can hold, and to the schema's rules."""
        drawn = gaps.whole(np.empty((0, gaps.count)) if answers.draws is None else answers.draws)
        given = answers.prediction
        best = gaps.shown.typical(drawn) if given is None else gaps.whole(given)
        best, drawn = self.writer.completer.settled(gaps.shown, best, drawn)
        return Filled(best[gaps.wanted], drawn[:, gaps.wanted])

    def squares(self, gaps: Gaps, some: NDArray[Any], others: NDArray[Any]) -> NDArray[Any]:
        column = gaps.wanted.nonzero()[1]
        numbers = np.square((some - others) / self._scales[column])
        return np.where(self.table.categorical[column], some != others, numbers)

    def variances(self, gaps: Gaps, filled: Filled) -> NDArray[Any]:
        """Return a number's variance, or the share of the draws that differ from a category."""
        column = gaps.wanted.nonzero()[1]
        numbers = filled.draws.var(0, ddof=1) / self._scales[column] ** 2
        differing = (filled.draws != filled.best).mean(0)
        return np.where(self.table.categorical[column], differing, numbers)

    def uncertainty(self, gaps: Gaps, filled: Filled, check: Check) -> NDArray[Any]:
        """Return a number's standard deviation in its own units, or a wrong category's chance."""
        categorical, column = self.table.categorical, gaps.wanted.nonzero()[1]
        checked, variances = (
            categorical[self.checks[0].wanted.nonzero()[1]],
            self.variances(gaps, filled),
        )
        numbers, chances = (check.corrected(variances, among) for among in (~checked, checked))
        deviations = np.sqrt(numbers) * self._scales[column]
        return np.where(categorical[column], chances.clip(max=1), deviations)

    def write(self, gaps: Gaps, fillings: Mapping[str, NDArray[Any]], folder: Path) -> Any:
        made = {}
        for name, filling in fillings.items():
            write = self.writer.write_uncertainty if name == UNCERTAINTY else self.writer.write
            made[name] = write(gaps.whole(filling), folder / name)
        return {name: frame for name, frame in made.items() if frame is not None}
