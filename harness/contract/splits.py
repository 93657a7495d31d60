"""The splits that datasets give, of either kind of data whose values can be hidden."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..errors import UsageError
from ..kinds.images.images import Images, Mask
from ..kinds.tables.table import Table

Incomplete = Images | Table

Corruption = Callable[[Any, np.random.Generator], Mask]
"""Chooses which values stay observed. The mask may be any shape that broadcasts to the examples."""


@dataclass(frozen=True, eq=False)
class Split:
    """The training or the test part of a dataset.

    Attributes:
        images: `Images` or a `Table`.
        labels: One for each, or None. They are for tasks, and never reach a model.
        groups: One for each, or None. Examples of a group stay on one side of any split.
    """

    images: Any
    labels: NDArray[Any] | None = None
    groups: NDArray[Any] | None = None

    def __post_init__(self) -> None:
        if self.labels is not None and len(self.labels) != len(self.examples):
            raise UsageError(f"There are {len(self.labels)} labels for {len(self)} examples.")

    @property
    def examples(self) -> Incomplete:
        """The same, for code that takes either kind."""
        return self.images

    def __len__(self) -> int:
        return len(self.examples)

    def __getitem__(self, rows: slice | NDArray[Any]) -> Self:
        labels, groups = (None if one is None else one[rows] for one in (self.labels, self.groups))
        return type(self)(self.examples[rows], labels, groups)

    def hold_out(self) -> tuple[Self, Self]:
        """Split off a fixed sixth, and return the rest and that. Groups or equals stay together.

        It is scattered, because files are often sorted by class.
        """
        order = np.random.default_rng(0).permutation(len(self))
        keys = self.examples.identities() if self.groups is None else self.groups
        _, group, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        room, held = len(self) // 6, np.zeros(len(sizes), bool)
        for one in dict.fromkeys(group[order].tolist()):
            if sizes[one] <= room:
                held[one], room = True, room - sizes[one]
        if (len(self) >= 6 or self.groups is not None) and len(sizes) > 1 and not held.any():
            held[sizes.argmin()] = True
        chosen = held[group[order]]
        return self[np.sort(order[~chosen])], self[order[chosen]]
