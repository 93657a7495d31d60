"""Ways to fill holes from their surroundings alone. They learn nothing, and run on any device.

Shades and masks are (image, channel, row, column).
"""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

Direction = tuple[int, int]  # a step down, and one across

AXES = (0, 1), (1, 0)
DIRECTIONS = *AXES, (1, 1), (1, -1), (1, 2), (2, 1), (1, -2), (2, -1)


def blurred_in(shades: Tensor, shown: Tensor) -> Tensor:
    """Return the shades with each hole filled from ever coarser means of what is shown."""
    totals, weights = shades * shown, shown.to(shades)
    pyramid = [(totals, weights)]
    while max(totals.shape[2:]) > 1:
        totals, weights = (functional.avg_pool2d(one, 3, 2, 1) * 4 for one in (totals, weights))
        pyramid.append((totals, weights))
    guess = torch.full_like(totals, 0.5)
    for totals, weights in reversed(pyramid):
        coarse = functional.interpolate(guess, totals.shape[2:], mode="bilinear")
        guess = torch.lerp(coarse, totals / weights.clamp(1e-6), weights.clamp(max=1))
    return guess


def fills(shades: Tensor, shown: Tensor) -> tuple[Tensor, Tensor, list[Tensor]]:
    """Return the fill that bends least, the flattest, and the flattest along each direction.

    Each has steps enough for a hole of about 12 pixels across. Deep in a larger one, all stay near
    the blur that they start from.
    """
    hidden = (~shown).to(shades)
    flat = _relaxed(blurred_in(shades, shown), hidden, laplacian, (0.1, 8), 12)
    smooth = _relaxed(flat, hidden, lambda maps: laplacian(laplacian(maps)), (0.12, 64), 30)
    along = [
        _relaxed(flat, hidden, partial(laplacian, directions=(direction,)), (0.08, 4), 10)
        for direction in DIRECTIONS
    ]
    return smooth, flat, along


def laplacian(maps: Tensor, directions: tuple[Direction, ...] = AXES) -> Tensor:
    """Return how far each pixel is above its neighbours in these directions, summed."""
    total = torch.zeros_like(maps)
    for here, there in map(_pairs, directions):
        steps = maps[here] - maps[there]
        total[here].add_(steps)
        total[there].sub_(steps)
    return total


def slopes(maps: Tensor, direction: Direction) -> Tensor:
    """Return the slope from each pixel to its neighbour in a direction, or 0 where it has none."""
    found, (here, there) = torch.zeros_like(maps), _pairs(direction)
    found[here] = (maps[there] - maps[here]) / abs(complex(*direction))
    return found


def _pairs(direction: Direction) -> tuple[tuple[slice, ...], tuple[slice, ...]]:
    """Return the index of the pixels that have a neighbour in a direction, and of those."""

    def index(steps: tuple[int, ...]) -> tuple[slice, ...]:
        return tuple(slice(step, None) if step >= 0 else slice(step) for step in steps)

    return index((0, 0, -direction[0], -direction[1])), index((0, 0, *direction))


def _relaxed(
    start: Tensor,
    hidden: Tensor,
    operator: Callable[[Tensor], Tensor],
    eigenvalues: tuple[float, float],
    steps: int,
) -> Tensor:
    """Move the hidden values towards where a linear operator gives 0, by Chebyshev's iteration.

    `eigenvalues` is the range in which errors shrink fastest. None of the operator's may be above.
    """
    centre, radius = sum(eigenvalues) / 2, (eigenvalues[1] - eigenvalues[0]) / 2
    move, ratio = -hidden * operator(start) / centre, radius / centre
    maps = start + move
    for _ in range(steps - 1):
        before, ratio = ratio, 1 / (2 * centre / radius - ratio)
        maps += move.mul_(before * ratio).addcmul_(
            hidden, operator(maps), value=-2 * ratio / radius
        )
    return maps
