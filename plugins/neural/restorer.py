"""The network of `masked-diffusion`: a U-Net over 2x2 cells, with attention at its coarsest grid.

Feature maps are (image, feature, row, column), stored with the features innermost.
"""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from .layers import normalised, zeroed
from .storage import Sized

CELL = 2
COARSEST_SIDE = 4
HEAD_WIDTH = 128
MOST_KNOTS = 32


class Restorer(Sized):
    def __init__(self, channels: int, rows: int, columns: int, levels: int, width: int) -> None:
        super().__init__(channels, rows, columns, levels, width)
        self.padding = 0, -columns % CELL, 0, -rows % CELL
        grid = math.ceil(rows / CELL), math.ceil(columns / CELL)
        self.stem = nn.Conv2d(2 * channels, width, 2 * CELL, CELL, CELL // 2)
        self.place = nn.Parameter(torch.zeros(width, *grid))
        depth = max(math.ceil(math.log2(max(grid) / COARSEST_SIDE)), 1)
        self.body = _Stage([width * min(stage + 1, 3) for stage in range(depth + 1)], blocks=1)
        self.neck = nn.Linear(width, HEAD_WIDTH)
        self.register_buffer("basis", _basis(levels), persistent=False)
        self.head = zeroed(nn.Linear(HEAD_WIDTH, channels * CELL**2 * min(levels, MOST_KNOTS)))
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def matrices(self) -> list[Tensor]:
        """The weights that map features to features."""
        return [one for one in (*self.body.parameters(), self.neck.weight) if one.ndim > 1]

    def forward(self, shades: Tensor, shown: Tensor, wanted: Tensor) -> Tensor:
        """Logits by (wanted value, level). The inputs are (image, channel, row, column)."""
        inputs = functional.pad(torch.cat([(2 * shades - 1) * shown, ~shown], 1), self.padding)
        cells = self.body(
            self.stem(inputs.contiguous(memory_format=torch.channels_last)) + self.place
        )
        # The head runs only where something is wanted, which is a small part of most images.
        image, channel, row, column = wanted.nonzero().T
        cell = (image * cells.shape[2] + row // CELL) * cells.shape[3] + column // CELL
        used, cell = cell.unique(return_inverse=True)
        features = normalised(cells.movedim(1, -1).flatten(0, 2).index_select(0, used))
        basis = self.get_buffer("basis")
        knots = self.head(functional.silu(self.neck(features))).view(-1, len(basis))
        slot = ((cell * shades.shape[1] + channel) * CELL + row % CELL) * CELL + column % CELL
        return knots.index_select(0, slot) @ basis


class _Stage(nn.Module):
    """One grid of the U-Net, with all the coarser ones inside it."""

    def __init__(self, widths: list[int], blocks: int = 2) -> None:
        super().__init__()
        width, *coarser = widths
        self.before = nn.Sequential(*(_Block(width) for _ in range(blocks)))
        if coarser:
            self.inner: nn.Module = nn.Sequential(
                nn.Conv2d(width, coarser[0], 3, 2, 1),
                _Stage(coarser),
                nn.Conv2d(coarser[0], 4 * width, 1),
                nn.PixelShuffle(2),
            )
        else:
            self.inner = _Attention(width)
        self.after = nn.Sequential(*(_Block(width) for _ in range(2 if coarser else 0)))

    def forward(self, maps: Tensor) -> Tensor:
        maps = self.before(maps)
        return self.after(maps + self.inner(maps)[..., : maps.shape[2], : maps.shape[3]])


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(width, width, 3, padding=1)
        self.second = zeroed(nn.Conv2d(width, width, 3, padding=1))

    def forward(self, maps: Tensor) -> Tensor:
        even = normalised(maps.movedim(1, -1)).movedim(-1, 1)
        return maps + self.second(functional.silu(self.first(even)))


class _Attention(nn.Module):
    HEADS = 2

    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = nn.Linear(width, 3 * width)
        self.merge = zeroed(nn.Linear(width, width))

    def forward(self, maps: Tensor) -> Tensor:
        cells = maps.movedim(1, -1)
        parts = self.project(normalised(cells.flatten(1, 2))).unflatten(2, (3, self.HEADS, -1))
        heard = functional.scaled_dot_product_attention(*parts.permute(2, 0, 3, 1, 4))
        return self.merge(heard.transpose(1, 2).flatten(2)).view(cells.shape).movedim(-1, 1)


def _basis(levels: int) -> Tensor:
    """Turns knots into levels: (knot, level). Beyond `MOST_KNOTS`, logits are interpolated.

    Black and white keep knots of their own, since images often pile up at both.
    """
    if levels <= MOST_KNOTS:
        return torch.eye(levels)
    knots = [0, *np.linspace(1, levels - 2, MOST_KNOTS - 2), levels - 1]
    hats = [np.interp(range(levels), knots, peak) for peak in np.eye(MOST_KNOTS)]
    return torch.tensor(np.array(hats), dtype=torch.float32)
