"""Distributions of data. Parameters are (example, particle, value), and data (example, value)."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import softplus

MOST_LOGIT = 15
LEAST_SCALE = 0.02  # in standard deviations. A column with few values would shrink it to 0.


@dataclass(frozen=True)
class Bernoulli:
    """A pixel that is black or white."""

    logits: Tensor

    def log_prob(self, shades: Tensor, observed: Tensor) -> Tensor:
        """Return the log chance of the known pixels by (image, particle). Hidden shades are 0."""
        known = observed.to(shades)
        return (self.logits @ shades[..., None] - softplus(self.logits) @ known[..., None])[..., 0]

    def mean(self) -> Tensor:
        return self.logits.sigmoid()

    def of_particles(self, chosen: Tensor) -> Self:
        return type(self)(_take(self.logits, chosen))

    def draw(self, uniform: Tensor) -> Tensor:
        return uniform < self.mean()


@dataclass(frozen=True)
class Logistic:
    """A logistic shade, clipped to [0, 1] and rounded to the nearest level."""

    centre: Tensor
    sharpness: Tensor  # 1 / scale
    levels: int

    @classmethod
    def of(cls, outputs: Tensor, levels: int) -> Self:
        """Read a decoder's outputs, so that zeros give a broad distribution about mid-grey."""
        centre, sharpness = outputs.chunk(2, -1)
        return cls(centre + 0.5, 1 + 8 * softplus(sharpness), levels)

    def log_prob(self, shades: Tensor, observed: Tensor) -> Tensor:
        """Return the log chance of the known pixels by (image, particle)."""
        # log(sigmoid(a) - sigmoid(b)) is a sum of three terms, of which an end level has one.
        width = self.sharpness / (self.levels - 1)
        lower = (shades[:, None] - self.centre) * self.sharpness - width / 2
        below_white, above_black = observed & (shades < 1), observed & (shades > 0)
        terms = [
            (softplus(-lower - width), below_white),
            (softplus(lower), above_black),
            (-torch.log(-torch.expm1(-width)), below_white & above_black),
        ]
        return -torch.stack([cost @ used[..., None].to(cost) for cost, used in terms]).sum(0)[
            ..., 0
        ]

    def mean(self) -> Tensor:
        """Return the mean shade before rounding, which moves it by less than half a level."""
        logit = self.centre * self.sharpness
        return ((softplus(logit) - softplus(logit - self.sharpness)) / self.sharpness).clamp(0, 1)

    def of_particles(self, chosen: Tensor) -> Self:
        return type(self)(_take(self.centre, chosen), _take(self.sharpness, chosen), self.levels)

    def draw(self, uniform: Tensor) -> Tensor:
        shades = (self.centre + uniform.logit() / self.sharpness).clamp(0, 1)
        return (shades * (self.levels - 1)).round()


def _take(parameters: Tensor, chosen: Tensor) -> Tensor:
    return parameters.take_along_dim(chosen[..., None], 1)


@dataclass(frozen=True)
class Mixed:
    """A table's slots: a logistic number, or the chances of a column's categories."""

    centre: Tensor  # of a number; of a category, its log chance
    scale: Tensor
    categorical: Tensor  # (slot,)

    @classmethod
    def of(cls, outputs: Tensor, column: Tensor, categorical: Tensor) -> Self:
        """Read a decoder's outputs. `column` holds the column of each slot."""
        centre, scale = outputs.chunk(2, -1)
        logits = MOST_LOGIT * (centre / MOST_LOGIT).tanh()
        totals = torch.zeros_like(logits).index_add(-1, column, logits.exp())
        log_chances = logits - totals.index_select(-1, column).log()
        scale = LEAST_SCALE + softplus(scale) / 2
        return cls(torch.where(categorical, log_chances, centre), scale, categorical)

    def log_prob(self, slots: Tensor, observed: Tensor) -> Tensor:
        off = (slots[:, None] - self.centre) / self.scale
        numbers = off - 2 * softplus(off) - self.scale.log()
        terms = torch.where(self.categorical, self.centre * slots[:, None], numbers)
        return (terms @ observed[..., None].to(terms))[..., 0]

    def mean(self) -> Tensor:
        return torch.where(self.categorical, self.centre.clamp(max=0).exp(), self.centre)

    def of_particles(self, chosen: Tensor) -> Self:
        return type(self)(_take(self.centre, chosen), _take(self.scale, chosen), self.categorical)

    def draw(self, uniform: Tensor) -> Tensor:
        """Draw each slot. A column takes the category with the largest result (Gumbel's trick)."""
        uniform = uniform.clamp(1e-7, 1 - 1e-7)
        gumbel = -(-uniform.log()).log()
        return self.centre + torch.where(self.categorical, gumbel, self.scale * uniform.logit())
