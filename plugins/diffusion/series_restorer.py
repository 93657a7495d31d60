"""The network of `masked-diffusion` for series: it corrects a Gaussian's guess at each cell.

The steps of a series are far finer than a table's bins, so it gives quantiles. All slots share it.
"""

import numpy as np
import torch
from scipy.special import ndtr
from torch import Tensor, nn
from torch.nn import functional

from ..shared.neural.layers import normalised, zeroed
from ..shared.neural.storage import Sized
from .series_clues import Clues
from .table_restorer import BLOCKS

KNOTS = np.linspace(-3.5, 3.5, 15)  # the normal scores of the quantiles
CHANCES = np.diff(ndtr([-np.inf, *(KNOTS[1:] + KNOTS[:-1]) / 2, np.inf]))  # that each stands for
SURE = 0.01  # The Gaussian's weight of a category counts up to this far from 0 and 1.


class SeriesRestorer(Sized):
    """A perceptron that gives a number's quantiles, and the logit of a category's slot."""

    trust: Tensor  # the share of its correction that is applied
    widening: Tensor  # a factor on each distribution, about its median

    def __init__(self, features: int, slots: int, width: int) -> None:
        super().__init__(features, slots, width)
        self.register_buffer("trust", torch.ones(()))
        self.register_buffer("widening", torch.ones(()))
        self.dropout = 0.0
        self.clues, self.slots = nn.Linear(features, width), nn.Embedding(slots, width)
        self.firsts = nn.ModuleList(nn.Linear(width, width) for _ in range(BLOCKS))
        self.seconds = nn.ModuleList(zeroed(nn.Linear(width, width)) for _ in range(BLOCKS))
        self.adjust = zeroed(nn.Linear(width, len(KNOTS) + 2))
        self.own = zeroed(nn.Embedding(slots, len(KNOTS) + 2))
        nn.init.normal_(self.slots.weight, std=0.3)

    def matrices(self) -> list[Tensor]:
        """Return the weights that lead to features."""
        return [one.get_parameter("weight") for one in (self.clues, *self.firsts, *self.seconds)]

    def forward(self, clues: Clues) -> tuple[Tensor, Tensor]:
        """Return (cell, knot) quantiles in the clues' units about their centres, and the logits."""
        features = self.clues(clues.features) + self.slots(clues.slots)
        for first, second in zip(self.firsts, self.seconds, strict=True):
            inner = functional.silu(first(normalised(features)))
            features = features + second(functional.dropout(inner, self.dropout, self.training))
        outputs = self.trust * self.adjust(normalised(features)) / 4 + self.own(clues.slots)
        shift, log_scale, logits = outputs[:, :3].T
        steps = (outputs[:, 3:] + log_scale[:, None]).clamp(max=5).exp() * (KNOTS[1] - KNOTS[0])
        rising = functional.pad(steps.cumsum(1), (1, 0)) * self.widening
        quantiles = rising + (shift - rising[:, len(KNOTS) // 2])[:, None]
        return quantiles, clues.centres.logit(SURE) + 4 * logits

    def losses(self, clues: Clues, truth: Tensor, categorical: Tensor) -> Tensor:
        """Return each cell's quantile loss, which is proper, or a category's cross-entropy."""
        quantiles, logits = self(clues)
        levels, weights = (quantiles.new_tensor(one) for one in (ndtr(KNOTS), CHANCES**0.5))
        misses = ((truth - clues.centres) / clues.units)[:, None] - quantiles
        ranked = (
            torch.maximum(levels * misses, (levels - 1) * misses) @ weights * clues.units.sqrt()
        )
        entropy = functional.binary_cross_entropy_with_logits(logits, truth, reduction="none")
        return torch.where(categorical, entropy / 2, ranked)
