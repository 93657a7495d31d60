"""Drawing from a tree, from the root down."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from scipy.ndimage import gaussian_filter
from torch import Tensor

from .geometry import OUTSIDE, Layer
from .tree import HIDDEN, Evidence, Tree, odds

MOST_VOTES = 4  # of a pixel's histogram
HEEDED = 0.25  # of the most duplicates. With fewer, a pixel's marginal is too poor for an anchor.
ANCHOR_BLUR = 1.8  # pixels


@dataclass(frozen=True)
class _Step:
    """The places in one layer that a descent must draw, and their edges to the layer above."""

    places: Tensor  # (place,): an index into the layer's flattened (image, position)
    parents: Tensor  # (place, edge): the same for the layer above
    first_rows: Tensor  # (place, edge): where the edge's offset starts in the flattened weights
    duplicates: Tensor  # (place, edge): the parent's, or 0 where the place has fewer edges


class Sampler:
    """Draws by Eq. 6, in which each duplicate of a node has a vote.

    Args:
        tree: The tree.
        histograms: (position, level): the log share of each in training. A pixel near the border
            has few duplicates, so learning hardly heeds it, and the kernels that it shares with the
            middle put ink there. Its histogram then stands in for the votes that it lacks.
    """

    def __init__(self, tree: Tree, histograms: Tensor | None = None) -> None:
        self.tree, self._votes = tree, None
        shares = torch.from_numpy(tree.geometry.duplicates[0] / tree.geometry.duplicates[0].max())
        self._heeded = (shares >= HEEDED).to(tree.prior.device)
        if histograms is not None:
            lacking = (1 - shares / (2 * HEEDED)).clamp_min(0)[:, None]
            self._votes = (MOST_VOTES * lacking * histograms).to(tree.prior)
        self._log_weights = [weights.log().flatten(0, 1) for weights in tree.weights]
        self._parents = [
            [torch.from_numpy(table).to(tree.prior.device) for table in _parents_by_child(*pair)]
            for pair in zip(tree.geometry.layers, tree.geometry.duplicates[1:], strict=True)
        ]

    def complete(
        self, pixels: Tensor, draws: int, rng: np.random.Generator, tempering: Sequence[float] = ()
    ) -> Iterator[Tensor]:
        """Kaltwang et al., Eqs. 5 to 7. Without overlap, these are exact conditional draws."""
        steps, evidence = self._plan(pixels == HIDDEN), self.tree.upward(pixels, tempering)
        return self._fill(pixels, steps, evidence, draws, rng)

    def complete_from_anchors(
        self,
        pixels: Tensor,
        draws: int,
        rng: np.random.Generator,
        share: float,
        tempering: Sequence[float],
    ) -> Iterator[Tensor]:
        """Eq. 6, after treating a share of the hidden pixels as observed at random values.

        Eq. 6 is clean but nearly deterministic, because it counts evidence once per duplicate.
        The tempered marginals are calibrated but say nothing of neighbours. Anchors drawn from
        them put the variety back, and Eq. 6 then draws every hidden pixel, the anchors included.
        """
        hidden = pixels == HIDDEN
        steps, marginals = self._plan(hidden), self.tree.marginals(pixels, tempering)
        for _ in range(draws):
            chosen, uniform = self._uniform((2, *pixels.shape), rng)
            if self.tree.geometry.levels > 2:  # independent greys would average out
                uniform = self._smooth_uniform(len(pixels), rng)
            anchored = pixels.masked_scatter(hidden, _pick(marginals, uniform[hidden]).to(pixels))
            evidence = self.tree.upward(
                torch.where((chosen < share) & self._heeded, anchored, pixels)
            )
            yield from self._fill(pixels, steps, evidence, 1, rng)

    def imagine(self, root: Tensor, rng: np.random.Generator) -> list[Tensor]:
        """The states by (image, position) of every layer, the pixels first, given the root's."""
        everything = root.new_ones(len(root), self.tree.geometry.positions[0], dtype=torch.bool)
        return self._descend(root, self._plan(everything), None, rng)

    def draw(self, logits: Tensor, rng: np.random.Generator) -> Tensor:
        return _pick(odds(logits), self._uniform(logits.shape[:-1], rng))

    def _plan(self, wanted: Tensor) -> list[_Step]:
        """Only the wanted pixels and their ancestors need a state: a fifth, with a 12x12 hole."""
        steps, images = [], len(wanted)
        places, sizes = wanted.flatten().nonzero()[:, 0], self.tree.geometry.positions
        for tables, size, size_above in zip(self._parents, sizes, sizes[1:], strict=False):
            parents, first_rows, duplicates = (t.index_select(0, places % size) for t in tables)
            parents += (places // size * size_above)[:, None]
            steps.append(_Step(places, parents, first_rows, duplicates.to(self.tree.prior)))
            places = wanted.new_zeros(images * size_above).index_fill_(0, parents.flatten(), True)
            places = places.nonzero()[:, 0]
        return steps

    def _fill(
        self,
        pixels: Tensor,
        steps: list[_Step],
        evidence: Evidence,
        draws: int,
        rng: np.random.Generator,
    ) -> Iterator[Tensor]:
        posterior, hidden = self.tree.root_posterior(evidence), pixels == HIDDEN
        for _ in range(draws):
            root = _pick(posterior, self._uniform([len(pixels)], rng))
            yield torch.where(hidden, self._descend(root, steps, evidence, rng)[0], pixels)

    def _descend(
        self, root: Tensor, steps: list[_Step], evidence: Evidence | None, rng: np.random.Generator
    ) -> list[Tensor]:
        """Eq. 6 in logarithms: each duplicate of a parent adds a weight and the message."""
        states = [root[:, None]]
        for layer, step in reversed(list(enumerate(steps))):
            rows = step.first_rows + states[0].take(step.parents)
            logits = F.embedding_bag(
                rows, self._log_weights[layer], mode="sum", per_sample_weights=step.duplicates
            )
            if layer and evidence:
                messages = evidence.messages[layer].index_select(
                    0, evidence.nodes[layer].take(step.places)
                )
                logits.addcmul_(step.duplicates.sum(1, keepdim=True), messages)
            if not layer and self._votes is not None:
                logits += self._votes.index_select(0, step.places % len(self._votes))
            # A number for every position, so that no image's draw depends on another's hole.
            uniform = self._uniform((len(root), self.tree.geometry.positions[layer]), rng)
            drawn = _pick(odds(logits), uniform.take(step.places))
            states.insert(0, root.new_zeros(uniform.shape).put_(step.places, drawn))
        return states

    def _smooth_uniform(self, images: int, rng: np.random.Generator) -> Tensor:
        """(image, position), alike among neighbours and channels."""
        channels, *size = self.tree.geometry.shape
        noise = np.zeros((1 + images, 1, *size), np.float32)
        noise[0, 0, 0, 0], noise[1:] = 1, rng.standard_normal(noise[1:].shape, np.float32)
        smooth = gaussian_filter(noise, ANCHOR_BLUR, mode="wrap", axes=(2, 3))
        normal = torch.from_numpy(smooth[1:] / np.linalg.norm(smooth[0])).to(self.tree.prior)
        return torch.special.ndtr(normal).expand(-1, channels, -1, -1).flatten(1)

    def _uniform(self, shape: Sequence[int], rng: np.random.Generator) -> Tensor:
        return torch.from_numpy(rng.random(shape, np.float32)).to(self.tree.prior)


def _pick(chances: Tensor, uniform: Tensor) -> Tensor:
    """Draw states by inverting the distribution function: one random number for each node."""
    cumulative = chances.cumsum(-1)
    return torch.searchsorted(cumulative, (1 - uniform[..., None]) * cumulative[..., -1:])[..., 0]


def _parents_by_child(layer: Layer, duplicates: np.ndarray) -> tuple[np.ndarray, ...]:
    """`_Step`'s tables for every position of one image."""
    parent, offset = np.nonzero(layer.children != OUTSIDE)
    child = layer.children[parent, offset]
    _, counts = np.unique(child, return_counts=True)
    slots = np.arange(counts.max())
    # A child with fewer edges repeats its last, with no weight.
    edges = child.argsort(stable=True)[
        np.minimum(slots - counts[:, None], -1) + counts.cumsum()[:, None]
    ]
    return (
        parent[edges],
        offset[edges] * layer.states,
        duplicates[parent[edges]] * (slots < counts[:, None]),
    )
