"""The shape of a tree: which node is whose child. No weights and no arithmetic."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod

import numpy as np
from numpy.typing import NDArray

import harness

OUTSIDE = -1  # the child of a kernel that overhangs the edge
MOST_ROOT_CHILDREN = 64

Grid = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Layer:
    """A grid of latent nodes that share one kernel (Kaltwang et al., section 3.1)."""

    grid: Grid
    kernel: Grid
    stride: int
    states: int
    child_states: int
    children: NDArray[np.int64]  # (parent, offset in the kernel) -> position in the layer below

    @property
    def weight_shape(self) -> tuple[int, int, int]:
        """(offset, parent state, child state)"""
        return self.children.shape[1], self.states, self.child_states


@dataclass(frozen=True, eq=False)
class Geometry:
    shape: tuple[int, ...]  # (channel, row, column)
    levels: int
    layers: tuple[Layer, ...]  # from just above the pixels to the root

    @classmethod
    def build(
        cls,
        shape: tuple[int, ...],
        levels: int,
        kernels: Sequence[int],
        strides: Sequence[int],
        states: Sequence[int],
    ) -> "Geometry":
        """A layer for each kernel and stride, under a root that sees all of the last one."""
        if not len(kernels) == len(strides) == len(states) - 1:
            raise harness.UsageError(
                "Give one stride per kernel, and one number of states per kernel and for the "
                f"root. These are kernels {kernels}, strides {strides} and states {states}."
            )
        if any(stride > kernel for kernel, stride in zip(kernels, strides, strict=True)):
            raise harness.UsageError("A stride larger than its kernel would leave pixels out.")
        layers = []
        below, child_states = np.arange(prod(shape)).reshape(shape), levels
        for kernel, stride, count in zip(
            [*kernels, max(shape)], [*strides, 1], states, strict=True
        ):
            layers.append(layer := _layer(below, kernel, stride, count, child_states))
            below, child_states = np.arange(prod(layer.grid)).reshape(1, *layer.grid), count
        return cls(shape, levels, tuple(layers))

    def with_root(self, states: int) -> "Geometry":
        """Return the same tree with this many states at its root."""
        return replace(self, layers=(*self.layers[:-1], replace(self.layers[-1], states=states)))

    @cached_property
    def positions(self) -> list[int]:
        """The number of unique messages in each layer, the pixels first."""
        return [prod(self.shape), *(prod(layer.grid) for layer in self.layers)]

    @cached_property
    def duplicates(self) -> list[NDArray[np.float64]]:
        """How many nodes of the unrolled tree each position stands for, the pixels first."""
        found = [np.ones(1)]
        for layer in reversed(self.layers):
            parent, offset = np.nonzero(layer.children != OUTSIDE)
            found.insert(
                0, np.bincount(layer.children[parent, offset], found[0][parent]).astype(float)
            )
        return found

    @property
    def variables(self) -> int:
        return int(sum(layer.sum() for layer in self.duplicates))

    @property
    def entries(self) -> int:
        """About how many numbers the messages on all of one image's edges hold."""
        upper = (layer.children.size * layer.states for layer in self.layers[1:])
        return sum(upper) + 8 * self.layers[0].children.size

    @property
    def parameters(self) -> int:
        return sum(prod(layer.weight_shape) for layer in self.layers) + self.layers[-1].states


def depth_for(size: Grid, first: tuple[int, int], later: tuple[int, int]) -> int:
    """How many layers of these (kernel, stride) pairs leave the root few enough children."""
    size, depth = _grid_above(size, *first), 1
    while prod(size) > MOST_ROOT_CHILDREN:
        size, depth = _grid_above(size, *later), depth + 1
    return depth


def _grid_above(size: Grid, kernel: int, stride: int) -> Grid:
    rows, columns = (-(-max(side - kernel, 0) // stride) + 1 for side in size)
    return rows, columns


def _layer(
    below: NDArray[np.int64], kernel: int, stride: int, states: int, child_states: int
) -> Layer:
    _, rows, columns = below.shape
    grid = _grid_above((rows, columns), kernel, stride)
    window = min(kernel, rows), min(kernel, columns)
    padded = np.pad(below, [(0, 0), (0, stride - 1), (0, stride - 1)], constant_values=OUTSIDE)
    windows = np.lib.stride_tricks.sliding_window_view(padded, window, axis=(1, 2))
    windows = windows[:, ::stride, ::stride][:, : grid[0], : grid[1]]
    children = np.moveaxis(windows, 0, 2).reshape(prod(grid), -1).copy()
    return Layer(grid, window, stride, states, child_states, children)
