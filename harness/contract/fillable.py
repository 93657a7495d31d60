"""Data with holes, and the check that hides known values in the shapes of those holes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import UsageError
from .examinee import Examinee
from .examples import Examples, Mask
from .holes import second_holes

COMPLETED, UNCERTAINTY = "completed", "uncertainty"
FEWEST_EXAMPLES = 20
FEWEST_CHECKED = 5  # values
MOST_CHECKED = 500  # examples
CHECKED_SHARE = 5  # one example in so many, of those that are also trained on
PRIOR_VALUES = 5  # imagined ones that need no correction, so that a small check cannot overdo it
TRIES = 20  # at a hole that covers some known value


@dataclass(frozen=True)
class Check:
    """How a model did on some known values that it was not shown.

    Attributes:
        errors: Of each, squared.
        variances: Of each one's draws about their mean. None without draws.
    """

    errors: NDArray[Any]
    variances: NDArray[Any] | None

    @property
    def error(self) -> float:
        return float(np.sqrt(self.errors.mean()))

    def spread(self, among: Any = ...) -> float:
        """The variance over the squared error: 1 where the draws are as wide as they should be."""
        assert self.variances is not None
        errors = self.errors[among].sum()
        return float(self.variances[among].sum() / errors) if errors else 1.0

    def corrected(self, variances: NDArray[Any], among: Any = ...) -> NDArray[Any]:
        """The squared errors to expect where draws have these variances."""
        errors, spread = self.errors[among], self.spread(among)
        if not spread:
            return np.full_like(variances, errors.mean())
        return variances / spread ** (errors.size / (errors.size + PRIOR_VALUES))


class Fillable(ABC):
    """A user's files, read.

    Attributes:
        summary: Says what was read, and how it will be filled.
        train: What a model learns from. It lacks the values that the check hides.
        models: Those to choose from if the user names none.
        unit: What an error is measured in.
    """

    summary: str
    train: Examples
    models: Sequence[str] = ()
    unit: str

    @abstractmethod
    def check(self, model: Examinee, draws: int) -> Check: ...

    @abstractmethod
    def write(self, model: Examinee, draws: int, check: Check, folder: Path) -> dict[str, Any]:
        """Write the fillings. Returns what is no file: strips for a preview, or DataFrames."""


def with_own_holes(examples: Any, trained_on: bool) -> tuple[NDArray[np.intp], Mask]:
    """Some of the examples, and what stays of each once it has another's holes too.

    Those that are `trained_on` appear once, and are a small share, as training loses the values.
    """
    rng, holes = np.random.default_rng(0), second_holes(examples)
    rows = rng.permutation(len(examples))[: CHECKED_SHARE * MOST_CHECKED]
    rows = rows if trained_on else np.resize(rows, min(TRIES * len(rows), MOST_CHECKED))
    some, kept = examples[rows], examples.observed[rows]
    for attempt in range(TRIES):
        # Where others teach, a lone example can be checked too: its own hole is moved.
        moved = not trained_on and attempt >= TRIES // 2
        shifts = rng.integers(kept.shape[1:]) * moved
        whole = (kept == some.observed).reshape(len(rows), -1).all(1)
        kept[whole] &= np.roll(holes(some, rng), shifts, range(1, kept.ndim))[whole]
    useful = np.flatnonzero((kept != some.observed).reshape(len(rows), -1).any(1))
    useful = useful[: -(-len(useful) // CHECKED_SHARE)] if trained_on else useful
    if (kept != some.observed)[useful].sum() < FEWEST_CHECKED:
        raise too_little("hardly any example shows what the others lack")
    return rows[useful], kept[useful]


def without(examples: Any, rows: NDArray[np.intp], kept: Mask) -> Any:
    """The examples, less what the check hides."""
    observed = examples.observed.copy()
    observed[rows] = kept
    return examples.keep(observed)


def too_little(reason: str) -> UsageError:
    return UsageError(
        f"There is too little to learn from: {reason}. Give more data like it with --train."
    )
