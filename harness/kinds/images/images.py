"""Images as models see them."""

import hashlib
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ...contract.checks import checked_array, checked_levels
from ...contract.examples import Examples
from ...errors import UsageError
from ..arrays import check_range, integers

Mask = NDArray[np.bool_]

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

    def identities(self) -> NDArray[np.bytes_]:
        """A hash of each image, which equal images share."""
        pairs = zip(self.values, self.observed, strict=True)
        hashes = [hashlib.sha256(one.tobytes() + known.tobytes()).digest() for one, known in pairs]
        return np.array(hashes, "S32")

    def keep(self, observed: Mask) -> Self:
        """These images with every pixel outside `observed` hidden as well."""
        known = np.logical_and(self.observed, _full_mask(observed, self.values.shape), order="C")
        del observed  # it may be as large as the images, and is often a temporary
        return self._derived(self.values * known, known)

    def scaled(self) -> NDArray[np.float32]:
        """The values in [0, 1]."""
        return np.divide(self.values, self.levels - 1, dtype=np.float32)

    def holding(self, values: NDArray[Any], observed: Mask | None = None) -> Self:
        """Other images with the same levels."""
        return type(self)(values, observed, self.levels)

    def checked_draws(self, answer: Any, draws: int) -> NDArray[np.uint8]:
        return checked_levels(answer, (draws, *self.values.shape), self.levels)

    def checked_prediction(self, answer: Any) -> NDArray[np.float64]:
        return checked_array(answer, self.values.shape, 0, 1)

    def _derived(self, values: NDArray[np.uint8], observed: Mask) -> Self:
        """Wrap new arrays that were made of these, and so need neither checks nor another copy."""
        images = object.__new__(type(self))
        images._adopt(integers(values, "Images", AXES), observed, self.levels)
        return images

    def _adopt(self, values: NDArray[np.uint8], observed: Mask, levels: int) -> None:
        values.flags.writeable = observed.flags.writeable = False
        vars(self).update(values=values, observed=observed, levels=levels)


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
    """The mask of complete images, which takes no memory. A deep copy of it is a whole array."""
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
