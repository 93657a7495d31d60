"""One layer's messages in standard PyTorch: static shapes, and nothing read back to the host.

A layer is a list of nodes, those of a whole batch together. The axes, here and in `cpu`:

    nodes      (image, position)                     which node is there; negative where none is
    children   (position, offset)                    a position in the layer below, or OUTSIDE
    weights    (offset, parent state, child state)   positive; sums to 1 over the last axis
    messages   (node, state)                         log p(pixels below | state)
    posterior  (node, state)                         summed over all that the node stands for
    counts     as weights                            the gradient with respect to log weights

A negative node is a hidden pixel or lies outside the image, and sends 1 for every state. A pixel's
node is its level, and one beyond the levels is hidden too, but gets a posterior.

Upward functions give the nodes above, their messages, and a memo for the downward function. Here
the nodes of a latent layer are numbered by (position, image).
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from ..geometry import OUTSIDE

Upward = tuple[Tensor, Tensor, Any]


def up_from_pixels(
    nodes: Tensor,
    messages: Tensor,
    weights: Tensor,
    children: Tensor,
    exact: bool,
    negligible: float,
) -> Upward:
    """Kaltwang et al., Eq. 4. A pixel's message picks one weight, so that is looked up.

    `edges` has each node's children, by (node, offset).
    """
    levels = weights.shape[2]
    edges = F.pad(nodes, (0, 1), value=OUTSIDE)[:, children].transpose(0, 1).flatten(0, 1)
    table = F.pad(weights.log().mT, (0, 0, 1, 1)).flatten(
        0, 1
    )  # with 0 for the hidden, either side
    firsts = torch.arange(1, len(table), levels + 2, device=nodes.device)
    rows = (edges.clamp_max(levels) if len(messages) > levels else edges) + firsts
    above = F.embedding_bag(rows, table, mode="sum")
    return _numbered(len(nodes), children), above, (edges, len(messages))


def up(
    nodes: Tensor,
    messages: Tensor,
    weights: Tensor,
    children: Tensor,
    exact: bool,
    negligible: float,
) -> Upward:
    """Eq. 4. Unless `exact`, each node's message may lack a constant, which no posterior needs.

    A kernel may skip a child's states whose message is below `negligible` times its largest.
    """
    logs = F.pad(messages.unflatten(0, (-1, len(nodes))), (0, 0, 0, 0, 0, 1))  # OUTSIDE is the last
    child = children.T.remainder(len(logs)).flatten()
    scaled = logs.softmax(-1).index_select(0, child).view(len(weights), -1, logs.shape[2])
    mixed = scaled @ weights.mT  # both (offset, node, state)
    above = mixed.log().sum(0)
    if exact:
        above += logs.logsumexp(-1)[children].sum(1).view(-1, 1)
    return _numbered(len(nodes), children), above, (scaled, mixed, child, logs.shape)


def down(memo: Any, weights: Tensor, posterior: Tensor, negligible: float) -> tuple[Tensor, Tensor]:
    """The counts and the children's posterior, which are the two gradients of `up`.

    A kernel may skip the states whose posterior is at most `negligible`. An offset with no child
    may add counts in proportion to its weights, which their softmax cancels.
    """
    scaled, mixed, child, shape = memo
    ratios = posterior / mixed
    shares = (ratios @ weights).mul_(scaled).view(-1, *shape[1:])
    below = shares.new_zeros(shape).index_add_(0, child, shares)
    return (ratios.mT @ scaled).mul_(weights), below[:-1].flatten(0, 1)


def down_to_pixels(
    memo: Any, weights: Tensor, posterior: Tensor, negligible: float
) -> tuple[Tensor, Tensor]:
    """The counts of the known pixels, and the posterior of the nodes beyond the levels."""
    (edges, nodes), (offsets, states, levels) = memo, weights.shape
    spread = offsets, *posterior.shape  # as views, which take no memory
    slots = (edges.clamp_max(levels) if nodes > levels else edges).T[..., None].long() + 1
    table = posterior.new_zeros(offsets, levels + 2, states)
    counts = table.scatter_add_(1, slots.expand(spread), posterior.expand(spread))[:, 1:-1].mT
    if nodes == levels:
        return counts, posterior[:0]
    shares = (posterior @ weights).flatten(0, 1)
    return counts, shares.new_zeros(nodes, levels).index_add_(
        0, edges.T.flatten().clamp_min(0), shares
    )


def _numbered(images: int, children: Tensor) -> Tensor:
    return torch.arange(len(children) * images, device=children.device).view(-1, images).T
