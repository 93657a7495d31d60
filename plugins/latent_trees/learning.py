"""Stochastic gradient ascent on the scores behind the weights (Kaltwang et al., section 3.4)."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.optim.adam import adam

import harness

from .capture import Captured
from .geometry import Geometry
from .start import Scores, clustered_scores, random_scores
from .tree import HIDDEN, Tree, encode, passes

SMALLEST_WEIGHT = 1e-9  # too small to change a float32 sum, and bounds how fast products underflow
NEGLIGIBLE = 2e-3  # a gradient can do without such a share of a message or a posterior
# Adam's. Most root states win an image only now and then, so a long memory would be of stale ones.
BETAS, EPSILON = (0.7, 0.85), 1e-3
FIRST_ROOTS = 128  # until the reseeding, since no more would be used
RESEED_AT = 0.2  # of the run: the parts have formed by then
MOST_ENTRIES = 2**28  # of the edges' messages at a time. A larger batch is taken in parts.
CONDITION_FROM = 0.5
CONDITIONING = 0.94
TIMES_COUNTED = 2.2  # how often the root counts a pixel, at most, when it learns to fill holes
SECOND_HOLES = 4096
LOGGED_STEPS, LOGGED_IMAGES = 30, 128  # the gradient does not give the loss, so it costs a pass


@dataclass(frozen=True)
class Recipe:
    epochs: float
    batch_size: int
    learning_rate: float
    conditional: bool
    from_data: bool
    fused: bool


def learn(geometry: Geometry, train: harness.Images, recipe: Recipe, ctx: harness.Context) -> Tree:
    pixels = encode(train, ctx.device)
    roots = geometry.layers[-1].states
    if recipe.from_data:
        geometry = geometry.with_root(min(roots, FIRST_ROOTS))
        start = clustered_scores(geometry, train, ctx.rng)
    else:
        start = random_scores(geometry, ctx.rng)
    learner = Learner(geometry, start, ctx.device, recipe.fused)
    size = max(min(recipe.batch_size, len(train) // 32), 1)  # small sets need their steps too
    per_epoch = -(-len(train) // size)
    steps = round(recipe.epochs * per_epoch)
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
            learner.reseed(pixels[np.resize(ctx.rng.permutation(len(train)), roots)])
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
        self._scores = [torch.from_numpy(scores).to(device) for scores in start]
        self._moments = list(map(_no_moments, self._scores))
        self.rate = torch.zeros((), device=device)
        self._fused = fused and self.rate.is_cuda
        self._gradients = torch.compile(gradients, dynamic=False) if self._fused else gradients
        self._power = min(TIMES_COUNTED / float(geometry.duplicates[0].mean()), 1.0)
        self._build(geometry)

    def reseed(self, pixels: Tensor) -> None:
        """Start the root afresh, with a state for each of these images, made of that image's parts.

        From random weights a few root states win every image, and seven in eight are never used.
        """
        tree = self.tree
        usual = torch.einsum("p,opc->oc", tree.prior, tree.weights[-1])
        parts = torch.cat(
            [tree.upward(part).at(-2) for part in passes(pixels, tree.geometry.levels)]
        )
        own = (parts + usual.log()).softmax(-1).transpose(0, 1).contiguous()
        self._scores[-2:] = (own + usual[:, None] + 2e-6).log(), own.new_zeros(len(pixels))
        self._moments[-2:] = map(_no_moments, self._scores[-2:])
        self._build(tree.geometry.with_root(len(pixels)))

    def _build(self, geometry: Geometry) -> None:
        self._tables = [torch.empty_like(scores) for scores in self._scores]
        self._normalise()
        self.tree = Tree(geometry, self._tables[:-1], self._tables[-1])
        self.step = Captured(self._step) if self._fused else self._step

    def _step(self, pixels: Tensor, fewer: Tensor | None = None) -> None:
        means, squares, steps = map(list, zip(*self._moments, strict=True))
        # The function, because the class would take two seconds to import torch's compiler.
        adam(
            self._scores,
            self._gradients(self.tree, pixels, fewer, 1.0 if fewer is None else self._power),
            exp_avgs=means,
            exp_avg_sqs=squares,
            max_exp_avg_sqs=[],
            state_steps=steps,
            lr=self.rate,
            beta1=BETAS[0],
            beta2=BETAS[1],
            eps=EPSILON,
            weight_decay=0.0,
            amsgrad=False,
            maximize=True,
            fused=True,
            capturable=self._fused,
        )
        self._normalise()

    def _normalise(self) -> None:
        for scores, table in zip(self._scores, self._tables, strict=True):
            torch.softmax(scores, -1, out=table).clamp_min_(SMALLEST_WEIGHT)


def _no_moments(scores: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Return Adam's first state: the mean gradient, its mean square, and the count of steps."""
    return torch.zeros_like(scores), torch.zeros_like(scores), scores.new_zeros(())


def gradients(
    tree: Tree, pixels: Tensor, fewer: Tensor | None = None, power: float = 1.0
) -> list[Tensor]:
    """Of log p(pixels) - CONDITIONING log p(fewer), for each layer's scores and then the prior's.

    With `fewer` as the same images less a second hole, this favours filling holes well. A `power`
    below 1 tempers the root's posterior, so that an image teaches more states than one.
    """
    size = max(MOST_ENTRIES // tree.geometry.entries // 2, 1)
    totals: list[Tensor] = []
    for start in range(0, len(pixels), size):
        part = pixels[rows := slice(start, start + size)]
        if fewer is not None:  # each beside its image, with which it shares most of its nodes
            part = torch.stack([part, fewer[rows]], 1).flatten(0, 1)
        evidence = tree.upward(part, negligible=NEGLIGIBLE)
        root = tree.root_posterior(evidence, power)
        if fewer is not None:
            root[1::2].mul_(-CONDITIONING)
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
