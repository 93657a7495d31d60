"""The three things that a plugin can be: a model, a dataset or a task."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Literal, TypeVar

import numpy as np

from ..errors import UsageError
from ..support import seeding
from .context import Context
from .figures import Figure
from .metrics import Score
from .options import Configurable
from .queries import Examinee, Query
from .splits import Corruption, Split

T = TypeVar("T")
TrainOn = Literal["incomplete", "complete"]


class Model(Configurable):
    """The base of every model. It learns in `fit`, and answers the queries that it defines.

    A model of images or tables defines any of `sample(data, draws, ctx)`, `predict(data, ctx)` and
    `log_prob(data, ctx)`. With `save(folder)` and `load(folder)` a fit is kept and reused, and
    `figures(ctx)` returns named Pillow images for `harness inspect`.

    Args:
        options: Values for its options, which are its public fields with a type and a default.

    Attributes:
        handles: The kinds of data that it takes: `(Images, Table)`. By default, any but tables.
        query_options: The options that `fit` never reads. A stored fit serves all their values.
        reference: True if it computes the very answer that a task scores against. Its row is
            shown for comparison, and has no rank.
    """

    handles: ClassVar[tuple[type, ...]] = ()
    query_options: ClassVar[tuple[str, ...]] = ()
    reference: ClassVar[bool] = False

    def accept(self, inputs: Any, /) -> None:
        """Raise `UsageError` to decline data of this kind, before any work starts."""

    def fit(self, train: Any, ctx: Context, /) -> None:
        """Learn from the training data. Not called where the task has none."""


class Dataset(Configurable, ABC):
    """The base of every dataset that has a name.

    Args:
        options: Values for its options, taken from the placeholders of its name.

    Attributes:
        public: True if records, which get published, may hold pictures of its examples.
    """

    public: ClassVar[bool] = False

    @abstractmethod
    def load(self, ctx: Context) -> tuple[Split, Split]:
        """Return the training and the test split. `ctx.rng` is the same in every run."""


@dataclass(frozen=True)
class Setting:
    """What a task makes its cases from. The splits are whole: the task applies the limits.

    Attributes:
        train: The training split. None, like the next two, where a task makes its own data.
        test: The split to score.
        train_on: "incomplete" if the task is to corrupt the training data too, or "complete".
        split: Whether `test` is the "test" or the "validation" split.
        limit: The most test examples to score.
        train_limit: The most examples to train on.
        seed: The run's seed, which only `train_rng` follows.
    """

    train: Split | None = None
    test: Split | None = None
    train_on: TrainOn | None = "incomplete"
    split: Literal["test", "validation"] = "test"
    limit: int | None = None
    train_limit: int | None = None
    seed: int = 0

    def test_rng(self, *names: str | int) -> np.random.Generator:
        """A generator for test cases. It is the same for every model and every seed."""
        return seeding.generator("cases", self.split, *names)

    def train_rng(self, *names: str | int) -> np.random.Generator:
        """A generator for training data, which follows the seed. `names` tell several apart."""
        return seeding.generator(self.seed, "training data", *names)

    def training_images(self, corruption: Corruption) -> Any:
        """The images or rows that a model may learn from. Each keeps one mask for the whole run."""
        assert self.train is not None
        examples = self.train.examples
        examples = examples[: self.train_limit] if self.train_limit else examples
        if self.train_on == "incomplete":
            return examples.keep(corruption(examples, self.train_rng()))
        return examples


@dataclass(frozen=True, kw_only=True)
class Cases(Generic[T]):
    """A task made concrete: what the model learns from and what it is examined on.

    Attributes:
        test: For the task's own `evaluate`. It is never shown to a model as it is.
        examples: The number of test examples.
        protocol: JSON values that must match for two scores to be comparable.
        train: `Model.fit` gets a copy of it.
        corruption: `Model.fit` gets it as `ctx.corruption`.
        preview: `Model.accept` gets a copy of it, where there is no training data.
        shown: All that a model is asked to complete, if it may see that at once. `harness cases`
            writes it, and the protocol must then have the number of `draws`.
        rank_by: The metric that ranks this board, if not the task's usual one.
    """

    test: T
    examples: int
    protocol: dict[str, Any]
    train: Any = None
    corruption: Corruption | None = None
    preview: Any = None
    shown: Any = None
    rank_by: str | None = None


@dataclass(frozen=True)
class Outcome:
    """What a task finds out about a model.

    Attributes:
        metrics: Scores by name, the task's `rank_by` among them.
        figures: This run's part of each picture on its board, by name.
    """

    metrics: dict[str, Score]
    figures: dict[str, Figure] = field(default_factory=dict)


class Task(Configurable, ABC):
    """The base of every task. It makes cases, queries a fitted model and scores the answers.

    Args:
        options: Values for its options, taken from the placeholders of its name.

    Attributes:
        version: Raise it when scores stop being comparable with earlier ones.
        uses_dataset: False for a task that makes its own data.
        corrupts_training: False for a task that always trains on the data as it is.
        handles: The kinds of dataset that it takes, as a model names them.
        needs: The queries of which a model must offer at least one.
        rank_by: The metric that ranks its boards.
    """

    version: ClassVar[int] = 1
    uses_dataset: ClassVar[bool] = True
    corrupts_training: ClassVar[bool] = True
    handles: ClassVar[tuple[type, ...]] = ()
    needs: ClassVar[tuple[Query, ...]]
    rank_by: ClassVar[str]

    @abstractmethod
    def prepare(self, setting: Setting) -> Cases[Any]:
        """Build the cases, or raise `UsageError`. Also called to plan a run, so keep it cheap."""

    @abstractmethod
    def evaluate(self, cases: Cases[Any], model: Examinee) -> Outcome:
        """Ask the model about the cases, and score its answers. Keep no state."""


def check_handled(plugin: Model | Task, examples: Any) -> None:
    """Raise `UsageError` unless a model or a task takes this kind of data."""
    kinds, kind = plugin.handles, type(examples).__name__
    if kinds and not isinstance(examples, kinds):
        raise UsageError(f"It takes {' and '.join(one.__name__ for one in kinds)}, not {kind}.")
    if not (kinds or getattr(examples, "by_default", True)):
        raise UsageError(f"It does not name harness.{kind} in its `handles`.")
