"""The compiled loops behind `cpu`. Axes are as in `plain`, with states padded to whole vectors.

Images repeat themselves: a batch of MNIST has one distinct window in twelve. So equal nodes are
merged, and a child is multiplied with an offset's weights once, however many parents it has there.

No sum depends on how the work is shared out, so any number of threads gives the same bits.
"""

from typing import Any

import numpy as np
from numba import njit, prange
from numba.cpython.unsafe.numbers import trailing_zeros

from ..geometry import OUTSIDE
from .compiling import cached
from .lanes import (
    LN2,
    WIDTH,
    exp,
    exponent,
    fill,
    larger,
    largest,
    load,
    log,
    mantissa,
    positive,
    store,
    total,
    transpose8,
)

TILE = 2 * WIDTH  # parent states per pass: enough independent sums to hide the latency of one
SMALLEST_LOG = -45.0  # keeps products with weights clear of denormal numbers, which are slow
END = -1

Array = Any
index = np.uint64  # spares each subscript the test for a negative value
compiled = cached(error_model="numpy")


@compiled
def merge(nodes: Array, children: Array, edges: Array, above: Array) -> int:
    """Writes each distinct row of edges once, through a hash table, and returns their number."""
    parents, offsets = children.shape
    bits = int(np.log2(len(edges))) + 2
    table = np.full(1 << bits, END, np.int32)
    multipliers = np.cumprod(np.full(offsets, 0x9E3779B97F4A7C15, np.uint64))
    found = 0
    for image in range(len(nodes)):
        for parent in range(parents):
            code = index(0)
            for offset in range(offsets):
                position = children[parent, offset]
                child = OUTSIDE if position == OUTSIDE else nodes[image, index(position)]
                edges[index(found), offset] = child
                code += index(child) * multipliers[offset]
            slot = code >> index(64 - bits)
            while table[slot] != END:
                differences = 0
                for offset in range(offsets):
                    differences |= edges[index(table[slot]), offset] ^ edges[index(found), offset]
                if not differences:
                    break
                slot = (slot + index(1)) & index(len(table) - 1)
            if table[slot] == END:
                table[slot] = found
                found += 1
            above[image, parent] = table[slot]
    return found


