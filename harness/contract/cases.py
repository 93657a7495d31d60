"""What goes into a task and what comes out: its setting, its cases and its outcome."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from ..support import seeding
from .examples import Corruption
from .figures import Figure
from .metrics import Score
from .splits import Split

TrainOn = Literal["incomplete", "complete"]
SplitName = Literal["test", "validation", "holdout"]


@dataclass(frozen=True)
class Setting:
    """What a task makes its cases from. The splits are whole: the task applies the limits.

    Attributes:
        train: The training split. None, like the next two, where a task makes its own data.
        test: The split to score.
        train_on: "incomplete" if the task is to corrupt the training data too, or "complete".
        split: Whether `test` is the "test", the "validation" or the "holdout" split.
        limit: The most test examples to score.
        train_limit: The most examples to train on.
        seed: The run's seed, which only `train_rng` follows.
        whole: All the examples, if they are to be scored in sample. A task that can do that
            uses them in place of the two splits.
    """

    train: Split | None = None
    test: Split | None = None
    train_on: TrainOn | None = "incomplete"
    split: SplitName = "test"
    limit: int | None = None
    train_limit: int | None = None
    seed: int = 0
    whole: Split | None = None

    def test_rng(self, *names: str | int) -> np.random.Generator:
        """Return a generator for test cases. It is the same for every model and every seed."""
        return seeding.generator("cases", self.split, *names)

    def train_rng(self, *names: str | int) -> np.random.Generator:
        """Return a generator for training data, which follows the seed and these names."""
        return seeding.generator(self.seed, "training data", *names)

    def training_images(self, corruption: Corruption) -> Any:
        """Return the examples that a model may learn from. Each keeps one mask for the run."""
        assert self.train is not None
        examples = self.train.examples
        examples = examples[: self.train_limit] if self.train_limit else examples
        if self.train_on == "incomplete":
            return examples.keep(corruption(examples, self.train_rng()))
        return examples


@dataclass(frozen=True)
class Round:
    """One fit of a model, and the examples that it then completes.

    Attributes:
        train: What the model learns from.
        shown: What it completes.
        corruption: `Model.fit` gets it as `ctx.corruption`.
    """

    train: Any
    shown: Any
    corruption: Corruption | None = None


@dataclass(frozen=True, kw_only=True)
class Cases[T]:
    """A task made concrete: what the model learns from and what it is examined on.

    Attributes:
        test: For the task's own use. It is never shown to a model as it is.
        examples: The number of test examples.
        protocol: JSON values that must match for two scores to be comparable.
        train: `Model.fit` gets a copy of it.
        corruption: `Model.fit` gets it as `ctx.corruption`.
        preview: `Model.accept` gets a copy of it, where there is no training data.
        shown: The examples that the model completes, for a task that defines `score`. The
            protocol must then have the even number of `draws` that it asks for.
        later: Further rounds, for each of which the model is fitted afresh.
        rank_by: The metric that ranks this board, if not the task's usual one.
    """

    test: T
    examples: int
    protocol: dict[str, Any]
    train: Any = None
    corruption: Corruption | None = None
    preview: Any = None
    shown: Any = None
    later: Sequence[Round] = ()
    rank_by: str | None = None

    @property
    def specimen(self) -> Any:
        """The data that shows a model what kind it is to take."""
        return self.preview if self.train is None else self.train

    @property
    def rounds(self) -> list[Round]:
        """The first round, and the later ones."""
        return [Round(self.train, self.shown, self.corruption), *self.later]


@dataclass(frozen=True)
class Outcome:
    """What a task finds out about a model.

    Attributes:
        metrics: Scores by name, the task's `rank_by` among them.
        figures: This run's part of each picture on its board, by name.
    """

    metrics: dict[str, Score]
    figures: dict[str, Figure] = field(default_factory=dict)
