"""Images as models see them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ...contract.answers import Answers
from ...contract.checks import checked_array, checked_levels
from ...contract.examples import Examples, Mask
from ...contract.figures import mosaic
from ...contract.splits import Split
from ...errors import UsageError
from ..arrays import check_range, integers
from .made_up import BINARY, GRADED, ramps

AXES = ("N", "C", "H", "W")


@dataclass(frozen=True, init=False, eq=False)
class Images(Examples):
    """A batch of partly observed images. It holds read-only copies, and no hidden value.

    Attributes:
        values: (image, channel, row, column), in 0..levels-1. Hidden entries become 0.
        observed: True where a value is known. Any mask that broadcasts may be given.
        levels: The number of grey levels, from 2 to 256.
    """

    values: NDArray[np.uint8]
    observed: Mask
    levels: int

    noun = "images"
    by_default = True

    def __init__(self, values: NDArray[Any], observed: Mask | None = None, levels: int = 2) -> None:
        values = integers(values, "Images", AXES)
        known = _full_mask(np.True_ if observed is None else observed, values.shape)
        known = _everywhere(values.shape) if known.all() else known.copy()
        shown = values * known
        check_range(shown, "Images", levels, "levels")
        self._adopt(np.ascontiguousarray(shown, np.uint8), known, int(levels))

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> Self:
        chosen = np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else rows
        values, whole = self.values[chosen], not any(self.observed.strides)
        return self._derived(values, _everywhere(values.shape) if whole else self.observed[chosen])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.values, self.observed, self.levels)  # copies stay read-only

    @property
    def form(self) -> tuple[tuple[int, ...], int]:
        """The shape of one image, and the levels: what two parts of a dataset must share."""
        return self.values.shape[1:], self.levels

    @property
    def choices(self) -> int:
        return self.levels

    def describe(self) -> str:
        """Say the size, the colours and the levels of one image."""
        return described([self.values.shape], self.levels)

    @classmethod
    def made_up(cls, count: int, rng: np.random.Generator) -> list[list[Split]]:
        """Return binary and graded ramps of light, each in several sizes."""

        def split(shape: tuple[int, int, int], levels: int) -> Split:
            values, labels = ramps(count, shape, levels, rng)
            return Split(cls(values, levels=levels), labels)

        return [[split(*form) for form in group] for group in (BINARY, GRADED)]

    @classmethod
    def picture(cls, answers: Answers, case: int, completions: NDArray[Any] | None) -> Any:
        """Return the completions side by side, or else the truth beside what was shown."""
        if completions is not None:
            white = 1 if answers.draws is None else answers.levels - 1
            return mosaic(completions[None] / white)
        truth, shown = answers.truth[case] / (answers.levels - 1), answers.observed[case]
        masks = np.stack([shown | answers.hidden[case], shown])
        return mosaic(np.stack([truth, truth])[None], masks[None])

    def identities(self) -> NDArray[np.bytes_]:
        """Return a hash of each image, which equal images share."""
        pairs = zip(self.values, self.observed, strict=True)
        hashes = [hashlib.sha256(one.tobytes() + known.tobytes()).digest() for one, known in pairs]
        return np.array(hashes, "S32")

    def keep(self, observed: Mask) -> Self:
        """Return these images with every pixel outside `observed` hidden as well."""
        known = np.logical_and(self.observed, _full_mask(observed, self.values.shape), order="C")
        del observed  # it may be as large as the images, and is often a temporary
        return self._derived(self.values * known, known)

    def assorted_holes(self, rng: np.random.Generator) -> Mask:
        """Return a mask in which each image loses a rectangle, a line or scattered pixels."""
        count, _, *size = self.values.shape
        places = np.indices(size).reshape(2, -1)
        centres = rng.random((count, 2, 1)) * np.reshape(size, (2, 1))
        offsets = places - centres  # (image, axis, pixel)
        boxes = (abs(offsets) < rng.uniform(0.5, max(size) / 3 + 1, (count, 2, 1))).all(1)
        across = np.exp(2j * np.pi * rng.random((count, 1))) * (offsets[:, 0] + 1j * offsets[:, 1])
        lines = abs(across.real) < rng.uniform(0.5, 3.5, (count, 1))
        specks = rng.random(boxes.shape) < rng.random((count, 1))
        holes = np.choose(rng.integers(3, size=(count, 1)), [boxes, lines, specks])
        return ~holes.reshape(-1, 1, *size)

    def scaled(self) -> NDArray[np.float32]:
        """Return the values as shades in [0, 1]."""
        return np.divide(self.values, self.levels - 1, dtype=np.float32)

    def as_draw(self, shades: NDArray[Any]) -> NDArray[Any]:
        """Return shades as a draw holds them: clipped to [0, 1], and turned into levels."""
        return np.rint(shades.clip(0, 1) * (self.levels - 1)).astype(np.uint8)

    def holding(self, values: NDArray[Any], observed: Mask | None = None) -> Self:
        """Return other images with the same levels."""
        return type(self)(values, observed, self.levels)

    def checked_draws(self, answer: Any, draws: int) -> NDArray[np.uint8]:
        return checked_levels(answer, (draws, *self.values.shape), self.levels)

    def checked_prediction(self, answer: Any) -> NDArray[np.float64]:
        return checked_array(answer, self.values.shape, 0, 1)

    def distances(self, some: NDArray[Any], others: NDArray[Any]) -> NDArray[np.float32]:
        """Return how far apart two draws are in each value, where black to white is 1."""
        return abs(np.subtract(some, others, dtype=np.float32)) / (self.levels - 1)

    def _derived(self, values: NDArray[np.uint8], observed: Mask) -> Self:
        """Wrap new arrays that were made of these, and so need neither checks nor another copy."""
        images = object.__new__(type(self))
        images._adopt(integers(values, "Images", AXES), observed, self.levels)
        return images

    def _adopt(self, values: NDArray[np.uint8], observed: Mask, levels: int) -> None:
        values.flags.writeable = observed.flags.writeable = False
        vars(self).update(values=values, observed=observed, levels=levels)


def described(shapes: Sequence[tuple[int, ...]], levels: int) -> str:
    """Say the size, the colours and the levels of batches that have these shapes."""
    channels, sizes = shapes[0][1], {"x".join(map(str, shape[2:])) for shape in shapes}
    colours = {1: "grey", 3: "colour"}.get(channels, f"{channels} channels")
    return f"{min(sizes) if len(sizes) == 1 else 'several sizes'}, {colours}, {levels} levels"


def tiles_of(pictures: NDArray[Any], side: int) -> NDArray[Any]:
    """Cut pictures into (tile, channel, row, column). What is left at two edges is dropped.

    Args:
        pictures: (channel, row, column), or several along a first axis.
        side: The rows and columns of a tile.
    """
    channels, rows, columns = pictures.shape[-3:]
    down, across = rows // side, columns // side
    whole = pictures.reshape(-1, channels, rows, columns)[..., : down * side, : across * side]
    parted = whole.reshape(len(whole), channels, down, side, across, side)
    return parted.transpose(0, 2, 4, 1, 3, 5).reshape(-1, channels, side, side)


def _everywhere(shape: tuple[int, ...]) -> Mask:
    """Return the mask of complete images, which takes no memory until it is deeply copied."""
    return np.broadcast_to(np.True_, shape)


def _full_mask(observed: Any, shape: tuple[int, ...]) -> Mask:
    observed = np.asarray(observed)
    if observed.dtype != bool:
        raise UsageError(f"A mask must be bool, with True for known pixels, not {observed.dtype}.")
    if observed.ndim == 3:  # NumPy would take its first axis for the channels
        raise UsageError(f"A mask of shape {observed.shape} needs a channel axis: mask[:, None].")
    try:
        return np.broadcast_to(observed, shape)
    except ValueError:
        raise UsageError(f"A mask of shape {observed.shape} does not fit images {shape}.") from None
