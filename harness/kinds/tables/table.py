"""Tables as models see them."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from ...contract.answers import Answers
from ...contract.checks import checked_array
from ...contract.completions import Completions
from ...contract.examples import Examples, Mask
from ...contract.splits import Split
from ...errors import AnswerError, UsageError
from ..arrays import frozen_copy
from .column import Column
from .copies import originals
from .made_up import mixed_columns
from .scales import Scales
from .units import in_other_units


@dataclass(frozen=True, init=False, eq=False)
class Table(Examples):
    """A batch of partly observed rows. It holds read-only copies, and no hidden value.

    Attributes:
        values: (row, column) in the data's own units. A category is its index. Hidden entries
            become 0.
        observed: True where a value is known. By default, wherever it is not NaN.
        columns: A `Column` for each. By default, all are numbers.
    """

    values: NDArray[np.float64]
    observed: Mask
    columns: tuple[Column, ...]

    noun = "rows"
    in_sample = shuffled = True

    def __init__(
        self,
        values: NDArray[Any],
        observed: Mask | None = None,
        columns: Sequence[Column] | None = None,
    ) -> None:
        values = np.asarray(values, float)
        if values.ndim != 2 or (columns is not None and len(columns) != values.shape[1]):
            raise UsageError(f"A table needs values of shape (row, column), not {values.shape}.")
        numbers = [Column(f"column {at}") for at in range(1, values.shape[1] + 1)]
        known = ~np.isnan(values) if observed is None else _full_mask(observed, values.shape)
        self._adopt(np.where(known, values, 0), known, tuple(columns or numbers))
        if problem := self._misfit(self.values, self.whole):
            raise UsageError(f"The table has {problem}")

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> Self:
        return self._derived(self.values[rows], self.observed[rows])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.values, self.observed, self.columns)  # copies stay read-only

    @property
    def form(self) -> tuple[Column, ...]:
        """What two parts of a dataset must share."""
        return self.columns

    @property
    def categorical(self) -> Mask:
        """(column,): True for a column of categories."""
        return np.array([column.kind == "category" for column in self.columns])

    @property
    def unordered(self) -> Mask:
        """(column,): True for a column of categories that have no order."""
        return self.categorical & ~np.array([column.ordered for column in self.columns])

    @cached_property
    def scales(self) -> Scales:
        """The scales of the known cells, which one wild cell does not distort."""
        return Scales.of(self.values, self.observed)

    @property
    def whole(self) -> Mask:
        """(column,): True for a column of integers or categories."""
        return np.array([column.kind != "number" for column in self.columns])

    def describe(self) -> str:
        """Say how many columns there are of each kind."""
        kinds = Counter(column.kind for column in self.columns).most_common()
        return f"{len(self.columns)} columns ({', '.join(f'{n} {kind}' for kind, n in kinds)})"

    @classmethod
    def made_up(cls, count: int, rng: np.random.Generator) -> list[list[Split]]:
        """Return one table of mixed columns."""
        columns = mixed_columns(count, rng)
        return [[Split(cls(np.stack(list(columns.values()), 1), columns=list(columns)))]]

    def in_other_units(self) -> tuple[Any, Callable[[NDArray[Any]], NDArray[Any]]]:
        """Return the numbers with other offsets and units, and what converts an answer back."""
        return in_other_units(self)

    @classmethod
    def picture(cls, answers: Answers, case: int, completions: NDArray[Any] | None) -> str:
        """Return a line for each hidden cell, with its completions or else its truth."""
        rows, lines = answers.truth[None, case] if completions is None else completions, []
        for at in np.flatnonzero(answers.hidden[case]):
            column = msgspec.convert(answers.columns[at], Column, from_attributes=True)
            names = column.categories
            texts = (names[int(value)] if names else f"{value:.6g}" for value in rows[:, at])
            lines.append(f"{column.name}: {', '.join(texts)}")
        return "\n".join(lines)

    def identities(self) -> NDArray[np.bytes_]:
        """Bytes for each row, which equal rows share."""
        marked = np.where(self.observed, self.values + 0.0, np.inf)  # the sum turns -0 into 0
        return marked.view(f"S{marked.itemsize * len(self.columns)}")[:, 0]

    def originals(self) -> NDArray[np.intp]:
        """Return a key for each row. Equal rows share one only where chance cannot explain them."""
        return originals(np.where(self.observed, self.values, np.inf), self.identities())

    def keep(self, observed: Mask) -> Self:
        """These rows with every cell outside `observed` hidden as well."""
        known = self.observed & _full_mask(observed, self.values.shape)
        return self._derived(np.where(known, self.values, 0), known)

    def moments(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Each column's mean and standard deviation over its known cells. 1 stands in for 0."""
        # About a known value of each, so that a constant column has no rounding to measure.
        origins = self.values[self.observed.argmax(0), np.arange(len(self.columns))]
        offsets, counts = (self.values - origins) * self.observed, self.observed.sum(0).clip(1)
        means = offsets.sum(0) / counts
        deviations = np.sqrt(np.square((offsets - means) * self.observed).sum(0) / counts)
        return origins + means, np.where(deviations > 0, deviations, 1)

    def distances(self, some: NDArray[Any], others: NDArray[Any]) -> NDArray[np.float64]:
        """How far apart two completions are in each cell, on this table's `scales`.

        Two categories that have no order are 1 apart.
        """
        gaps = abs(self.scales.measured(some) - self.scales.measured(others))
        return np.where(self.unordered, some != others, gaps)

    def typical(self, draws: NDArray[Any]) -> NDArray[np.float64]:
        """Of (draw, row, column): each number's mean, and each category's commonest index."""
        found = draws.mean(0)
        for at in np.flatnonzero(self.categorical):
            count = len(self.columns[at].categories)
            votes = (draws[..., at].astype(int) + count * np.arange(len(self))).ravel()
            found[:, at] = (
                np.bincount(votes, minlength=count * len(self)).reshape(-1, count).argmax(1)
            )
        return np.where(self.observed, self.values, found)

    def to_pandas(self) -> Any:
        """A DataFrame, with NaN for what is hidden."""
        import pandas as pd

        def series(column: Column, values: NDArray[Any], known: Mask) -> Any:
            if not column.categories:
                return np.where(known, values, np.nan)
            codes = np.where(known, values, -1).astype(int)
            return pd.Categorical.from_codes(codes, list(column.categories))

        parts = map(series, self.columns, self.values.T, self.observed.T)
        return pd.DataFrame(dict(enumerate(parts))).set_axis([c.name for c in self.columns], axis=1)

    def holding(self, values: NDArray[Any], observed: Mask | None = None) -> Self:
        """Other rows with the same columns."""
        return type(self)(values, observed, self.columns)

    def checked_draws(self, answer: Any, draws: int) -> NDArray[np.float64]:
        return self._checked(answer, (draws, *self.values.shape), self.whole)

    def checked_prediction(self, answer: Any) -> NDArray[np.float64]:
        return self._checked(answer, self.values.shape, self.categorical)

    def write_cases(self, folder: Path, name: str) -> Path:
        """Write the rows as CSV, with nothing in a hidden cell, and return the file."""
        from .cases import write_cases  # it loads pandas

        return write_cases(self, folder / f"{name}.csv")

    def legend(self) -> dict[str, Any]:
        """Return the columns, for `cases.json`."""
        return {"columns": self.columns}

    def read_answers(self, path: Path, draws: int, scratch: Path) -> Completions:
        """Read and check a folder with a CSV file for each draw, one of the prediction, or both."""
        from .cases import read_answers

        return read_answers(path, self, draws, scratch)

    def _checked(self, answer: Any, shape: tuple[int, ...], whole: Mask) -> NDArray[np.float64]:
        values = np.where(self.observed, self.values, checked_array(answer, shape))
        if problem := self._misfit(values, whole):
            raise AnswerError(f"returned {problem}")
        return values

    def _misfit(self, values: NDArray[np.float64], whole: Mask) -> str | None:
        """The first value that its column cannot hold, and what it can."""
        counts = np.array([len(column.categories) for column in self.columns])
        wrong = ~np.isfinite(values) | (whole & (values != values.round()))
        wrong |= (counts > 0) & ((values < 0) | (values >= counts))
        if not wrong.any():
            return None
        place = np.unravel_index(wrong.argmax(), wrong.shape)
        column, count = self.columns[place[-1]], counts[place[-1]]
        wanted = f"an index in 0..{count - 1}" if count else f"a finite {column.kind}"
        return f"{values[place]:g} in the column {column.name}; expected {wanted}."

    def _derived(self, values: NDArray[np.float64], observed: Mask) -> Self:
        table = object.__new__(type(self))
        table._adopt(values, observed, self.columns)
        return table

    def _adopt(self, values: NDArray[Any], observed: Mask, columns: tuple[Column, ...]) -> None:
        values, observed = frozen_copy(values, float), frozen_copy(observed, bool)
        vars(self).update(values=values, observed=observed, columns=columns)


def _full_mask(observed: Any, shape: tuple[int, ...]) -> Mask:
    observed = np.asarray(observed)
    if observed.dtype != bool:
        raise UsageError(f"A mask must be bool, with True for known cells, not {observed.dtype}.")
    try:
        return np.broadcast_to(observed, shape)
    except ValueError:
        raise UsageError(
            f"A mask of shape {observed.shape} does not fit a table {shape}."
        ) from None
