"""Stochastic gradient ascent on the scores behind the weights (Kaltwang et al., section 3.4)."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

import harness

from .capture import Captured
from .geometry import Geometry
from .start import Scores, clustered_scores, random_scores
from .tree import HIDDEN, Tree, encode, passes

SMALLEST_WEIGHT = 1e-9  # too small to change a float32 sum, and bounds how fast products underflow
NEGLIGIBLE = 1e-3  # posterior mass that a gradient can do without
RESEED_AT = 0.2  # of the run: the parts have formed by then
MOST_ENTRIES = 2**28  # of the edges' messages at a time. A larger batch is taken in parts.
CONDITION_FROM = 0.35
CONDITIONING = 0.94
SECOND_HOLES = 4096
LOGGED_STEPS, LOGGED_IMAGES = 30, 128  # the gradient does not give the loss, so it costs a pass


@dataclass(frozen=True)
class Recipe:
    epochs: int
    batch_size: int
    learning_rate: float
    conditional: bool
    from_data: bool
    fused: bool


def learn(geometry: Geometry, train: harness.Images, recipe: Recipe, ctx: harness.Context) -> Tree:
    pixels = encode(train, ctx.device)
    clustered = recipe.from_data and train.levels > 2
    start = (
        clustered_scores(geometry, train, ctx.rng)
        if clustered
        else random_scores(geometry, ctx.rng)
    )
    learner = Learner(geometry, start, ctx.device, recipe.fused)
    size = max(min(recipe.batch_size, len(train) // 32), 1)  # small sets need their steps too
    per_epoch = -(-len(train) // size)
    steps = recipe.epochs * per_epoch
    holes = _second_holes(train, ctx) if recipe.conditional else None
    for step in ctx.progress(range(steps), "training"):
        if step % per_epoch == 0:
            # Every batch has one shape, so the last wraps round. Only indices reach the device.
            order = np.resize(ctx.rng.permutation(len(train)), (per_epoch, size))
            batches = torch.from_numpy(order).to(ctx.device)
            partners = torch.from_numpy(ctx.rng.integers(SECOND_HOLES, size=order.shape)).to(
                ctx.device
            )
        if recipe.from_data and step == int(RESEED_AT * steps):
            learner.reseed(
                pixels[np.resize(ctx.rng.permutation(len(train)), len(learner.tree.prior))]
            )
        learner.rate.fill_(recipe.learning_rate * min(1, 2 * (1 - step / steps)))
        batch = pixels.index_select(0, batches[step % per_epoch]).int()
        if holes is not None and step >= CONDITION_FROM * steps:
            learner.step(
                batch, batch.masked_fill(holes[partners[step % per_epoch] % len(holes)], HIDDEN)
            )
        else:
            learner.step(batch)
        if step % max(steps // LOGGED_STEPS, 1) == 0:
            ctx.log(loss=-learner.tree.log_likelihood(batch[:LOGGED_IMAGES]).mean())
    return learner.tree


class Learner:
    """A tree whose weights are the softmax of scores, with Adam's state for those."""

    def __init__(self, geometry: Geometry, start: Scores, device: str, fused: bool = False) -> None:
        self.scores = [torch.from_numpy(scores).to(device) for scores in start]
        self._tables = [torch.empty_like(scores) for scores in self.scores]
        self._normalise()
        self.tree = Tree(geometry, self._tables[:-1], self._tables[-1])
        self.rate = torch.zeros((), device=device)
        fused = fused and self.rate.is_cuda
        self._adam = torch.optim.Adam(
            self.scores, self.rate, maximize=True, fused=True, capturable=fused
        )
        self._gradients = torch.compile(gradients, dynamic=False) if fused else gradients
        self.step = Captured(self._step) if fused else self._step

    def reseed(self, pixels: Tensor) -> None:
        """Restart each root state from the parts of one training image.

        From random weights a few root states win every image, and seven in eight are never used.
        """
        tree = self.tree
        usual = torch.einsum("p,opc->oc", tree.prior, tree.weights[-1])
        parts = torch.cat(
            [tree.upward(part).at(-2) for part in passes(pixels, tree.geometry.levels)]
        )
        own = (parts + usual.log()).softmax(-1).transpose(0, 1)
        self.scores[-2].copy_((own + usual[:, None] + 2e-6).log())
        self.scores[-1].zero_()
        for scores in self.scores[-2:]:
            for moment in self._adam.state[scores].values():
                moment.zero_()
        self._normalise()

    def _step(self, pixels: Tensor, fewer: Tensor | None = None) -> None:
        for scores, gradient in zip(
            self.scores, self._gradients(self.tree, pixels, fewer), strict=True
        ):
            scores.grad = gradient
        self._adam.step()
        self._normalise()

    def _normalise(self) -> None:
        for scores, table in zip(self.scores, self._tables, strict=True):
            torch.softmax(scores, -1, out=table).clamp_min_(SMALLEST_WEIGHT)


def gradients(tree: Tree, pixels: Tensor, fewer: Tensor | None = None) -> list[Tensor]:
    """Of log p(pixels) - CONDITIONING log p(fewer), for each layer's scores and then the prior's.

    With `fewer` as the same images less a second hole, this favours filling holes well.
    """
    size = max(MOST_ENTRIES // tree.geometry.entries // 2, 1)
    totals: list[Tensor] = []
    for start in range(0, len(pixels), size):
        part = pixels[rows := slice(start, start + size)]
        evidence = tree.upward(part if fewer is None else torch.cat([part, fewer[rows]]))
        root = tree.root_logits(evidence).softmax(-1)
        root[len(part) :].mul_(-CONDITIONING)
        counts = [*tree.downward(evidence, root, NEGLIGIBLE)[0], root.sum(0)]
        totals = list(map(Tensor.add_, totals, counts)) if totals else counts
        del evidence  # before the next part's is made
    return [
        count.contiguous().addcmul_(table, count.sum(-1, keepdim=True), value=-1)  # the softmax
        for count, table in zip(totals, [*tree.weights, tree.prior], strict=True)
    ]


def _second_holes(train: harness.Images, ctx: harness.Context) -> Tensor:
    """A stock of second holes: (hole, position), True where hidden."""
    some = train[ctx.rng.permutation(len(train))[:SECOND_HOLES]]
    observed = harness.second_holes(train, ctx.corruption)(some, ctx.rng)
    return torch.from_numpy(~np.broadcast_to(observed, some.values.shape)).flatten(1).to(ctx.device)
