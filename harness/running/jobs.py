"""A job: one model with its options, on one task and dataset, with one seed."""

from dataclasses import dataclass, field
from typing import Any

from ..contract.interfaces import TrainOn
from ..contract.options import spell
from ..results.records import Record
from .datasets import Source
from .request import Request


@dataclass(frozen=True, kw_only=True, eq=False)
class Job:
    """Plain data that any process can carry out. Its request has the limits and the device."""

    request: Request
    model: str
    options: dict[str, Any] = field(default_factory=dict)
    task: str | None  # None to learn from all the data as it is, as `fill` does
    dataset: str | None  # None, like `train_on`, where the task makes its own data
    train_on: TrainOn | None = None
    train_task: str | None = None  # whose training data it gets, if not its task's
    seed: int = 0

    # What planning finds out.
    outline: Record | None = None  # becomes the record if the job's worker is lost
    fit: str | None = None  # the same for jobs that may share a fit
    stored: Record | None = None  # an earlier result, which stands if its key does
    answered: bool = False  # whether that result's answers are kept
    error: str | None = None  # it has failed already

    @property
    def source(self) -> Source | None:
        return self.request.source(self.dataset) if self.dataset else None

    @property
    def cases(self) -> tuple[Any, ...]:
        """Equal for jobs that meet the same training and test cases."""
        limits = self.request.split, self.request.limit, self.request.train_limit
        return self.task, self.source, self.train_on, self.train_task, self.seed, *limits

    def __str__(self) -> str:
        details = filter(
            None, [self.dataset, self.train_task or self.train_on, f"seed {self.seed}"]
        )
        row = [self.model, *(f"{name}={spell(value)}" for name, value in self.options.items())]
        return f"{' '.join(row)} on {self.task} ({', '.join(details)})"
