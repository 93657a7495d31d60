"""Biharmonic interpolation: the surface through the known pixels that bends least."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.ndimage import binary_dilation
from scipy.sparse.linalg import splu

MOST_FACTORED = 20_000  # unknown pixels. More are solved for by multigrid.
MOST_STEPS = 200
TOLERANCE = 1e-8  # of the first error, measured in the energy of bending
SPLINE = np.array([1, 3, 3, 1]) / 4  # a coarse pixel's share in four fine ones along an axis

Pixels = NDArray[np.bool_]  # (row, column)
Columns = NDArray[Any]  # (pixel, surface)


class Plate:
    """Fills one set of holes in any number of surfaces.

    It minimises the sum of the squared Laplacian, with the picture mirrored at its edges.

    Args:
        holes: At least one pixel must be a hole, and one must not.

    Attributes:
        rim: The known pixels that have a say, which are those within two steps of a hole.
    """

    def __init__(self, holes: Pixels) -> None:
        near = binary_dilation(holes, iterations=2)
        self.rim, unknown, laplacian = near & ~holes, holes[near], _laplacian(near)
        bending = laplacian[unknown] @ laplacian
        self._pull, self._matrix = -bending[:, ~unknown], bending[:, unknown]
        self._roughly = _rough_inverse(self._matrix, holes)

    def inside(self, rim: Columns, tolerance: float = TOLERANCE) -> Columns:
        """Return the values in the holes, given those on the rim."""
        level = rim.mean(0)  # taken out so that the tolerance does not depend on it
        pull = self._pull @ (rim - level)
        if len(pull) <= MOST_FACTORED:
            return level + self._roughly(pull)
        return level + np.stack([self._solved(one, tolerance) for one in pull.T.copy()], 1)

    def _solved(self, residual: NDArray[Any], tolerance: float) -> NDArray[Any]:
        """Solve by preconditioned conjugate gradients.

        SciPy's stops by the residual, which here says little of the error deep in a hole.
        """
        solution, direction = np.zeros_like(residual), self._roughly(residual)
        first = energy = residual @ direction
        for _ in range(MOST_STEPS):
            if energy <= tolerance**2 * first:
                break
            response = self._matrix @ direction
            step = energy / (direction @ response)
            solution += step * direction
            residual -= step * response
            correction = self._roughly(residual)
            before, energy = energy, residual @ correction
            direction = correction + energy / before * direction
        return solution


def _laplacian(pixels: Pixels) -> Any:
    """Return the Laplacian of the graph that joins each of these pixels to those beside it."""
    numbers, count = _numbered(pixels), np.count_nonzero(pixels)
    down, across = pixels[:-1] & pixels[1:], pixels[:, :-1] & pixels[:, 1:]
    firsts = np.concatenate([numbers[:-1][down], numbers[:, :-1][across]])
    seconds = np.concatenate([numbers[1:][down], numbers[:, 1:][across]])
    own, ends = np.arange(count, dtype=np.int32), np.concatenate([firsts, seconds])
    entries = np.concatenate([np.full(len(ends), -1.0), np.bincount(ends, minlength=count)])
    places = np.concatenate([ends, own]), np.concatenate([seconds, firsts, own])
    return sparse.csr_array((entries, places), (count, count))


def _rough_inverse(matrix: Any, holes: Pixels) -> Callable[[Columns], Columns]:
    """Return an exact solver for a small system, and one multigrid cycle for a large one."""
    if matrix.shape[0] <= MOST_FACTORED:
        return splu(matrix.tocsc(), "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True}).solve
    damping = 1.8 / abs(matrix).sum(1)  # any factor under 2 converges
    even = np.pad(holes, [(0, side % 2) for side in holes.shape], "edge")
    coarse = even[::2, ::2] & even[1::2, ::2] & even[::2, 1::2] & even[1::2, 1::2]
    if not coarse.any():
        return lambda residual: damping * residual
    enlarge = _enlargement(coarse, holes)
    shrink = enlarge.T.tocsr()
    coarsely = _rough_inverse(shrink @ matrix @ enlarge, coarse)

    def cycle(residual: Columns) -> Columns:
        guess = damping * residual
        guess += enlarge @ coarsely(shrink @ (residual - matrix @ guess))
        return guess + damping * (residual - matrix @ guess)

    return cycle


def _enlargement(coarse: Pixels, fine: Pixels) -> Any:
    """Return the matrix (fine pixel, coarse pixel) of quadratic splines on a grid of half size."""
    rows, columns = (
        (2 * places[:, None] + np.arange(-1, 3)).clip(0, side - 1)
        for places, side in zip(np.nonzero(coarse), fine.shape, strict=True)
    )
    covered = rows[:, :, None], columns[:, None]  # (coarse pixel, 4, 4)
    inside = fine[covered]
    sources, down, across = np.nonzero(inside)
    places = _numbered(fine)[covered][inside], sources.astype(np.int32)
    shape = np.count_nonzero(fine), len(rows)
    return sparse.csr_array((SPLINE[down] * SPLINE[across], places), shape)


def _numbered(pixels: Pixels) -> NDArray[np.int32]:
    return pixels.cumsum(dtype=np.int32).reshape(pixels.shape) - 1
