"""Variational inference in Spatial Bayes Networks (Gangloff et al.)."""

from abc import ABC, abstractmethod
from typing import Annotated

from msgspec import Meta

import harness

from . import families
from .ascent import Fit, ascend
from .layers import Layers, read_layers
from .stopping import Iterative


class _Variational(Iterative, ABC):
    def accept(self, networks: harness.Networks) -> None:
        read_layers(networks)

    def marginals(self, networks: harness.Networks, ctx: harness.Context) -> harness.Marginals:
        _, marginals = ascend(self.start(read_layers(networks)), self.sweeps, self.tolerance)
        return marginals

    @abstractmethod
    def start(self, layers: Layers) -> Fit:
        """The family, and the member of it that the ascent starts from."""

    def _fitted(self, start: Fit) -> Fit:
        fit, _ = ascend(start, self.sweeps, self.tolerance)
        return fit

    def _tree_start(self, layers: Layers, root: families.Root = "tree") -> Fit:
        return families.markov_tree(self._fitted(families.mean_field(layers)), root)


class MeanField(_Variational):
    """Variational inference with independent nodes."""

    def start(self, layers: Layers) -> Fit:
        return families.mean_field(layers)


class MarkovTree(_Variational):
    """Variational inference with a Markov tree, started from the mean-field fit."""

    root: Annotated[
        families.Root, Meta(description="joint lets the first level depend on all three roots.")
    ] = "tree"

    def start(self, layers: Layers) -> Fit:
        return self._tree_start(layers, self.root)


class TripletTree(_Variational):
    """Auxiliary variational inference with a Spatial Triplet Markov Tree."""

    auxiliary: Annotated[
        families.Auxiliary,
        Meta(description="The law by which the auxiliaries imitate a node's neighbours."),
    ] = "replica"

    def start(self, layers: Layers) -> Fit:
        start = families.triplet_tree(
            self._fitted(self._tree_start(layers)), layers, self.auxiliary
        )
        if self.auxiliary == "learned":
            return families.with_learned_auxiliaries(self._fitted(start))
        return start
