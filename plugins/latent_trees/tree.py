"""A tree with its weights, and exact inference in it. `kernels.plain` names the axes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

import harness

from .geometry import OUTSIDE, Geometry
from .kernels import kernels_for

HIDDEN = OUTSIDE  # both send the message 1 for every state
PIXELS_PER_PASS = 400_000  # bounds the memory of a query, whatever the size of its images
ROUGH = 1e-4  # a share that tempered inference, which is not exact anyway, can do without
CHEAP_LEVELS = 32  # beyond these, a hidden pixel's memory grows with its levels


def encode(images: harness.Images, device: torch.device | str) -> Tensor:
    """(image, position): a pixel's level, or HIDDEN."""
    codes = np.full(images.values.shape, HIDDEN, np.int8 if images.levels <= 128 else np.int16)
    np.copyto(codes, images.values, "unsafe", images.observed)
    return torch.from_numpy(codes).flatten(1).to(device)


def passes(pixels: Tensor, levels: int) -> Iterator[Tensor]:
    cost = pixels.shape[1] * max(levels // CHEAP_LEVELS, 1)
    for part in pixels.split(max(PIXELS_PER_PASS // cost, 1)):
        yield part.int()


@dataclass(frozen=True)
class Evidence:
    """What the upward pass leaves behind. `nodes` and `messages` start with the pixels."""

    nodes: list[Tensor]
    messages: list[Tensor]
    memos: list[Any]  # the kernels' own

    def at(self, layer: int) -> Tensor:
        """A latent layer's messages by (image, position, state)."""
        return torch.nn.functional.embedding(self.nodes[layer], self.messages[layer])


class Tree:
    def __init__(self, geometry: Geometry, weights: Sequence[Tensor], prior: Tensor) -> None:
        self.geometry, self.weights, self.prior = geometry, list(weights), prior
        self.kernels = kernels_for(prior)
        self._children = [
            torch.from_numpy(layer.children).to(prior.device) for layer in geometry.layers
        ]
        self._levels = torch.eye(geometry.levels, dtype=prior.dtype, device=prior.device).log()

    def upward(
        self,
        pixels: Tensor,
        tempering: Sequence[float] = (),
        unknowns: int = 0,
        exact: bool = False,
        negligible: float = 0.0,
    ) -> Evidence:
        """Kaltwang et al., Eq. 4, for each layer.

        `tempering` scales each layer's log messages. Pixels may also be one of `unknowns` further
        nodes, numbered after the levels, which are hidden yet take part in the downward pass.
        Unless `exact`, each node's message may lack a constant. A state may be left out where
        its message is below `negligible` times the node's largest.
        """
        negligible = max(negligible, ROUGH) if tempering else negligible
        levels = (
            torch.nn.functional.pad(self._levels, (0, 0, 0, unknowns)) if unknowns else self._levels
        )
        nodes, messages, memos = [pixels], [levels], []
        for layer, (weights, children) in enumerate(zip(self.weights, self._children, strict=True)):
            up = self.kernels.up if layer else self.kernels.up_from_pixels
            above, message, memo = up(nodes[-1], messages[-1], weights, children, exact, negligible)
            nodes.append(above)
            messages.append(message * tempering[layer] if tempering else message)
            memos.append(memo)
        return Evidence(nodes, messages, memos)

    def root_logits(self, evidence: Evidence) -> Tensor:
        """log p(observed pixels, root state) by (image, state), as exact as the evidence is."""
        return evidence.at(-1)[:, 0] + self.prior.log()

    def root_posterior(self, evidence: Evidence, power: float = 1.0) -> Tensor:
        """p(root state | observed pixels) by (image, state), in proportion to this power of it."""
        return (self.root_logits(evidence) * power).softmax(-1)

    def log_likelihood(self, pixels: Tensor) -> Tensor:
        """Eq. 3."""
        logits = self.root_logits(self.upward(pixels, exact=True))
        return logits.amax(-1) + odds(logits).sum(-1).log()

    def downward(
        self, evidence: Evidence, root: Tensor, negligible: float
    ) -> tuple[list[Tensor], Tensor]:
        """Each layer's expected counts and the pixel nodes' posterior, given the root's posterior.

        This is the pass that the paper calls intractable. It is linear in the parent's posterior,
        so it can be summed over duplicates at every layer.
        """
        posterior = torch.zeros_like(evidence.messages[-1]).index_add_(
            0, evidence.nodes[-1][:, 0], root
        )
        counts: list[Tensor] = []
        for layer in reversed(range(len(self.weights))):
            down = self.kernels.down if layer else self.kernels.down_to_pixels
            layer_counts, posterior = down(
                evidence.memos[layer], self.weights[layer], posterior, negligible
            )
            counts.insert(0, layer_counts)
        return counts, posterior

    def marginals(self, pixels: Tensor, tempering: Sequence[float] = ()) -> Tensor:
        """(hidden pixel, level): the posterior of each, averaged over its duplicates."""
        hidden, levels = pixels == HIDDEN, self.geometry.levels
        own_nodes = levels - 1 + hidden.flatten().cumsum(0, dtype=pixels.dtype).view_as(pixels)
        evidence = self.upward(torch.where(hidden, own_nodes, pixels), tempering, int(hidden.sum()))
        _, posterior = self.downward(
            evidence, self.root_posterior(evidence), ROUGH if tempering else 1e-7
        )
        return posterior[levels:] / posterior[levels:].sum(-1, keepdim=True)


def odds(logits: Tensor) -> Tensor:
    """Return each state's probability over that of the likeliest."""
    # An exponential that underflows is slow, and one this small is lost in a sum anyway.
    return (logits - logits.amax(-1, keepdim=True)).clamp_min_(-50).exp_()
