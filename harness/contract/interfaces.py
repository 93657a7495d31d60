"""The three things that a plugin can be: a model, a dataset or a task."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, Literal, TypeVar

import numpy as np

from ..data.images import Corruption, Images, Split
from ..support import seeding
from .context import Context
from .figures import Figure
from .metrics import Score
from .options import Configurable
from .queries import Examinee, Query

T = TypeVar("T")
TrainOn = Literal["incomplete", "complete"]


class Model(Configurable):
    """Learns in `fit`, and answers the queries for which it defines a method.

    Image models define any of `sample(images, draws, ctx)`, `predict(images, ctx)` and
    `log_prob(images, ctx)`. With `save(folder)` and `load(folder)` a fit is kept and reused, and
    `figures(ctx)` returns named Pillow images for `harness inspect`.
    """

    query_options: ClassVar[tuple[str, ...]] = ()  # unread by `fit`: a stored fit serves any value

    def accept(self, inputs: Any, /) -> None:
        """Raise `UsageError` to decline data of this kind, before any work starts."""

    def fit(self, train: Any, ctx: Context, /) -> None:
        """Learn from the training data. Not called where the task has none."""


class Dataset(Configurable, ABC):
    @abstractmethod
    def load(self, ctx: Context) -> tuple[Split, Split]:
        """The training and the test split."""


@dataclass(frozen=True)
class Setting:
    """What a task makes its cases from. The splits are whole: the task applies the limits."""

    train: Split | None = None  # None, like `test` and `train_on`, where a task makes its own data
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
        return seeding.generator(self.seed, "training data", *names)

    def training_images(self, corruption: Corruption) -> Images:
        """What a model may learn from. Each image keeps one mask for the whole run."""
        assert self.train is not None
        images = self.train.images[: self.train_limit] if self.train_limit else self.train.images
        if self.train_on == "incomplete":
            return images.keep(corruption(images, self.train_rng()))
        return images


@dataclass(frozen=True, kw_only=True)
class Cases(Generic[T]):
    """A task made concrete: what the model learns from and what it is examined on."""

    test: T  # for the task's own `evaluate`; never shown to a model as it is
    examples: int
    protocol: dict[str, Any]  # JSON values that must match for scores to be comparable
    train: Any = None  # given to `Model.fit`
    corruption: Corruption | None = None  # given to `Model.fit` as `ctx.corruption`
    preview: Any = None  # given to `Model.accept` where there is no training data


@dataclass(frozen=True)
class Outcome:
    metrics: dict[str, Score]
    figures: dict[str, Figure] = field(default_factory=dict)


class Task(Configurable, ABC):
    """Makes cases, puts queries to a fitted model and scores the answers. It keeps no state."""

    version: ClassVar[int] = 1  # raise it when scores stop being comparable with earlier ones
    uses_dataset: ClassVar[bool] = True
    needs: ClassVar[tuple[Query, ...]]  # a model must offer at least one of these
    rank_by: ClassVar[str]

    @abstractmethod
    def prepare(self, setting: Setting) -> Cases[Any]:
        """Build the cases, or raise `UsageError`. Also called to plan a run, so keep it cheap."""

    @abstractmethod
    def evaluate(self, cases: Cases[Any], model: Examinee) -> Outcome: ...
