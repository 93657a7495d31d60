"""The networks of `masked-diffusion` for series: they correct a Gaussian's guess at each cell.

The steps of a series are far finer than a table's bins, so a number gets quantiles. A *correction*
has a row for each cell: a shift, the log of a scale, a category's logit, and the log of a stretch
between each two neighbouring quantiles. Zeros leave the Gaussian's shape as it is.
"""

from typing import Any

import numpy as np
import torch
from scipy.special import ndtr
from torch import Tensor, nn
from torch.nn import functional

from ..shared.neural.layers import zeroed
from ..shared.neural.storage import Sized
from .corrector import Corrector
from .series_clues import Clues

KNOTS = np.linspace(-3.5, 3.5, 15)  # the normal scores of the quantiles
CHANCES = np.diff(ndtr([-np.inf, *(KNOTS[1:] + KNOTS[:-1]) / 2, np.inf]))  # that each stands for
SURE = 0.01  # The Gaussian's weight of a category counts up to this far from 0 and 1.
MEMBERS = 3

# A calibration has three trusts, in the shift, the shape and the logit, and two widenings: of the
# whole, and of the tails against the middle. Its two rows are for the depths 0 and 1.
UNCALIBRATED = np.array([[1.0, 1, 1, 0, 0]] * 2)
TAILS = abs(KNOTS[1:] + KNOTS[:-1]) / 4 - 0.4
PARTS = 3 + len(TAILS)  # of a correction
TRUSTS = np.eye(3)[:, [0, 1, 2, *[1] * len(TAILS)]]  # (trust, part)
WIDENINGS = np.array([[0, 1, 0, *0 * TAILS], [0, 0, 0, *TAILS]])  # (widening, part)


class SeriesRestorer(Corrector):
    """A perceptron that gives a correction. All slots share it."""

    def __init__(self, features: int, slots: int, width: int, dropout: float = 0) -> None:
        super().__init__(features, slots, width)
        self.dropout = dropout
        self.clues, self.slots = nn.Linear(features, width), nn.Embedding(slots, width)
        self.add_blocks(width)
        self.adjust = zeroed(nn.Linear(width, PARTS))
        self.own = zeroed(nn.Embedding(slots, PARTS))
        nn.init.normal_(self.slots.weight, std=0.3)

    def inputs(self) -> list[nn.Module]:
        return [self.clues]

    def forward(self, clues: Clues) -> Tensor:
        features = self.through_blocks(self.clues(clues.features) + self.slots(clues.slots))
        return self.adjust(features) / 4 + self.own(clues.slots)


class Committee(Sized):
    """Networks that each leave out other stretches, and how far those bore out their corrections.

    A network memorises the few long gaps that a series has room for, and is then too sure of them.
    """

    members: Any  # each a `SeriesRestorer`
    calibration: Tensor

    def __init__(self, features: int, slots: int, width: int, dropout: float = 0) -> None:
        super().__init__(features, slots, width)
        self.members = nn.ModuleList(
            SeriesRestorer(features, slots, width, dropout) for _ in range(MEMBERS)
        )
        self.register_buffer("calibration", torch.tensor(UNCALIBRATED, dtype=torch.float32))

    def forward(self, clues: Clues) -> Tensor:
        mean = torch.stack([member(clues) for member in self.members]).mean(0)
        return calibrated(mean, clues, self.calibration)


def calibrated(correction: Tensor, clues: Clues, calibration: Tensor) -> Tensor:
    """Return the correction, trusted and widened as suits each cell's depth in its gap."""
    shares = torch.stack([1 - clues.depths, clues.depths], 1)
    trusts = calibration[:, :3] @ calibration.new_tensor(TRUSTS)
    widenings = calibration[:, 3:] @ calibration.new_tensor(WIDENINGS)
    return correction * (shares @ trusts) + shares @ widenings


def corrected(correction: Tensor, clues: Clues) -> tuple[Tensor, Tensor]:
    """Return (cell, knot) quantiles in the clues' units about their centres, and the logits."""
    shift, log_scale, logits, stretches = correction.split([1, 1, 1, len(TAILS)], 1)
    steps = (stretches + log_scale).clamp(max=5).exp() * (KNOTS[1] - KNOTS[0])
    rising = functional.pad(steps.cumsum(1), (1, 0))
    quantiles = rising + (shift - rising[:, len(KNOTS) // 2, None])
    return quantiles, clues.centres.logit(SURE) + 4 * logits[:, 0]
