"""Loopy belief propagation on any graph, with one factor for each node's table.

Messages run from factors to their members and have axes (edge, state, trial).
"""

from typing import Annotated, Any

import numpy as np
from msgspec import Meta
from scipy.sparse import csr_array

import harness

from .layers import Floats
from .stopping import Iterative


class LoopyBeliefPropagation(Iterative):
    """Sum-product on the network's factor graph, with all messages updated at once."""

    damping: Annotated[
        float, Meta(ge=0, lt=1, description="The share of the old message that is kept.")
    ] = 0.5

    def marginals(self, networks: harness.Networks, ctx: harness.Context) -> harness.Marginals:
        graph = _FactorGraph(networks)
        messages = np.full((graph.edges, networks.states, len(networks)), 1 / networks.states)
        converged = np.zeros(len(networks), dtype=bool)
        for _ in range(self.sweeps):
            update = graph.update(messages)
            converged |= np.abs(update - messages).max(axis=(0, 1)) < self.tolerance
            # A zero is a proof, so it is not damped. That lets impossible evidence come to light.
            damped = (self.damping * messages + (1 - self.damping) * update) * (update > 0)
            messages = np.where(converged, messages, _normalised(damped))
            if converged.all():
                break
        return harness.Marginals(graph.beliefs(messages).transpose(2, 0, 1), converged=converged)


class _FactorGraph:
    """Factors are grouped by their size, so that a sweep is a few array operations."""

    def __init__(self, networks: harness.Networks) -> None:
        self._evidence = networks.evidence.transpose(1, 2, 0)
        # For each group: its edges (member, factor) and its tables (factor, *members, trial).
        self._groups = []
        self._members: list[int] = []
        for size in sorted(set(map(len, networks.parents))):
            nodes = [node for node, parents in enumerate(networks.parents) if len(parents) == size]
            members = np.transpose([(*networks.parents[node], node) for node in nodes])
            edges = len(self._members) + np.arange(members.size).reshape(members.shape)
            tables = np.array([np.moveaxis(networks.tables[node], 0, -1) for node in nodes])
            self._groups.append((edges, tables))
            self._members += members.ravel().tolist()
        self.edges = len(self._members)
        self._incidence = csr_array((np.ones(self.edges), (self._members, np.arange(self.edges))))

    @np.errstate(divide="ignore", invalid="ignore")
    def beliefs(self, messages: Floats) -> Floats:
        """(node, state, trial): the product of a node's evidence and the messages that reach it."""
        incoming = self._incidence @ np.log(messages).reshape(self.edges, -1)
        logs = np.log(self._evidence) + incoming.reshape(self._evidence.shape)
        return _normalised(np.exp(logs - logs.max(axis=1, keepdims=True)))

    def update(self, messages: Floats) -> Floats:
        # Where a factor has ruled a state out, what it hears back about that state is immaterial.
        replies = self.beliefs(messages)[self._members] / np.where(messages > 0, messages, 1)
        update = np.empty_like(messages)
        for edges, tables in self._groups:
            members = range(len(edges))
            factor, trial = len(edges), len(edges) + 1
            for member in members:
                operands: list[Any] = [tables, [factor, *members, trial]]
                for other in set(members) - {member}:
                    operands += [replies[edges[other]], [factor, other, trial]]
                update[edges[member]] = np.einsum(*operands, [factor, member, trial])
        return _normalised(update)


def _normalised(weights: Floats) -> Floats:
    totals = weights.sum(axis=1, keepdims=True)
    possible = (totals > 0).all(axis=(0, 1))
    if not possible.all():
        raise harness.UsageError(
            f"The evidence of trial {possible.argmin()} is impossible: "
            "belief propagation has ruled out every state of a node."
        )
    return weights / totals
