"""Exact marginals by two passes of variable elimination.

A factor's axes are its nodes in the order of elimination, then the trials. So the node to sum out
is always the first axis, factors align by broadcasting, and NumPy's inner loop runs over trials.
"""

from functools import lru_cache

import numpy as np

from ...errors import UsageError
from .network import Floats, Marginals, Networks, Parents

Scope = tuple[int, ...]

# Numbers held in the cliques: the most that one trial may need (1 GiB), and a batch's fill.
MOST_ENTRIES = 2**27
BATCH_ENTRIES = 2**25


def exact_marginals(networks: Networks) -> Marginals:
    """The posterior marginals of every node, with log Z itself as the bound.

    Args:
        networks: Any graph whose cliques fit in memory.
    """
    cliques = _cliques(networks.parents, networks.states)
    batch = max(BATCH_ENTRIES // sum(networks.states ** len(clique) for clique in cliques), 1)
    probabilities, log_evidence = np.empty(networks.evidence.shape), np.empty(len(networks))
    for start in range(0, len(networks), batch):
        trials = slice(start, start + batch)
        conditionals, log_evidence[trials] = _eliminate(networks, trials, cliques)
        probabilities[trials] = _distribute(conditionals, cliques)
    if np.isneginf(log_evidence).any():
        raise UsageError(
            f"The evidence of trial {log_evidence.argmin()} is impossible: "
            "the tables give it probability 0."
        )
    return Marginals(probabilities, bound=log_evidence)


@lru_cache(maxsize=8)
def _cliques(parents: Parents, states: int) -> tuple[Scope, ...]:
    """Each node with its neighbours at the time it is eliminated.

    The next node is always the one that adds the fewest edges among its neighbours ("min-fill").
    """
    neighbours: dict[int, set[int]] = {node: set() for node in range(len(parents))}

    def connect(nodes: set[int]) -> None:
        for node in nodes:
            neighbours[node] |= nodes - {node}

    def fill(node: int) -> int:
        return sum(len(neighbours[node] - neighbours[other]) - 1 for other in neighbours[node])

    for node, family in enumerate(parents):
        connect({node, *family})
    fills = {node: fill(node) for node in neighbours}
    cliques, entries = [], 0
    while fills:
        node = min(fills, key=fills.__getitem__)
        del fills[node]
        others = neighbours.pop(node)
        cliques.append((node, *others))
        entries += states ** len(cliques[-1])
        if entries > MOST_ENTRIES:
            raise UsageError(
                "This graph is too densely connected for exact inference: "
                f"one trial would need tables of over {MOST_ENTRIES:,} numbers."
            )
        connect(others)
        for other in others:
            neighbours[other].remove(node)
        affected = others.union(*(neighbours[other] for other in others))
        fills.update({other: fill(other) for other in affected})
    rank = _ranks(tuple(cliques))
    return tuple(tuple(sorted(clique, key=rank.__getitem__)) for clique in cliques)


def _ranks(cliques: tuple[Scope, ...]) -> dict[int, int]:
    return {clique[0]: rank for rank, clique in enumerate(cliques)}


def _axes_outside(scope: Scope, clique: Scope) -> tuple[int, ...]:
    return tuple(axis for axis, node in enumerate(clique) if node not in scope)


# Zeros in tables and evidence are legal. Their logarithms are -inf, and the conditional given an
# impossible state is NaN until it is set to 0.
@np.errstate(divide="ignore", invalid="ignore")
def _eliminate(
    networks: Networks, trials: slice, cliques: tuple[Scope, ...]
) -> tuple[dict[int, Floats], Floats]:
    """Return p(node | rest of its clique, evidence) for each node, and log Z."""
    rank, evidence = _ranks(cliques), networks.evidence[trials]
    log_evidence = np.zeros(len(evidence))
    buckets: dict[int, list[tuple[Scope, Floats]]] = {node: [] for node in rank}
    for node, table in enumerate(networks.tables):
        family = (*networks.parents[node], node)
        scope = tuple(sorted(family, key=rank.__getitem__))
        axes = [1 + family.index(member) for member in scope]
        buckets[scope[0]].append((scope, np.log(table[trials]).transpose(*axes, 0)))
        buckets[node].append(((node,), np.log(evidence[:, node]).T))

    conditionals = {}
    for clique in cliques:
        node, rest = clique[0], clique[1:]
        potential = np.zeros((*[networks.states] * len(clique), len(evidence)))
        for scope, factor in buckets.pop(node):
            potential += np.expand_dims(factor, _axes_outside(scope, clique))
        message = np.logaddexp.reduce(potential, axis=0)
        conditionals[node] = np.nan_to_num(np.exp(potential - message), copy=False)
        if rest:
            buckets[rest[0]].append((rest, message))
        else:
            log_evidence += message
    return conditionals, log_evidence


def _distribute(conditionals: dict[int, Floats], cliques: tuple[Scope, ...]) -> Floats:
    """Turn the conditionals into joints, in place and last node first, and read off marginals."""
    joints, rank = conditionals, _ranks(cliques)

    def marginal(scope: Scope) -> Floats:
        return joints[scope[0]].sum(axis=_axes_outside(scope, cliques[rank[scope[0]]]))

    for clique in reversed(cliques):
        if len(clique) > 1:
            joints[clique[0]] *= marginal(clique[1:])
    return np.stack([marginal((node,)).T for node in range(len(cliques))], axis=1)
