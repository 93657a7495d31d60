"""A job: one model with its options, on one task and dataset, with one seed.

All of these are plain data, which any process can carry out.
"""

from dataclasses import dataclass
from typing import Any

from ..contract.cases import SplitName, TrainOn
from ..contract.options import spell
from ..results.records import Record
from .datasets import Source
from .request import Scoring


@dataclass(frozen=True)
class Entrant:
    """A model as it is to be built.

    Attributes:
        variant: Which of the classes under its name: the one for the kind of data.
        options: Those that the user set.
    """

    name: str
    variant: int
    options: dict[str, Any]
    device: str

    def __str__(self) -> str:
        return " ".join([self.name, *(f"{key}={spell(one)}" for key, one in self.options.items())])


@dataclass(frozen=True, kw_only=True)
class Problem:
    """All that decides a task's training and test cases.

    Attributes:
        source: None, like `train_on`, where the task makes its own data.
        train_task: The task whose training data the model gets, if it is not this one.
    """

    task: str
    source: Source | None
    train_on: TrainOn | None
    train_task: str | None
    seed: int
    split: SplitName
    limit: int | None
    train_limit: int | None

    def __str__(self) -> str:
        dataset = self.source.dataset if self.source else None
        details = filter(None, [dataset, self.train_task or self.train_on, f"seed {self.seed}"])
        return f"{self.task} ({', '.join(details)})"


@dataclass(frozen=True, kw_only=True, eq=False)
class Job:
    """An entrant on a problem, with what planning has found out.

    Attributes:
        outline: All of the record that is known beforehand. It stands if the worker is lost.
        fit: The same for jobs that may share a fit.
        error: Why the job has failed already.
        force: Whether to pass over stored fits.
        stored: An earlier result, which stands if its key does.
        answered: Whether that result's answers are kept.
    """

    entrant: Entrant
    problem: Problem
    scoring: Scoring
    outline: Record
    fit: str | None
    error: str | None = None
    force: bool = False
    stored: Record | None = None
    answered: bool = False

    def __str__(self) -> str:
        return f"{self.entrant} on {self.problem}"
