"""What the core needs of a kind of data."""

import copy
from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np


class Examples(ABC):
    """A batch that has a length and can be sliced, whose deep copy is a model's own.

    A kind is a frozen data class, so its fields are its digest. One whose values can be hidden
    also has `observed` and `keep(observed)`.
    """

    noun: ClassVar[str] = "examples"
    by_default: ClassVar[bool] = True  # whether a plugin that names no kind in `handles` gets it

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def __getitem__(self, rows: slice) -> Self: ...

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Copy the batch with arrays that are read-only again, without checking it again."""
        other = object.__new__(type(self))
        vars(other).update(copy.deepcopy(vars(self), memo))
        for field in vars(other).values():
            for part in field if isinstance(field, tuple) else [field]:
                if isinstance(part, np.ndarray):
                    part.flags.writeable = False
        return other
