"""What every format comes down to: stacks of images, with the values that the file has."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...contract.examples import Mask
from ...support.files.members import Member
from ...support.files.names import Part

Span = tuple[float, float]  # black, white


@dataclass(frozen=True)
class Pixels:
    """A stack's values as its file stores them, and which of them are known."""

    values: NDArray[Any]  # (image, channel, row, column)
    known: Mask  # broadcasts to that


@dataclass(eq=False)
class Stack(ABC):
    """An array of images, or the one image of a picture file. Nothing is loaded until `read`."""

    member: Member
    name: str  # what `fill` calls the files that it writes for it
    part: Part | None = None
    missing: tuple[float, ...] = ()  # values that mark gaps
    # Each takes the shape of the values, and returns which of them are known.
    masks: list[Callable[[tuple[int, ...]], Mask]] = field(default_factory=list)

    def read(self) -> Pixels:
        """Return the stored values. One is known unless the file, a mask or a mark hides it."""
        pixels = self.stored()
        values, known = pixels.values, pixels.known
        for mask in self.masks:
            known = known & mask(values.shape)
        for value in self.missing:
            with np.errstate(over="ignore"):
                gaps = values == value
            # In unsigned data one channel at 0 or 255 is just a colour, so all must have the mark.
            known = known & ~(gaps.all(1, keepdims=True) if values.dtype.kind == "u" else gaps)
        return Pixels(values, known)

    def __str__(self) -> str:
        return str(self.member)

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def shape(self) -> tuple[int, ...]:
        """Return (channel, row, column), from the header."""

    @abstractmethod
    def stored(self) -> Pixels:
        """Return the values, with only the gaps that the file itself marks."""

    @abstractmethod
    def labels(self) -> NDArray[Any] | None:
        """Return the class of each image, or None if they have none."""

    def check_lossless(self) -> None:  # noqa: B027
        """Raise `UsageError` if `read` gives less than the file has."""

    @abstractmethod
    def write(self, values: NDArray[Any], place: Callable[[list[str]], Path], like: bool) -> None:
        """Store (image, channel, row, column) without loss, in this stack's layout.

        Args:
            values: What to store.
            place: Gives a free path with one of these suffixes.
            like: Whether the values are shades like the stack's own, and so share its metadata.
        """

    @abstractmethod
    def deviations(self, shades: NDArray[Any], span: Span) -> NDArray[Any]:
        """Convert standard deviations, as shares of black to white, to the values to store."""
