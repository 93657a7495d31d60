"""The parts into which a dataset is split."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..errors import UsageError
from ..support import seeding
from .examples import Examples


@dataclass(frozen=True, eq=False)
class Split:
    """A dataset, or its training or its test part.

    Attributes:
        images: Examples of any kind, such as `Images` or a `Table`. `examples` is the same.
        labels: One for each example, or None. They are for tasks, and never reach a model.
        groups: One for each example, or None. Those of a group stay on one side of any split.
    """

    images: Any
    labels: NDArray[Any] | None = None
    groups: NDArray[Any] | None = None

    def __post_init__(self) -> None:
        if self.labels is not None and len(self.labels) != len(self.examples):
            raise UsageError(f"There are {len(self.labels)} labels for {len(self)} examples.")

    @property
    def examples(self) -> Examples:
        return self.images

    def __len__(self) -> int:
        return len(self.examples)

    def __getitem__(self, rows: slice | NDArray[Any]) -> Self:
        labels, groups = (None if one is None else one[rows] for one in (self.labels, self.groups))
        return type(self)(self.examples[rows], labels, groups)

    def hold_out(self) -> tuple[Self, Self]:
        """Split off a fixed random sixth, and return the rest and that sixth.

        A group stays on one side. Without groups, so do the copies of an example.
        """
        if parts := self.examples.cut():
            return type(self)(parts[0]), type(self)(parts[1])
        order = np.random.default_rng(0).permutation(len(self))
        keys = self.examples.originals() if self.groups is None else self.groups
        _, group, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        room, held = len(self) // 6, np.zeros(len(sizes), bool)
        for one in dict.fromkeys(group[order].tolist()):
            if sizes[one] <= room:
                held[one], room = True, room - sizes[one]
        if (len(self) >= 6 or self.groups is not None) and len(sizes) > 1 and not held.any():
            held[sizes.argmin()] = True
        chosen = held[group[order]]
        return self[np.sort(order[~chosen])], self[order[chosen]]


def task_order(split: Split) -> NDArray[np.intp]:
    """Return the fixed random order in which a task gets examples of a kind that is shuffled."""
    return seeding.generator("order of the examples").permutation(len(split))
