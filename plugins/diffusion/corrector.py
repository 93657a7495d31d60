"""What the networks of tables and of series share: each corrects a Gaussian's guess at a cell."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import Any, Protocol

from torch import Tensor, nn
from torch.nn import functional

import harness

from ..shared.neural.layers import normalised, zeroed
from ..shared.neural.muon import with_adam
from ..shared.neural.storage import Sized
from ..shared.neural.training import schedule

BLOCKS = 2
MOMENTUM, WEIGHT_DECAY = 0.9, 0.15


class Corrector(Sized):
    """A perceptron of residual blocks, which makes no correction until it is trained."""

    dropout = 0.0

    @abstractmethod
    def inputs(self) -> list[nn.Module]:
        """Return the linear layers that lead into the blocks."""

    def add_blocks(self, width: int) -> None:
        self.firsts = nn.ModuleList(nn.Linear(width, width) for _ in range(BLOCKS))
        self.seconds = nn.ModuleList(zeroed(nn.Linear(width, width)) for _ in range(BLOCKS))

    def through_blocks(self, features: Tensor) -> Tensor:
        """Return the features from which the correction is read."""
        for first, second in zip(self.firsts, self.seconds, strict=True):
            features = features + second(self.thinned(functional.silu(first(normalised(features)))))
        return normalised(features)

    def thinned(self, features: Tensor) -> Tensor:
        return functional.dropout(features, self.dropout, self.training)

    def matrices(self) -> list[Tensor]:
        """Return the weights that lead to features."""
        layers = *self.inputs(), *self.firsts, *self.seconds
        return [layer.get_parameter("weight") for layer in layers]


class Batch(Protocol):
    """Some hidden cells with their right answers. It is false if it has none."""

    def losses(self, network: Any) -> Tensor:
        """Return the loss of each cell."""


def train(
    network: Corrector, batches: Iterable[Batch], updates: int, rate: float, ctx: harness.Context
) -> None:
    """Take so many steps, with a learning rate that rises to `rate` and falls to nothing."""
    optimisers = with_adam(network.train(), network.matrices(), rate, MOMENTUM, WEIGHT_DECAY)
    for _, batch in zip(schedule(optimisers, range(updates), ctx), batches, strict=False):
        if batch:
            network.zero_grad()
            (loss := batch.losses(network).mean()).backward()
            ctx.log(loss=loss)
            for optimiser in optimisers:
                optimiser.step()
    network.eval()
