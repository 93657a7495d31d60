"""Images as models see them, and the splits that datasets give."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..errors import UsageError
from .arrays import check_range, integers
from .examples import Examples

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

    def __init__(self, values: NDArray[Any], observed: Mask | None = None, levels: int = 2) -> None:
        values = integers(values, "Images", AXES)
        known = _full_mask(np.True_ if observed is None else observed, values.shape).copy()
        shown = values * known
        check_range(shown, "Images", levels, "levels")
        self._adopt(np.ascontiguousarray(shown, np.uint8), known, int(levels))

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice | NDArray[Any]) -> Self:
        chosen = np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else rows
        return self._derived(self.values[chosen], self.observed[chosen])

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
        return self._derived(self.values * known, known)

    def scaled(self) -> NDArray[np.float32]:
        """The values in [0, 1]."""
        return np.divide(self.values, self.levels - 1, dtype=np.float32)

    def _derived(self, values: NDArray[np.uint8], observed: Mask) -> Self:
        """Wrap new arrays that were made of these, and so need neither checks nor another copy."""
        images = object.__new__(type(self))
        images._adopt(integers(values, "Images", AXES), observed, self.levels)
        return images

    def _adopt(self, values: NDArray[np.uint8], observed: Mask, levels: int) -> None:
        values.flags.writeable = observed.flags.writeable = False
        vars(self).update(values=values, observed=observed, levels=levels)


Corruption = Callable[[Images, np.random.Generator], Mask]
"""Chooses which pixels stay observed. The mask may be any shape that broadcasts to the images."""


@dataclass(frozen=True, eq=False)
class Split:
    """The training or the test part of a dataset.

    Attributes:
        images: The examples.
        labels: One for each, or None. They are for tasks, and never reach a model.
    """

    images: Images
    labels: NDArray[Any] | None = None

    def __post_init__(self) -> None:
        if self.labels is not None and len(self.labels) != len(self.images):
            raise UsageError(f"There are {len(self.labels)} labels for {len(self.images)} images.")

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, rows: slice | NDArray[Any]) -> Self:
        return type(self)(self.images[rows], None if self.labels is None else self.labels[rows])

    def hold_out(self) -> tuple[Self, Self]:
        """Split off a fixed sixth, and return the rest and that. Equal examples stay together.

        It is scattered, because files are often sorted by class.
        """
        order = np.random.default_rng(0).permutation(len(self))
        _, group, sizes = np.unique(
            self.images.identities(), return_inverse=True, return_counts=True
        )
        room, held = len(self) // 6, np.zeros(len(sizes), bool)
        for one in dict.fromkeys(group[order].tolist()):
            if sizes[one] <= room:
                held[one], room = True, room - sizes[one]
        if len(self) >= 6 and len(sizes) > 1 and not held.any():
            held[sizes.argmin()] = True
        chosen = held[group[order]]
        return self[np.sort(order[~chosen])], self[order[chosen]]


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
