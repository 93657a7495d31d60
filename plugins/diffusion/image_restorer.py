"""The network of `masked-diffusion` for images."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..shared.neural.backbone import CELL, Backbone
from ..shared.neural.layers import normalised, zeroed

HEAD_WIDTH = 128
MOST_KNOTS = 32


class Restorer(Backbone):
    """A U-Net that gives a distribution over the levels of each wanted value."""

    def __init__(self, channels: int, rows: int, columns: int, levels: int, width: int) -> None:
        super().__init__(2 * channels, channels, rows, columns, levels, width)
        self.neck = nn.Linear(width, HEAD_WIDTH)
        self.register_buffer("basis", _basis(levels), persistent=False)
        self.head = zeroed(nn.Linear(HEAD_WIDTH, channels * CELL**2 * min(levels, MOST_KNOTS)))
        self.to(memory_format=torch.channels_last)

    def matrices(self) -> list[Tensor]:
        return [*super().matrices(), self.neck.weight]

    def forward(self, shades: Tensor, shown: Tensor, wanted: Tensor) -> Tensor:
        """Return logits by (wanted value, level). The inputs are (image, channel, row, column)."""
        cells = self.cells((2 * shades - 1) * shown, ~shown)
        # The head runs only where something is wanted, which is a small part of most images.
        image, channel, row, column = wanted.nonzero().T
        cell = (image * cells.shape[2] + row // CELL) * cells.shape[3] + column // CELL
        used, cell = cell.unique(return_inverse=True)
        features = normalised(cells.movedim(1, -1).flatten(0, 2).index_select(0, used))
        basis = self.get_buffer("basis")
        knots = self.head(functional.silu(self.neck(features))).view(-1, len(basis))
        slot = ((cell * shades.shape[1] + channel) * CELL + row % CELL) * CELL + column % CELL
        return knots.index_select(0, slot) @ basis


def _basis(levels: int) -> Tensor:
    """Return the matrix (knot, level) that interpolates logits from at most `MOST_KNOTS` knots.

    Black and white keep knots of their own, since images often pile up at both.
    """
    if levels <= MOST_KNOTS:
        return torch.eye(levels)
    knots = [0, *np.linspace(1, levels - 2, MOST_KNOTS - 2), levels - 1]
    hats = [np.interp(range(levels), knots, peak) for peak in np.eye(MOST_KNOTS)]
    return torch.tensor(np.array(hats), dtype=torch.float32)
