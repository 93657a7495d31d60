"""A user's table as `fill` needs it: folds to check on, gaps to fill, and its files to write."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...contract.check_holes import FEWEST_EXAMPLES, too_little
from ...contract.completions import Completions
from ...contract.examples import Mask
from ...contract.fillable import COMPLETED, UNCERTAINTY, Fillable, Filled, Finding, Fold
from ...contract.filler import Gaps
from ...contract.summary import summary_of
from ...errors import UsageError
from . import long_form, report
from .folds import own_folds, taught_folds
from .loading import Loaded
from .table import Table
from .writing import Writer

FAR = 3  # deviations beyond the training values, from which a column is taken to have other units


class FillableTable(Fillable):
    """A table that was read, with any other that is there only to learn from.

    Attributes:
        rows: The places of the rows that have something known, or something to fill.
        table: What the model completes.
        holes: Its cells that get a value in the files.
        holed: Its row for each of the writer's `rows`.
    """

    models = ("gaussian", "masked-diffusion")
    floor = "mean"
    imputes = True
    table: Table
    train: Table

    def __init__(self, name: str, loaded: Loaded) -> None:
        self.name, self.loaded, self.writer = name, loaded, Writer(loaded)
        self.columns = [column.name for column in loaded.table.columns]
        self._arrange()
        if (count := self.train.observed.any(1).sum()) < FEWEST_EXAMPLES:
            raise too_little(f"{count} rows, where it takes {FEWEST_EXAMPLES}")
        if self.train is not self.table:
            _check_alike(self.table, self.holes, self.train)
        self.folds = self._folds()
        if not self.folds:
            raise too_little("hardly any row shows what the others lack")

    def _arrange(self) -> None:
        """Set the attributes that say what is filled, and what is learned from."""
        writer, loaded = self.writer, self.loaded
        self.summary = summary_of(self.name, {"": writer.table}, *loaded.notes(), *writer.notes)
        self.rows = np.union1d(np.flatnonzero(writer.table.observed.any(1)), writer.rows)
        self.table, taught = writer.table[self.rows], loaded.table[len(writer.table) :]
        self.holes, self.holed = writer.holes()[self.rows], np.searchsorted(self.rows, writer.rows)
        self.train = taught[taught.observed.any(1)] if len(taught) else self.table

    def _folds(self) -> list[Fold]:
        if self.train is self.table:
            return own_folds(self.table, self.holes)
        return taught_folds(self.table, self.holes, self.train)

    def batches(self) -> Iterator[Gaps]:
        yield Gaps(self.table, ~self.table.observed)

    def settled(self, gaps: Gaps, answers: Completions) -> Filled:
        """Keep the answers to what each column can hold, and to the schema's rules."""
        drawn = gaps.whole(np.empty((0, gaps.count)) if answers.draws is None else answers.draws)
        given = answers.prediction
        best = gaps.shown.typical(drawn) if given is None else gaps.whole(given)
        best, drawn = self.writer.completer.settled(gaps.shown.taken_as((Table,)), best, drawn)
        return Filled(best[gaps.wanted], drawn[:, gaps.wanted])

    def columns_of(self, gaps: Gaps) -> NDArray[np.intp]:
        return gaps.wanted.nonzero()[1]

    def are_written(self, gaps: Gaps) -> Mask:
        return self.holes[gaps.wanted]

    def squares(self, gaps: Gaps, some: NDArray[Any], others: NDArray[Any]) -> NDArray[Any]:
        """Return a number's squared difference in its own units, and 1 for another category."""
        return np.where(self._are_categories(gaps), some != others, np.square(some - others))

    def uncertainty(self, gaps: Gaps, squares: NDArray[Any]) -> NDArray[Any]:
        """Return a number's standard deviation, and the chance that a category is wrong."""
        return np.where(self._are_categories(gaps), squares.clip(max=1), np.sqrt(squares))

    def error_in_words(self, column: int, square: float) -> str:
        if self.table.categorical[column]:
            return f"{min(square, 1):.0%} wrong"
        return f"± {float(f'{square**0.5:.3g}'):,g}"

    def write(self, gaps: Gaps, fillings: Mapping[str, NDArray[Any]], folder: Path) -> Any:
        holed, made = self.holed, {}
        for name, filling in fillings.items():
            write = self.writer.write_uncertainty if name == UNCERTAINTY else self.writer.write
            made[name] = write(gaps.whole(filling)[holed], folder / name)
        draws = [one for name, one in fillings.items() if name not in (COMPLETED, UNCERTAINTY)]
        self._drawn = np.array(draws or [fillings[COMPLETED]])[:, self.are_written(gaps)]
        if made[COMPLETED] is not None:
            return made
        if draws:
            completions = (self.writer.as_written(gaps.whole(one)[holed]) for one in draws)
            long_form.write(self.loaded, self.rows, completions, folder / "draws.csv")
        return None

    def report(self, verdict: str, findings: Sequence[Finding]) -> str:
        columns = self.holes.nonzero()[1]
        filled = [self._drawn[:, columns == at].ravel() for at in range(len(self.columns))]
        schema, table = self.loaded.schema.toml(), self.table.taken_as((Table,))
        return report.page(
            self.name, self.summary, verdict, findings, table, self.holes, filled, schema
        )

    def _are_categories(self, gaps: Gaps) -> Mask:
        return self.table.categorical[self.columns_of(gaps)]


def _check_alike(table: Table, holes: Mask, taught: Any) -> None:
    """Refuse training rows that lack a column with gaps, or that have a column in other units."""
    for at, column in enumerate(table.columns):
        own, theirs = (one.values[one.observed[:, at], at] for one in (table, taught))
        if holes[:, at].any() and not len(theirs):
            raise UsageError(
                f"--train has no value of {column.name}, so its gaps cannot be filled from there. "
                f"Leave --train out, or give --ignore {column.name!r}."
            )
        if len(own) and len(theirs) and not column.categories:
            low, high = np.quantile(theirs, [0.01, 0.99], method="nearest")
            reach, middle = FAR * taught.scales.deviations[at], np.median(own)
            if (
                not low - reach <= middle <= high + reach
                and not theirs.min() <= middle <= theirs.max()
            ):
                raise UsageError(
                    f"{column.name} is about {middle:g} here, and from {low:g} to {high:g} in "
                    f"--train. Bring both to one unit, or give --ignore {column.name!r}."
                )
