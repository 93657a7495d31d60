"""Series as models see them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ...contract.completions import Completions
from ...contract.examples import Examples, Mask
from ...contract.splits import Split
from ...errors import UsageError
from ..arrays import frozen_copy
from ..tables.column import Column
from ..tables.table import Table
from .made_up import wandering_columns

TEST_SHARE = 6  # one step or one run in so many
MANY_RUNS = 20  # which give an interval of their own. Fewer are cut into stretches for it.
STRETCHES, SHORTEST_STRETCH = 40, 8


@dataclass(frozen=True, init=False, eq=False)
class Series(Table):
    """A table whose rows are steps in time, in one or more runs. One run is one example.

    So `len` counts runs, and an index chooses runs.

    Attributes:
        values: (row, column), as a table's, with the runs end to end.
        observed: True where a value is known. By default, wherever it is not NaN.
        columns: A `Column` for each. By default, all are numbers.
        starts: (run + 1,): the row at which each run starts, and last the number of rows. By
            default there is one run.
        times: (row,): rising within each run. By default, the steps are counted. NumPy's dates
            become seconds since 1970.
        dated: True if the times are such seconds, so that they have days and weeks.
        window: The length of the runs into which a test part is cut, or None.
    """

    starts: NDArray[np.intp]
    times: NDArray[np.float64]
    dated: bool
    window: int | None

    noun = "runs"
    in_sample = False

    def __init__(
        self,
        values: NDArray[Any],
        observed: Mask | None = None,
        columns: Sequence[Column] | None = None,
        starts: Sequence[int] | NDArray[Any] | None = None,
        times: NDArray[Any] | None = None,
        dated: bool = False,
        window: int | None = None,
    ) -> None:
        super().__init__(values, observed, columns)
        rows = len(self.values)
        starts = np.asarray([0, rows] if starts is None else starts)
        if starts.ndim != 1 or starts[0] or starts[-1] != rows or (np.diff(starts) <= 0).any():
            raise UsageError(f"The starts of a series must rise from 0 to its {rows} rows.")
        times = np.arange(rows) - starts[:-1].repeat(np.diff(starts)) if times is None else times
        if (times := np.asarray(times)).dtype.kind == "M":
            times, dated = (times - np.datetime64(0, "s")) / np.timedelta64(1, "s"), True
        self._order(starts, times, dated, window)
        if times.shape != (rows,) or not (np.diff(times)[self.steps[1:] > 0] > 0).all():
            raise UsageError("A series needs a time for each row, and they must rise in each run.")

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, runs: Any) -> Self:
        return self.between(self.starts[:-1][runs], self.starts[1:][runs])

    def __reduce__(self) -> tuple[Any, ...]:
        order = self.starts, self.times, self.dated, self.window
        return type(self), (self.values, self.observed, self.columns, *order)

    @property
    def table(self) -> Table:
        """The same cells with no order."""
        table = object.__new__(Table)
        vars(table).update(values=self.values, observed=self.observed, columns=self.columns)
        return table

    @property
    def lengths(self) -> NDArray[np.intp]:
        """(run,): the number of steps in each."""
        return np.diff(self.starts)

    @property
    def runs(self) -> NDArray[np.intp]:
        """(row,): the run to which each belongs."""
        return np.arange(len(self)).repeat(self.lengths)

    @property
    def steps(self) -> NDArray[np.intp]:
        """(row,): how many rows of its run come before each."""
        return np.arange(self.starts[-1]) - self.starts[:-1].repeat(self.lengths)

    def between(self, firsts: NDArray[Any], ends: NDArray[Any]) -> Self:
        """Return a run for each of these ranges of rows. A range must lie within one run."""
        lengths = np.atleast_1d(ends - firsts)
        starts = np.concatenate([[0], lengths.cumsum()])
        rows = np.arange(starts[-1]) + (firsts - starts[:-1]).repeat(lengths)
        part = super()._derived(self.values[rows], self.observed[rows])
        part._order(starts, self.times[rows], self.dated, self.window)
        return part

    def in_runs_of(self, length: int) -> Self:
        """Return the runs cut into pieces of this length. The last of each may be shorter."""
        firsts = np.flatnonzero(self.steps % length == 0)
        return self.between(firsts, np.append(firsts[1:], len(self.values)))

    def holes_for(self, other: Table, rng: np.random.Generator) -> Mask:
        """Return a mask for other rows that has the holes of this series, from a random step on."""
        rows = rng.integers(len(self.values)) + np.arange(len(other.values))
        return self.observed[rows % len(self.values)]

    def taken_as(self, kinds: tuple[type, ...]) -> Examples:
        """Return the plain table to a model of tables."""
        knows_series = any(issubclass(kind, Series) for kind in kinds)
        return self.table if Table in kinds and not knows_series else self

    def stretches(self) -> NDArray[np.intp]:
        """Return the first row of each run, or of about 40 stretches if the runs are few."""
        if len(self) >= MANY_RUNS:
            return self.starts[:-1]
        length = max(len(self.values) // STRETCHES, SHORTEST_STRETCH)
        return np.flatnonzero(self.steps % length == 0)

    def identities(self) -> NDArray[Any]:
        """Return a key for each run, which equal runs share."""
        return Examples.identities(self)

    def originals(self) -> NDArray[Any]:
        """Return a key for each run. Short runs can be equal by chance, so each has its own."""
        return np.arange(len(self))

    def cut(self) -> tuple[Self, Self] | None:
        """Hold out a sixth of the runs, or the last sixth of each if there are under six."""
        if len(self) >= TEST_SHARE:
            if not self.window:
                return None
            train, test = (one.images for one in Split(self._windowed(None)).hold_out())
        else:
            firsts, ends = self.starts[:-1], self.starts[1:]
            middles = ends - self.lengths // TEST_SHARE
            train = self.between(firsts, middles)
            test = self.between(middles[middles < ends], ends[middles < ends])
        return train._windowed(self.window), test._windowed(self.window).for_testing()

    def for_testing(self) -> Self:
        """Return the runs cut to the length of the `window`, if there is one."""
        return self.in_runs_of(self.window) if self.window else self

    def holding(self, values: NDArray[Any], observed: Mask | None = None) -> Self:
        """Return the same runs with other values."""
        order = self.starts, self.times, self.dated, self.window
        return type(self)(values, observed, self.columns, *order)

    def typical(self, draws: NDArray[Any]) -> NDArray[np.float64]:
        """Of (draw, row, column): each number's mean, and each category's commonest index."""
        return self.table.typical(draws)

    @classmethod
    def made_up(cls, count: int, rng: np.random.Generator) -> list[list[Split]]:
        """Return short hourly runs of unequal lengths, with mixed columns."""
        starts = np.concatenate([[0], rng.integers(4, 12, count).cumsum()])
        columns = wandering_columns(starts[-1], rng)
        hours = np.arange(starts[-1]).astype("datetime64[h]")
        values = np.stack(list(columns.values()), 1)
        return [[Split(cls(values, None, list(columns), starts, hours))]]

    def write_cases(self, folder: Path, name: str) -> Path:
        """Write the rows as CSV, after the columns `.run` and `.time`, and return the file."""
        values = np.column_stack([self.runs + 1, self.times, self.values])
        observed = np.pad(self.observed, [(0, 0), (2, 0)], constant_values=True)
        columns = Column(".run", "integer"), Column(".time"), *self.columns
        return Table(values, observed, columns).write_cases(folder, name)

    def legend(self) -> dict[str, Any]:
        """Return the columns, and whether the times are dates, for `cases.json`."""
        return super().legend() | {"dated": self.dated}

    def read_answers(self, path: Path, draws: int, scratch: Path) -> Completions:
        """Read and check answers as a table's. They may leave out `.run` and `.time`."""
        return self.table.read_answers(path, draws, scratch)

    def _windowed(self, window: int | None) -> Self:
        other = self._derived(self.values, self.observed)
        vars(other)["window"] = window
        return other

    def _derived(self, values: NDArray[np.float64], observed: Mask) -> Self:
        other = super()._derived(values, observed)
        other._order(self.starts, self.times, self.dated, self.window)
        return other

    def _order(
        self, starts: NDArray[Any], times: NDArray[Any], dated: bool, window: int | None
    ) -> None:
        starts, times = frozen_copy(starts, np.intp), frozen_copy(times, float)
        vars(self).update(starts=starts, times=times, dated=dated, window=window)
