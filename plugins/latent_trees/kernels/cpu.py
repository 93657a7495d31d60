"""The functions of `plain` for float32 on the CPU, skipping the terms too small to matter."""

import math
from typing import Any

import numba
import torch
import torch.nn.functional as F
from torch import Tensor

from . import loops
from .lanes import WIDTH

TOLERANCE = 1e-6  # a state is dropped from a sum only if it adds less than this share
BLOCK = 1000  # nodes whose running products fit the second-level cache
SHARES = 4  # fixed, so that the order of a sum does not depend on the number of threads


def up(
    nodes: Tensor,
    messages: Tensor,
    weights: Tensor,
    children: Tensor,
    exact: bool,
    negligible: float,
) -> tuple[Tensor, Tensor, Any]:
    """Nodes with equal children are merged. `edges` has each one's, by (node, offset)."""
    above = nodes.new_empty(len(nodes), len(children))
    edges = nodes.new_empty(above.numel(), children.shape[1])
    edges = edges[: _run(loops.merge, nodes, children, edges, above)]
    # No factor is below the smallest weight, because the peak of a scaled message is 1.
    smallest = float(weights.amin())
    scaled, peaks, kept = _rescaled(messages, cut=-math.log(max(smallest * TOLERANCE, negligible)))
    safe_factors = max(int(-85 / min(math.log(smallest), -1)), 1)  # float32 ends at exp(-87)
    states, weights = weights.shape[1], _padded_weights(weights, loops.TILE)
    out = torch.empty(len(edges), weights.shape[1])
    threads, tiles = torch.get_num_threads(), weights.shape[1] // loops.TILE
    blocks = math.ceil(len(edges) / BLOCK)
    if tiles < 2 * threads:
        blocks += -blocks % threads
    _run(loops.mix, scaled, peaks, kept, weights, edges, safe_factors, blocks, out)
    return above, out[:, :states], (messages, edges)


def down(memo: Any, weights: Tensor, posterior: Tensor, negligible: float) -> tuple[Tensor, Tensor]:
    (messages, edges), (_, states, child_states) = memo, weights.shape
    scaled, _, _ = _rescaled(messages, cut=0.0)
    weights = _padded_weights(weights, WIDTH)
    counts, below = torch.empty(weights.shape), torch.zeros(SHARES, *scaled.shape)
    _run(
        loops.descend, scaled, weights, edges, _padded(posterior, WIDTH), negligible, counts, below
    )
    return counts[:, :states, :child_states].contiguous(), below.sum(0)[:, :child_states]


up_from_pixels, down_to_pixels = up, down  # a level's message is sparse, and those skip its zeros


def _rescaled(messages: Tensor, cut: float) -> tuple[Tensor, Tensor, Tensor]:
    messages = _padded(messages, WIDTH, -math.inf)
    scaled, peaks = torch.empty(messages.shape), torch.empty(len(messages))
    kept = torch.empty(len(messages), messages.shape[1] // WIDTH, dtype=torch.int64)
    _run(loops.rescale, messages, cut, scaled, peaks, kept)
    return scaled, peaks, kept


def _padded(tensor: Tensor, multiple: int, value: float = 0.0) -> Tensor:
    extra = -tensor.shape[-1] % multiple
    return F.pad(tensor, (0, extra), value=value) if extra else tensor


def _padded_weights(weights: Tensor, multiple: int) -> Tensor:
    return _padded(_padded(weights, WIDTH).mT, multiple).mT


def _run(loop: Any, *arguments: Any) -> Any:
    """With as many threads as torch uses. Outputs are contiguous, so they are written in place."""
    threads = torch.get_num_threads()
    numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))
    if torch.get_num_threads() != threads:  # on starting, Numba resets the OpenMP that they share
        torch.set_num_threads(threads)
    return loop(
        *(one.contiguous().numpy() if isinstance(one, Tensor) else one for one in arguments)
    )
