"""The graph of a dyadic Spatial Bayes Network (Gangloff et al., Eq. 5)."""

from ...errors import UsageError
from .network import Parents


def spatial_parents(depth: int) -> Parents:
    """The parents of each node in a Spatial Bayes Network with 2**depth leaves.

    Nodes 0, 1 and 2 are the roots a←, a and a→; the levels follow, each from left to right.
    A node's parents are its father and then its uncle, the father's neighbour on the node's own
    side. Below the first level, the two nodes at the borders have no uncle.

    Args:
        depth: The number of levels below the roots.
    """
    if depth < 1:
        raise UsageError(f"A Spatial Bayes Network needs a depth of at least 1; got {depth}.")
    parents: list[tuple[int, ...]] = [(), (), (), (1, 0), (1, 2)]
    for level in range(1, depth):
        fathers = range(len(parents) - 2**level, len(parents))
        for father in fathers:
            for uncle in (father - 1, father + 1):
                parents.append((father, uncle) if uncle in fathers else (father,))
    return tuple(parents)
