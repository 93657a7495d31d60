"""`masked-diffusion` for images."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
from msgspec import Meta
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file
from torch import Tensor

import harness

from ..shared.neural.blender import Blender
from ..shared.neural.holes import SAMPLED, Lessons
from ..shared.neural.muon import with_adam
from ..shared.neural.storage import holds, restore, store
from ..shared.neural.training import (
    BatchSize,
    Epochs,
    MuonRate,
    Width,
    check_values,
    epochs_for,
    passes,
    scheduled_batches,
    tensors,
)
from .image_restorer import Restorer

USUAL_EPOCHS = 10
FEWEST_STEPS = 8  # of an epoch
MOMENTUM, WEIGHT_DECAY = 0.85, 0.05
WHOLE_HOLES = 0.6  # the share of second holes that stay closed, as a first step meets them
RANKED_WEIGHT = 30  # of the ranked probability score, against the cross-entropy
STEPWISE_REACH = 0.96  # four steps give draws of photographs 9% more variance than one
COUPLING = "coupling.safetensors"


class ImageDiffusion(harness.Model):
    """A network that hides more of what is observed, restores it, and draws by unmasking."""

    width: Width = 24
    epochs: Epochs = None
    batch_size: BatchSize = 64
    learning_rate: MuonRate = 0.015
    steps: Annotated[int, Meta(ge=1, description="Passes of the network for each draw.")] = 4

    handles = (harness.Images,)
    query_options = ("steps",)
    network: Restorer | Blender  # the second is for photographs, and brings its own noise
    mixing: NDArray[np.float64]  # (channel, channel): of the noise behind a `Restorer`'s draw
    neighbourly: float  # the weight of an adjacent pixel's noise

    def accept(self, train: harness.Images) -> None:
        check_values(train)

    def fit(self, train: harness.Images, ctx: harness.Context) -> None:
        lessons, (channels, rows, columns) = Lessons.of(train, ctx), train.values.shape[1:]
        cls = Blender if lessons.photographs else Restorer
        self.network = network = cls(channels, rows, columns, train.levels, self.width)
        optimisers = with_adam(
            network.to(ctx.device), network.matrices(), self.learning_rate, MOMENTUM, WEIGHT_DECAY
        )
        epochs = self.epochs or epochs_for(len(train), USUAL_EPOCHS)
        size = lessons.batch_size(len(train), self.batch_size, FEWEST_STEPS)
        for batch in scheduled_batches(optimisers, len(train), epochs, size, ctx):
            images, kept, weights = lessons.cut(train[batch], ctx.rng)
            shades, known = tensors(images, ctx.device)
            shown = torch.from_numpy(_shown(images, kept, ctx.rng)).to(ctx.device)
            if not (wanted := known & ~shown).any():
                continue
            weighted = wanted * torch.from_numpy(weights).to(ctx.device)
            if isinstance(network, Blender):
                loss = network.loss(shades, shown, weighted, ctx.rng)
            else:
                truth = (shades[wanted] * (train.levels - 1)).round().long()
                loss = (_losses(network(shades, shown, wanted), truth) * weighted[wanted]).mean()
            network.zero_grad()
            loss.backward()
            ctx.log(loss=loss)
            for optimiser in optimisers:
                optimiser.step()
        order = ctx.rng.permutation(len(train))
        if isinstance(network, Blender):
            network.calibrate(train, order, lessons.rarity, ctx)
            network.reach.mul_(STEPWISE_REACH)
        else:
            self._couple(train[order[:SAMPLED]], lessons.holes, ctx)

    @torch.no_grad()
    def predict(self, images: harness.Images, ctx: harness.Context) -> NDArray[np.float32]:
        if isinstance(self.network, Blender):
            return self.network.predict(images, ctx)
        network, greys = self.network.to(ctx.device), torch.linspace(0, 1, images.levels)
        means = []
        for shades, shown in passes(images, ctx):
            shades[~shown] = network(shades, shown, ~shown).softmax(-1) @ greys.to(shades)
            means.append(shades.clamp(0, 1).cpu())
        return torch.cat(means).numpy()

    @torch.no_grad()
    def sample(self, images: harness.Images, draws: int, ctx: harness.Context) -> NDArray[np.uint8]:
        self.network.to(ctx.device)
        drawn = [
            self._unmask(shades, shown, draws, images.levels, ctx.rng)
            for shades, shown in passes(images, ctx)
        ]
        return torch.cat(drawn, 1).numpy()

    def save(self, folder: Path) -> None:
        store(self.network, folder)
        if isinstance(self.network, Restorer):
            coupling = {"mixing": self.mixing, "neighbourly": np.array([self.neighbourly])}
            save_file(coupling, Path(folder, COUPLING))

    def load(self, folder: Path) -> None:
        """Open a stored fit. One that has no coupling draws a step's values independently."""
        blends = holds(folder, Blender)
        self.network = restore(Blender, folder) if blends else restore(Restorer, folder)
        self.mixing, self.neighbourly = np.eye(int(self.network.get_buffer("shape")[0])), 0.0
        if (path := Path(folder, COUPLING)).exists():
            coupling = load_file(path)
            self.mixing, self.neighbourly = coupling["mixing"], coupling["neighbourly"].item()

    def _couple(
        self, some: harness.Images, holes: harness.Corruption, ctx: harness.Context
    ) -> None:
        """Correlate the noise of channels and of neighbours as the errors of the mean are."""
        shown = some.keep(holes(some, ctx.rng))
        errors = np.where(some.observed, self.predict(shown, ctx) - some.scaled(), 0).astype(float)
        by_channel = errors.swapaxes(0, 1).reshape(some.values.shape[1], -1)
        root = np.linalg.cholesky(by_channel @ by_channel.T + 1e-6 * np.eye(some.values.shape[1]))
        self.mixing = root / np.linalg.norm(root, axis=1, keepdims=True)
        products = (errors[..., 1:] * errors[..., :-1]).sum()
        self.neighbourly = float(np.clip(products / max(np.square(errors).sum(), 1e-9), 0, 1))

    def _unmask(
        self,
        start: Tensor,
        known: Tensor,
        draws: int,
        levels: int,
        rng: np.random.Generator,
    ) -> Tensor:
        """Return draws in which each hidden pixel is filled at a random time, given earlier ones.

        The first few settle what the image shows, so the steps start short. The draws share the
        first step's pass.
        """
        first, found = self._filler(start, known, ~known, levels, rng), []
        for _ in range(draws):
            shades, shown = start.clone(), known
            times = torch.from_numpy(rng.random(start[:, :1].shape, np.float32)).to(start)
            for step, end in enumerate(np.linspace(0, 1, self.steps + 1)[1:] ** 2):
                due = ~shown & (times < end)
                fill = self._filler(shades, shown, due, levels, rng) if step else first
                shades[due] = fill(due) / (levels - 1)
                shown = shown | due
            found.append((shades * (levels - 1)).round().byte().cpu())
        return torch.stack(found)

    def _filler(
        self, shades: Tensor, shown: Tensor, wanted: Tensor, levels: int, rng: np.random.Generator
    ) -> Callable[[Tensor], Tensor]:
        """Run the network, and return a function that draws the levels of some wanted values."""
        if isinstance(network := self.network, Blender):
            mean, features = network(shades, shown)
            return lambda due: (
                network.draw(mean, features, 1, rng)[0][due].clamp(0, 1) * (levels - 1)
            ).round()
        totals = network(shades, shown, wanted).softmax(-1).cumsum(-1)[:, :-1]
        return lambda due: (totals[due[wanted]] <= self._uniform(shades, rng)[due][:, None]).sum(-1)

    def _uniform(self, like: Tensor, rng: np.random.Generator) -> Tensor:
        """Return uniform numbers that are correlated among a pixel's channels and neighbours.

        Values that fall in one step then keep their own distributions, without the speckle of
        independent draws.
        """
        count, channels, rows, columns = like.shape
        noise = torch.from_numpy(
            rng.standard_normal((count, channels, rows + 2, columns + 2), np.float32)
        ).to(like)
        for axis in 2, 3:
            before, here, after = noise.unfold(axis, 3, 1).unbind(-1)
            noise = (here + self.neighbourly * (before + after)) / (
                1 + 2 * self.neighbourly**2
            ) ** 0.5
        return torch.special.ndtr(
            torch.einsum("dc,ncyx->ndyx", like.new_tensor(self.mixing), noise)
        )


def _shown(images: harness.Images, kept: harness.Mask, rng: np.random.Generator) -> harness.Mask:
    """Return the pixels that stay. Some second holes are partly open, as later steps meet them."""
    count, _, *size = images.values.shape
    opened = rng.random((count, 1, 1, 1)) ** 2 * (rng.random((count, 1, 1, 1)) > WHOLE_HOLES)
    return images.observed & (kept | (rng.random((count, 1, *size)) < opened))


def _losses(logits: Tensor, truth: Tensor) -> Tensor:
    """Return the ranked probability score plus some cross-entropy, for each value.

    Both are proper, but only the first sees how far off a wrong level is.
    """
    log_probabilities = logits.log_softmax(-1)
    below = truth[:, None] <= torch.arange(logits.shape[1] - 1, device=truth.device)
    ranked = (log_probabilities.exp().cumsum(-1)[:, :-1] - below.to(logits)).square().mean(-1)
    return ranked - log_probabilities.gather(1, truth[:, None])[:, 0] / RANKED_WEIGHT
