"""A fitted forest of scikit-learn, reduced to what a prediction needs."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..shared.slots import Floats


@dataclass(frozen=True)
class Forest:
    """The nodes of all trees, end to end, in a sixth of the space that scikit-learn's take.

    The trees were grown depth first, so a node's left child is the next node.

    Attributes:
        roots: (tree,): the first node of each.
        features: (node,): the input that it tests. Negative for a leaf.
        thresholds: (node,): the largest value that goes left.
        gaps_go_left: (node,): where NaN goes.
        targets: (node,): its right child, or for a leaf its row of `values`.
        values: (leaf, output).
    """

    roots: NDArray[np.intp]
    features: NDArray[np.int16]
    thresholds: NDArray[np.float32]
    gaps_go_left: NDArray[np.bool_]
    targets: NDArray[np.int32]
    values: NDArray[np.float16]

    @classmethod
    def of(cls, fitted: Any) -> Self:
        trees = [one.tree_ for one in fitted.estimators_]
        features, thresholds, gaps_go_left, right, values = (
            np.concatenate([getattr(tree, name) for tree in trees])
            for name in ("feature", "threshold", "missing_go_to_left", "children_right", "value")
        )
        sizes, leaves = np.array([tree.node_count for tree in trees]), features < 0
        roots = sizes.cumsum() - sizes
        return cls(
            roots,
            features.astype(np.int16),
            thresholds.astype(np.float32),
            gaps_go_left.astype(bool),
            np.where(leaves, leaves.cumsum() - 1, right + roots.repeat(sizes)).astype(np.int32),
            values[leaves, :, 0].astype(np.float16),
        )

    def predict(self, inputs: NDArray[np.float32]) -> Floats:
        """Return the trees' mean by (row, output). All rows descend all trees together."""
        nodes, trees = np.tile(self.roots, len(inputs)), len(self.roots)
        moving = np.flatnonzero(self.features[nodes] >= 0)
        while len(moving):
            at = nodes[moving]
            tested = inputs[moving // trees, self.features[at]]
            left = (tested <= self.thresholds[at]) | (np.isnan(tested) & self.gaps_go_left[at])
            nodes[moving] = at = np.where(left, at + 1, self.targets[at])
            moving = moving[self.features[at] >= 0]
        return self.values[self.targets[nodes].reshape(-1, trees)].mean(1, float)
