"""A U-Net over 2x2 cells, with attention at its coarsest grid.

Feature maps are (image, feature, row, column), stored with the features innermost.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from .layers import normalised, zeroed
from .storage import Sized

CELL = 2
COARSEST_SIDE = 4


class Backbone(Sized):
    """The body of an image network, which takes `planes` input maps."""

    def __init__(
        self, planes: int, channels: int, rows: int, columns: int, levels: int, width: int
    ) -> None:
        super().__init__(channels, rows, columns, levels, width)
        self.padding = 0, -columns % CELL, 0, -rows % CELL
        grid = math.ceil(rows / CELL), math.ceil(columns / CELL)
        self.stem = nn.Conv2d(planes, width, 2 * CELL, CELL, CELL // 2)
        self.place = nn.Parameter(torch.zeros(width, *grid))
        depth = max(math.ceil(math.log2(max(grid) / COARSEST_SIDE)), 1)
        self.body = _Stage([width * min(stage + 1, 3) for stage in range(depth + 1)], blocks=1)

    def matrices(self) -> list[Tensor]:
        """Return the weights that map features to features."""
        return [one for one in self.body.parameters() if one.ndim > 1]

    def cells(self, *planes: Tensor) -> Tensor:
        inputs = functional.pad(torch.cat(planes, 1), self.padding)
        return self.body(
            self.stem(inputs.contiguous(memory_format=torch.channels_last)) + self.place
        )


class _Stage(nn.Module):
    """One grid of the U-Net, with all the coarser ones inside it."""

    def __init__(self, widths: list[int], blocks: int = 2) -> None:
        super().__init__()
        width, *coarser = widths
        self.before = nn.Sequential(*(Block(width) for _ in range(blocks)))
        if coarser:
            self.inner: nn.Module = nn.Sequential(
                nn.Conv2d(width, coarser[0], 3, 2, 1),
                _Stage(coarser),
                nn.Conv2d(coarser[0], 4 * width, 1),
                nn.PixelShuffle(2),
            )
        else:
            self.inner = _Attention(width)
        self.after = nn.Sequential(*(Block(width) for _ in range(2 if coarser else 0)))

    def forward(self, maps: Tensor) -> Tensor:
        maps = self.before(maps)
        return self.after(maps + self.inner(maps)[..., : maps.shape[2], : maps.shape[3]])


class Block(nn.Module):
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
