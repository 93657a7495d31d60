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
from .examples import Examples, Mask
from .filler import Filler, Gaps
from .summary import summary_of

COMPLETED, UNCERTAINTY, REPORT = "completed", "uncertainty", "report.html"


@dataclass(frozen=True)
class Fold:
    """One fit for the check, and gaps whose truth it has not seen.

    Attributes:
        floor_train: What the floor learns from, if that is not `train`.
    """

    train: Examples
    checks: Sequence[Gaps]
    floor_train: Examples | None = None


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
class Finding:
    """What the check says of the filling of one column.

    Attributes:
        gaps: How many of its values were filled.
        checked: How many known ones the model was checked on.
        error: The error to expect in its gaps, in words. Empty if too little could be checked.
        gain: How that compares with the floor's error, in words.
    """

    column: str
    gaps: int
    checked: int
    error: str
    gain: str


@dataclass(frozen=True)
class Alternative:
    """One of several ways to take the same files.

    Attributes:
        words: Follow "as" in a message.
        data: What is filled if this way is chosen.
        trial: What decides that. The trials of all the ways check the same values.
    """

    words: str
    data: "Fillable"
    trial: "Fillable"


class Fillable(ABC):
    """A user's files, read so that their gaps can be filled. A subclass defines `write`.

    The values are checked and calibrated in *columns*. By default they all make one.

    Args:
        name: What messages call the data.
        examples: Those to fill.
        others: Those to learn from instead, or None.

    Attributes:
        summary: Says what was read.
        folds: What each model is checked on.
        train: What the chosen model learns from. If it is a fold's, that fit serves.
        models: Those to choose from if the user names none.
        floor: The simple model that the others must not be clearly worse than, or None.
        imputes: Whether each draw is to have parameters of its own, so that they can be pooled.
        columns: Their names.
        preview: Pictures of the first fillings by name, if `write` makes any.
    """

    models: Sequence[str] = ()
    floor: str | None = None
    imputes = False
    columns: Sequence[str] = ("all values",)
    preview: Mapping[str, Any] = {}

    def __init__(self, name: str, examples: Examples, others: Examples | None = None) -> None:
        self.examples, self.summary = examples, summary_of(name, {"": examples})
        if (count := len(examples if others is None else others)) < FEWEST_EXAMPLES:
            raise too_little(f"{count} {examples.noun}, where it takes {FEWEST_EXAMPLES}")
        rows, kept = with_own_holes(examples, trained_on=others is None)
        self.train = without(examples, rows, kept) if others is None else others
        hidden = (truth := examples[rows]).observed & ~kept
        self.folds = [Fold(self.train, [Gaps(truth.keep(kept), hidden, truth.values[hidden])])]

    def alternatives(self) -> Sequence[Alternative]:
        """Return the ways to take the files, this one first, if the options leave several."""
        return ()

    def batches(self) -> Iterator[Gaps]:
        """Yield the real gaps, in as many parts as memory needs."""
        yield Gaps(self.examples, ~self.examples.observed)

    def filler(self, name: str, model: Examinee) -> Filler:
        """Wrap the fitted model of this name so that it can fill the gaps."""
        return Filler(model)

    def settled(self, gaps: Gaps, answers: Completions) -> Filled:
        """Turn a model's answers at the gaps into values that the files can hold."""
        draws = np.empty((0, gaps.count)) if answers.draws is None else answers.draws
        return Filled(draws[0] if answers.prediction is None else answers.prediction, draws)

    def columns_of(self, gaps: Gaps) -> NDArray[Any]:
        """Return the place of each gap's column."""
        return np.zeros(gaps.count, np.uint8)

    def are_written(self, gaps: Gaps) -> Mask:
        """Return which of a batch's gaps get a value in the files."""
        return np.ones(gaps.count, bool)

    def distances(self, gaps: Gaps, some: NDArray[Any], others: NDArray[Any]) -> NDArray[Any]:
        """Return how far apart two fillings are in each gap, on the scale that ranks models."""
        return self.train.distances(gaps.whole(some), gaps.whole(others))[..., gaps.wanted]

    def squares(self, gaps: Gaps, some: NDArray[Any], others: NDArray[Any]) -> NDArray[Any]:
        """Return the squared differences between two fillings, in the units of the uncertainty."""
        return self.distances(gaps, some, others) ** 2

    def uncertainty(self, gaps: Gaps, squares: NDArray[Any]) -> NDArray[Any]:
        """Turn the squared error to expect in each gap into what is written."""
        return np.sqrt(squares)

    def error_in_words(self, column: int, square: float) -> str:
        """Say how large a mean squared error is in one column."""
        return f"{square**0.5:.3g}"

    @abstractmethod
    def write(self, gaps: Gaps, fillings: Mapping[str, NDArray[Any]], folder: Path) -> Any:
        """Write each filling of a batch into the subfolder of its name.

        For a DataFrame, write nothing and return a DataFrame by each name.
        """

    def report(self, verdict: str, findings: Sequence[Finding]) -> str | None:
        """Return a page of HTML about the filling that was written, or None."""
        return None
