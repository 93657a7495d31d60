"""What an inference method is asked, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...contract.examples import Examples
from ...errors import UsageError
from ..arrays import frozen_copy

Floats = NDArray[np.float64]
Parents = tuple[tuple[int, ...], ...]

# Wide enough for tables that were normalised in single precision.
ROW_SUM_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False, init=False)
class Networks(Examples):
    """Bayesian networks that share one graph and differ in their tables and evidence.

    Each network of the batch is a *trial*. The arrays are read-only copies.

    Attributes:
        parents: For each node, the indices of its parents.
        tables: For each node, p(node | parents), with axes (trials, *parents, states).
        evidence: (trials, nodes, states), the likelihood of what was seen at each node: all ones
            where nothing was (the default), one-hot where the state is known.
    """

    parents: Parents
    tables: tuple[Floats, ...]
    evidence: Floats

    by_default = True

    def __init__(
        self,
        parents: Sequence[Sequence[int]],
        tables: Sequence[ArrayLike],
        evidence: ArrayLike | None = None,
    ) -> None:
        vars(self).update(
            parents=tuple(tuple(family) for family in parents),
            tables=tuple(frozen_copy(table, np.float64) for table in tables),
        )
        _parents_first(self.parents)
        self._check_tables()
        if evidence is None:
            evidence = np.ones((len(self), self.nodes, self.states))
        vars(self).update(evidence=frozen_copy(evidence, np.float64))
        self._check_evidence()

    def __len__(self) -> int:
        return len(self.tables[0])

    def __getitem__(self, trials: Any) -> Self:
        tables = [table[trials] for table in self.tables]
        return type(self)(self.parents, tables, self.evidence[trials])

    @property
    def nodes(self) -> int:
        return len(self.parents)

    @property
    def states(self) -> int:
        return int(self.tables[0].shape[-1])

    def sample(self, draws: int, rng: np.random.Generator) -> NDArray[np.intp]:
        """Draw (draws, trials, nodes) states from the tables, ignoring the evidence."""
        trials = np.arange(len(self))
        states = np.zeros((self.nodes, draws, len(self)), dtype=np.intp)
        for node in _parents_first(self.parents):
            rows = self.tables[node][(trials, *states[list(self.parents[node])])]
            thresholds = rows.cumsum(axis=-1)[..., :-1]
            states[node] = (rng.random((draws, len(self), 1)) >= thresholds).sum(axis=-1)
        return np.moveaxis(states, 0, -1)

    def _check_tables(self) -> None:
        if not self.tables or len(self.tables) != self.nodes:
            raise UsageError(
                f"A network needs one table for each of at least one node; "
                f"got {len(self.tables)} tables for {self.nodes} nodes."
            )
        if self.tables[0].ndim < 2:
            raise UsageError("Tables need a leading axis of trials: (trials, *parents, states).")
        for node, table in enumerate(self.tables):
            shape = (len(self), *[self.states] * (len(self.parents[node]) + 1))
            if table.shape != shape:
                raise UsageError(
                    f"The table of node {node} has shape {table.shape}, "
                    f"not (trials, *parents, states) = {shape}."
                )
            if not (table >= 0).all():
                raise UsageError(f"The table of node {node} has a negative or NaN entry.")
            sums = table.sum(axis=-1)
            wrong = np.abs(sums - 1) > ROW_SUM_TOLERANCE
            if wrong.any():
                raise UsageError(
                    f"The table of node {node} must sum to 1 over its last axis, "
                    f"but in trial {wrong.nonzero()[0][0]} a row sums to {sums[wrong][0]:.7g}."
                )

    def _check_evidence(self) -> None:
        shape = (len(self), self.nodes, self.states)
        if self.evidence.shape != shape:
            raise UsageError(
                f"The evidence has shape {self.evidence.shape}, "
                f"not (trials, nodes, states) = {shape}."
            )
        if not (np.isfinite(self.evidence) & (self.evidence >= 0)).all():
            raise UsageError("The evidence must hold likelihoods: finite and not negative.")
        ruled_out = np.argwhere(~self.evidence.any(axis=-1))
        if len(ruled_out):
            trial, node = ruled_out[0]
            raise UsageError(
                f"The evidence of trial {trial} is impossible: it rules out every state of "
                f"node {node}. Give a node that was not observed a likelihood of all ones."
            )


@dataclass(frozen=True, eq=False)
class Marginals:
    """An inference method's answer.

    Attributes:
        probabilities: (trials, nodes, states), each node's distribution given the evidence.
        bound: (trials,), a lower bound in nats on log Z, the log probability of the evidence.
        converged: (trials,), whether an iterative method met its stopping rule.
    """

    probabilities: Floats
    bound: Floats | None = None
    converged: NDArray[np.bool_] | None = None


@lru_cache(maxsize=8)
def _parents_first(parents: Parents) -> tuple[int, ...]:
    """Order the nodes so that parents precede their children, or say why that cannot be done."""
    for node, family in enumerate(parents):
        if len(set(family)) != len(family) or any(p not in range(len(parents)) for p in family):
            raise UsageError(
                f"The parents of node {node} must be distinct nodes "
                f"from 0 to {len(parents) - 1}; got {family}."
            )
    try:
        return tuple(TopologicalSorter(dict(enumerate(parents))).static_order())
    except CycleError as error:
        cycle = " -> ".join(map(str, error.args[1]))
        raise UsageError(f"A Bayesian network cannot have a cycle: {cycle}.") from None
