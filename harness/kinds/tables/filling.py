"""Fills tables, and writes them in their own format."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...contract.examinee import Examinee
from ...contract.examples import Mask, chunk_size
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
from ...errors import UsageError
from .columns import Parsed
from .domains import Domain
from .loading import load
from .reading import Reading
from .sheets import Change, Sheet
from .table import Table


class FillableTable(Fillable):
    """The table at a place or in a DataFrame, with any other that is there only to learn from."""

    models = ("gaussian", "masked-diffusion")
    unit = "of a column's standard deviation, with 1 for a wrong category"

    def __init__(self, name: str, own: Any, others: Any, reading: Reading) -> None:
        self.loaded = loaded = load(own, reading, others)
        self.sheets = loaded.sheets[: len(loaded.sheets) - (others is not None)]
        self.starts = np.cumsum([0, *(len(sheet.cells) for sheet in self.sheets)])
        self.table, taught = loaded.table[: self.starts[-1]], loaded.table[self.starts[-1] :]
        self.holes = ~self.table.observed
        for start, end in zip(self.starts, self.starts[1:], strict=False):
            # Spreadsheets save empty rows above and below a table, and those are no records.
            used = (~self.holes[start:end]).any(1) | ~loaded.blank[start:end]
            used = np.maximum.accumulate(used) & np.maximum.accumulate(used[::-1])[::-1]
            self.holes[start:end][~used] = False
        if not self.holes.any():
            raise UsageError("It has nothing to fill. Name any mark of a gap with --missing-value.")
        some, taught = (one[one.observed.any(1)] for one in (self.table, taught))
        if (count := len(some if others is None else taught)) < FEWEST_EXAMPLES:
            raise too_little(f"{count} rows, where it takes {FEWEST_EXAMPLES}")
        rows, kept = with_own_holes(some, trained_on=others is None)
        self.train = without(some, rows, kept) if others is None else taught
        self._truth, self._shown = some[rows], some[rows].keep(kept)
        self._hidden = self._truth.observed & ~self._shown.observed
        whole = loaded.table
        self._domains = [
            Domain.of(column, values[known])
            for column, values, known in zip(
                whole.columns, whole.values.T, whole.observed.T, strict=True
            )
        ]
        self._scales = loaded.table.moments()[1]
        self.summary = summary_of(name, {"": self.table}, *loaded.notes())

    def check(self, model: Examinee, draws: int) -> Check:
        completed, drawn = self._ask(model, self._shown, draws)
        errors = self._squares(completed, self._truth.values)[self._hidden]
        return Check(
            errors, self._variances(completed, drawn)[self._hidden] if len(drawn) else None
        )

    def write(self, model: Examinee, draws: int, check: Check, folder: Path) -> dict[str, Any]:
        rows = np.flatnonzero(self.holes.any(1))
        completed, drawn = self._ask(model, self.table[rows], draws)
        answers = {COMPLETED: completed} | {f"draw-{n}": one for n, one in enumerate(drawn, 1)}
        if len(drawn):
            answers[UNCERTAINTY] = self._uncertainty(self._variances(completed, drawn), check)
        frames = {}
        for name, answer in answers.items():
            values, numeric = np.zeros(self.holes.shape), name == UNCERTAINTY
            values[rows] = answer * self.holes[rows]
            changed = (self.holes | self.table.observed) if numeric else self.holes
            for number, sheet in enumerate(self.sheets):
                own = np.s_[self.starts[number] : self.starts[number + 1]]
                columns = zip(
                    self.loaded.parsed.items(),
                    self._domains,
                    values[own].T,
                    changed[own].T,
                    strict=True,
                )
                changes = {
                    self.loaded.places[number][at]: _change(parsed, domain, cells, wanted, numeric)
                    for (at, parsed), domain, cells, wanted in columns
                    if wanted.any()
                }
                path = folder / name / _paths(self.sheets)[number]
                if (frame := sheet.write(changes, path, numeric)) is not None:
                    frames[name] = frame
        return frames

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
        for at, domain in enumerate(self._domains):
            completed[:, at], drawn[..., at] = domain.confined(completed[:, at], drawn[..., at])
        return completed, drawn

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


def _paths(sheets: list[Sheet]) -> list[Path]:
    """Return a path for each part. Two sheets of one workbook share theirs."""
    names = [Path(Path(sheet.name).name) for sheet in sheets]
    books = {getattr(sheet, "member", None) and sheet.member.where for sheet in sheets}  # type: ignore[attr-defined]
    if len({str(name).casefold() for name in names}) == len(names) or (
        len(books) == 1 and all(books)
    ):
        return names
    return [part / name for part, name in zip(("train", "test"), names, strict=True)]


def _change(
    parsed: Parsed, domain: Domain, cells: NDArray[Any], wanted: Mask, numeric: bool
) -> Change:
    """Numbers get as many decimals as their column has, and its decimal mark."""
    rows = np.flatnonzero(wanted)
    distinct, index = np.unique(cells[rows], return_inverse=True)
    if parsed.stored is not None and not numeric:
        values = parsed.stored[distinct.astype(int)]
        texts = [str(value).strip() for value in values]
    else:
        style = ".4g" if numeric else "z" if domain.decimals is None else f"z.{domain.decimals}f"
        values = np.array([float(format(value, style)) for value in distinct])
        texts = [format(value, style).replace(".", parsed.mark) for value in distinct]
    return Change(rows, values[index], np.array(texts, object)[index].tolist())