@compiled
def rescale(messages: Array, cut: float, scaled: Array, peaks: Array, kept: Array) -> None:
    """Leaves the log domain. `kept` has a bit for each state within `cut` of the peak."""
    nodes, states = messages.shape
    for node in range(nodes):
        start = node * states
        high = load(messages, start)
        for state in range(WIDTH, states, WIDTH):
            high = larger(high, load(messages, start + state))
        peaks[node] = peak = largest(high)
        for state in range(0, states, WIDTH):
            relative = load(messages, start + state) - peak
            store(scaled, start + state, exp(larger(relative, SMALLEST_LOG)))
            kept[node, state // WIDTH] = positive(relative + cut)


@compiled
def _chain(edges: Array, offset: int, heads: Array, links: Array, distinct: Array) -> int:
    """Lists the distinct children at an offset, and chains each one's parents from its head."""
    found = 0
    for parent in range(len(edges)):
        if edges[parent, offset] >= 0:
            child = index(edges[parent, offset])
            links[parent], distinct[index(found)] = heads[child], child
            found += heads[child] == END
            heads[child] = parent
    return found


@compiled
def _mix_block(
    scaled: Array,
    peaks: Array,
    kept: Array,
    weights: Array,
    edges: Array,
    tile: int,
    safe_factors: int,
    out: Array,
) -> None:
    """Eq. 4 for one tile of states, with one logarithm per state instead of one per child.

    The product's exponent is moved out every `safe_factors` factors, before it can underflow.
    """
    parents, offsets = edges.shape
    _, states, child_states = weights.shape
    heads = np.full(len(scaled), END, np.int32)
    links, distinct = np.empty(parents, np.int32), np.empty(parents, np.uint32)
    panel = np.empty((child_states, TILE), np.float32)  # transposed weights, in the fastest cache
    products, twos = np.ones((parents, TILE), np.float32), np.zeros((parents, TILE), np.float32)
    shifts = np.zeros(parents)
    for offset in range(offsets):
        _transpose(weights, offset, tile, panel)
        for child in distinct[: _chain(edges, offset, heads, links, distinct)]:
            left, right = fill(0), fill(0)
            for word in range(child_states // WIDTH):
                bits = kept[child, word]
                while bits:
                    child_state = word * WIDTH + trailing_zeros(bits)
                    bits &= bits - 1
                    message = scaled[child, index(child_state)]
                    left = left + load(panel, child_state * TILE) * message
                    right = right + load(panel, child_state * TILE + WIDTH) * message
            parent, heads[child], peak = heads[child], END, peaks[child]
            while parent != END:
                at = parent * TILE
                store(products, at, load(products, at) * left)
                store(products, at + WIDTH, load(products, at + WIDTH) * right)
                shifts[index(parent)] += peak
                parent = links[index(parent)]
        if (offset + 1) % safe_factors == 0 and offset + 1 < offsets:
            for at in range(0, parents * TILE, WIDTH):
                product = load(products, at)
                store(twos, at, load(twos, at) + exponent(product))
                store(products, at, mantissa(product))
    for parent in range(parents):
        for half in range(0, TILE, WIDTH):
            at = parent * TILE + half
            message = log(load(products, at)) + load(twos, at) * LN2 + shifts[parent]
            store(out, parent * states + tile + half, message)


@njit(inline="always")
def _transpose(weights: Array, offset: int, tile: int, panel: Array) -> None:
    _, states, child_states = weights.shape
    for state in range(0, TILE, 8):
        for child_state in range(0, child_states, 8):
            source = (offset * states + tile + state) * child_states + child_state
            transpose8(weights, source, child_states, panel, child_state * TILE + state, TILE)


@compiled
def _descend_offset(
    scaled: Array,
    weights: Array,
    edges: Array,
    posterior: Array,
    offset: int,
    negligible: float,
    counts: Array,
    below: Array,
) -> None:
    """The downward pass along one offset, over the states whose posterior is not negligible."""
    states, child_states = weights.shape
    heads = np.full(len(scaled), END, np.int32)
    links, distinct = np.empty(len(edges), np.int32), np.empty(len(edges), np.uint32)
    masses = np.empty(WIDTH, np.float32)
    for at in range(0, counts.size, WIDTH):
        store(counts, at, fill(0))
    for child in distinct[: _chain(edges, offset, heads, links, distinct)]:
        node = child * child_states
        for word in range(0, states, WIDTH):
            mass, parent = fill(0), heads[child]
            while parent != END:
                mass = mass + load(posterior, parent * states + word)
                parent = links[index(parent)]
            store(masses, 0, mass)
            bits = positive(larger(mass, 0 - mass) - negligible)
            while bits:
                lane = trailing_zeros(bits)
                bits &= bits - 1
                column = (word + lane) * child_states
                first = mixed = load(weights, column) * load(scaled, node)
                for at in range(WIDTH, child_states, WIDTH):
                    mixed = mixed + load(weights, column + at) * load(scaled, node + at)
                ratio = masses[index(lane)] / total(mixed)
                store(counts, column, load(counts, column) + first * ratio)
                store(below, node, load(below, node) + first * ratio)
                for at in range(WIDTH, child_states, WIDTH):
                    share = load(weights, column + at) * load(scaled, node + at) * ratio
                    store(counts, column + at, load(counts, column + at) + share)
                    store(below, node + at, load(below, node + at) + share)


@cached(parallel=True)
def mix(
    scaled: Array,
    peaks: Array,
    kept: Array,
    weights: Array,
    edges: Array,
    safe_factors: int,
    blocks: int,
    out: Array,
) -> None:
    """The upward pass. Threads share out blocks of parents and tiles of their states."""
    for item in prange(blocks * (out.shape[1] // TILE)):
        tile, block = divmod(np.int64(item), blocks)
        rows = slice(len(edges) * block // blocks, len(edges) * (block + 1) // blocks)
        _mix_block(scaled, peaks, kept, weights, edges[rows], tile * TILE, safe_factors, out[rows])


@cached(parallel=True)
def descend(
    scaled: Array,
    weights: Array,
    edges: Array,
    posterior: Array,
    negligible: float,
    counts: Array,
    below: Array,
) -> None:
    """The downward pass. Threads share out the offsets, each share adding to its own `below`."""
    for share in prange(len(below)):
        for offset in range(np.int64(share), len(weights), len(below)):
            _descend_offset(
                scaled,
                weights[offset],
                edges,
                posterior,
                offset,
                negligible,
                counts[offset],
                below[share],
            )
