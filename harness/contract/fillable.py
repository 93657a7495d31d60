"""What `fill` needs of a user's files: something to learn from, gaps to fill, and a writer."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .check_holes import FEWEST_EXAMPLES, too_little, with_own_holes, without
from .completions import Completions
from .examinee import Examinee
from .examples import Examples
from .filler import Filler, Gaps
from .summary import summary_of

COMPLETED, UNCERTAINTY = "completed", "uncertainty"
PRIOR_VALUES = 5  # imagined ones that need no correction, so that a small check cannot overdo it


@dataclass(frozen=True)
class Filled:
    """What goes into some gaps, in the units of their files.

    Attributes:
        best: (value,): the best guess.
        draws: (draw, value). There are none if the model only predicts.
    """

    best: NDArray[Any]
    draws: NDArray[Any]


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
        """Return the variance over the squared error: 1 for draws of the right width."""
        assert self.variances is not None
        errors = self.errors[among].sum()
        return float(self.variances[among].sum() / errors) if errors else 1.0

    def corrected(self, variances: NDArray[Any], among: Any = ...) -> NDArray[Any]:
        """Return the squared errors to expect where draws have these variances."""
        errors, spread = self.errors[among], self.spread(among)
        if not spread:
            return np.full_like(variances, errors.mean())
        return variances / spread ** (errors.size / (errors.size + PRIOR_VALUES))


class Fillable(ABC):
    """A user's files, read so that their gaps can be filled. A subclass defines `write`.

    Args:
        name: What messages call the data.
        examples: Those to fill.
        others: Those to learn from instead, or None.

    Attributes:
        summary: Says what was read.
        train: What a model learns from. It lacks the values that the check hides.
        checks: Gaps whose truth is known.
        models: Those to choose from if the user names none.
        unit: What an error is measured in.
        preview: Pictures of the first fillings by name, if `write` makes any.
    """

    models: Sequence[str] = ()
    unit = "of the distance between two values"
    preview: Mapping[str, Any] = {}

    def __init__(self, name: str, examples: Examples, others: Examples | None = None) -> None:
        self.examples, self.summary = examples, summary_of(name, {"": examples})
        if (count := len(examples if others is None else others)) < FEWEST_EXAMPLES:
            raise too_little(f"{count} {examples.noun}, where it takes {FEWEST_EXAMPLES}")
        rows, kept = with_own_holes(examples, trained_on=others is None)
        self.train = without(examples, rows, kept) if others is None else others
        hidden = (truth := examples[rows]).observed & ~kept
        self.checks = [Gaps(truth.keep(kept), hidden, truth.values[hidden])]

    def batches(self) -> Iterator[Gaps]:
        """Yield the real gaps, in as many parts as memory needs."""
        yield Gaps(self.examples, ~self.examples.observed)

    def filler(self, model: Examinee) -> Filler:
        """Wrap a model that was fitted to `train` so that it can fill the gaps."""
        return Filler(model)

    def settled(self, gaps: Gaps, answers: Completions) -> Filled:
        """Turn a model's answers at the gaps into values that the files can hold."""
        draws = np.empty((0, gaps.count)) if answers.draws is None else answers.draws
        return Filled(draws[0] if answers.prediction is None else answers.prediction, draws)

    def squares(self, gaps: Gaps, some: NDArray[Any], others: NDArray[Any]) -> NDArray[Any]:
        """Return the squared distances between two fillings of the gaps."""
        return self.train.distances(gaps.whole(some), gaps.whole(others))[..., gaps.wanted] ** 2

    def variances(self, gaps: Gaps, filled: Filled) -> NDArray[Any]:
        """Return the squared error that the draws expect of the best guess, in the same units."""
        return self.squares(gaps, filled.draws, filled.best).mean(0)

    def uncertainty(self, gaps: Gaps, filled: Filled, check: Check) -> NDArray[Any]:
        """Return the error to expect in each gap, as it is to be written."""
        return np.sqrt(check.corrected(self.variances(gaps, filled)))

    @abstractmethod
    def write(self, gaps: Gaps, fillings: Mapping[str, NDArray[Any]], folder: Path) -> Any:
        """Write each filling of a batch into the subfolder of its name.

        For a DataFrame, write nothing and return a DataFrame by each name.
        """
