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
    values: NDArray[Any]  # (image, channel, row, column)
    known: Mask  # broadcasts to that


@dataclass(eq=False)
class Stack(ABC):
    """An array of images, or the one image of a picture file. Nothing is loaded until `read`."""

    member: Member
    name: str  # of what `fill` writes for it
    part: Part | None = None
    missing: tuple[float, ...] = ()  # values that mark gaps
    masks: list[Callable[[tuple[int, ...]], Mask]] = field(default_factory=list)  # of a shape

    def read(self) -> Pixels:
        """The stored values, and which of them are known by every account."""
        pixels = self.stored()
        values, known = pixels.values, pixels.known
        for mask in self.masks:
            known = known & mask(values.shape)
        for value in self.missing:
            with np.errstate(over="ignore"):
                gaps = values == value
            # Black or white in one channel is a colour, whereas no channel is -9999 by nature.
            known = known & ~(gaps.all(1, keepdims=True) if values.dtype.kind == "u" else gaps)
        return Pixels(values, known)

    def __str__(self) -> str:
        return str(self.member)

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def shape(self) -> tuple[int, ...]:
        """(channel, row, column), from the header."""

    @abstractmethod
    def stored(self) -> Pixels:
        """The values, and the gaps that the file itself marks."""

    @abstractmethod
    def labels(self) -> NDArray[Any] | None: ...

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
        """Standard deviations, given as shares of black to white, as they are best stored."""
