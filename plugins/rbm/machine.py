"""The arithmetic of a restricted Boltzmann machine with any number of visible levels.

For pixel levels v, scaled to x in [0, 1], and binary hidden units h,

    log p(v, h) = sum_i level_bias[v_i, i] + hidden_bias . h + h . weights . (x - centre) + constant

With two levels this is the usual binary machine. Its steps take their random numbers as arguments.
"""

from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor
from torch.nn import functional


@dataclass(frozen=True)
class Machine:
    weights: Tensor  # (unit, pixel)
    level_bias: Tensor  # (level, pixel)
    hidden_bias: Tensor  # (unit,), or (image, unit) once other pixels are folded into it
    centre: Tensor  # (pixel,): the mean image. Subtracting it makes learning far quicker.

    @property
    def top_level(self) -> int:
        return len(self.level_bias) - 1

    def to(self, device: str) -> Self:
        return type(self)(**{name: tensor.to(device) for name, tensor in vars(self).items()})

    def given(self, visible: Tensor, free: Tensor) -> Self:
        """Return the machine over the `free` pixels, with each image's others held at `visible`."""
        fixed = (visible - self.centre) * ~free
        return replace(
            self,
            weights=self.weights.index_select(1, free.nonzero()[:, 0]),
            level_bias=self.level_bias[:, free],
            hidden_bias=self.hidden_bias + fixed @ self.weights.T,
            centre=self.centre[free],
        )

    def activations(self, visible: Tensor) -> Tensor:
        """Return p(h = 1 | v) by (..., unit), for shades (..., pixel)."""
        return ((visible - self.centre) @ self.weights.T).add_(self.hidden_bias).sigmoid_()

    def reconstruct(self, activations: Tensor, for_units: Tensor, for_pixels: Tensor) -> Tensor:
        """Draw the hidden units, then the levels (..., pixel), from a uniform number for each."""
        active = (for_units.view_as(activations) < activations).flatten(0, -2)  # (chain, unit)
        # Few units are on, so adding up their rows is much cheaper than a matrix product.
        chain, unit = active.nonzero().T
        starts = torch.searchsorted(chain.contiguous(), torch.arange(len(active)).to(chain))
        field = functional.embedding_bag(unit, self.weights, starts, mode="sum")  # (chain, pixel)
        shades = torch.linspace(0, 1, len(self.level_bias), device=field.device)
        scores = torch.addcmul(self.level_bias[:, None], shades[:, None, None], field)
        thresholds = scores.softmax(0)[:-1].cumsum(0)  # (level, chain, pixel)
        levels = (thresholds <= for_pixels.reshape_as(field)).sum(0)
        return levels.view(*activations.shape[:-1], -1)

    def contrast(self, levels: Tensor, activations: Tensor, weight: Tensor) -> None:
        """Set each parameter's `grad` to a weighted sum of its statistic over (case, ...).

        With positive weights for data and negative ones for the machine's own draws, this is the
        gradient of the log-likelihood.
        """
        visible = (levels / self.top_level - self.centre) * weight[:, None]
        self.weights.grad = torch.mm(activations.T, visible, out=self.weights.grad)
        self.hidden_bias.grad = weight @ activations
        counts = torch.zeros_like(self.level_bias)
        self.level_bias.grad = counts.scatter_add_(0, levels, weight[:, None].expand_as(levels))
