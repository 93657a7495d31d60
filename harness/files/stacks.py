"""What every format comes down to: stacks of images, with the values that the file has."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol

from numpy.typing import NDArray

from ..data.images import Mask

Part = Literal["train", "validation", "test"]

PARTS: dict[str, Part] = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation"], "validation"),
    **dict.fromkeys(["test", "testing", "t10k"], "test"),
}


@dataclass(frozen=True)
class Pixels:
    values: NDArray[Any]  # (image, channel, row, column)
    known: Mask  # broadcasts to that


class Stack(Protocol):
    """An array of images, or the one image of a picture file. Nothing is loaded until `read`."""

    @property
    def name(self) -> str: ...

    @property
    def part(self) -> Part | None: ...

    def __len__(self) -> int: ...

    def shape(self) -> tuple[int, ...]:
        """(channel, row, column), from the header."""

    def read(self) -> Pixels: ...

    def labels(self) -> NDArray[Any] | None: ...

    def check_lossless(self) -> None:
        """Raise `UsageError` if `read` gives less than the file has."""

    def write(self, values: NDArray[Any], folder: Path) -> None:
        """Store (image, channel, row, column) under this stack's name and in its layout."""

    def deviations(self, shades: NDArray[Any], span: float) -> NDArray[Any]:
        """Standard deviations, given as shares of black to white, as they are best stored."""


def words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+", name)]


def part_of(name: str) -> Part | None:
    return next((PARTS[word] for word in words(name) if word in PARTS), None)
