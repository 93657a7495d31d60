"""`masked-diffusion` for images."""

from pathlib import Path
from typing import Annotated

import numpy as np
import torch
from msgspec import Meta
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file
from torch import Tensor

import harness

from ..shared.neural.holes import SAMPLED, for_training, rarities
from ..shared.neural.muon import with_adam
from ..shared.neural.storage import restore, store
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
MOMENTUM, WEIGHT_DECAY = 0.85, 0.05
WHOLE_HOLES = 0.6  # the share of second holes that stay closed, as a first step meets them
RANKED_WEIGHT = 30  # of the ranked probability score, against the cross-entropy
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
    network: Restorer
    mixing: NDArray[np.float64]  # (channel, channel): of the noise behind a draw
    neighbourly: float  # the weight of an adjacent pixel's noise

    def accept(self, train: harness.Images) -> None:
        check_values(train)

    def fit(self, train: harness.Images, ctx: harness.Context) -> None:
        channels, rows, columns = train.values.shape[1:]
        network = Restorer(channels, rows, columns, train.levels, self.width)
        optimisers = with_adam(
            network.to(ctx.device), network.matrices(), self.learning_rate, MOMENTUM, WEIGHT_DECAY
        )
        weights, holes = torch.from_numpy(rarities(train)).to(ctx.device), for_training(train, ctx)
        epochs = self.epochs or epochs_for(len(train), USUAL_EPOCHS)
        size = max(min(self.batch_size, len(train) // 8), 1)  # a small set needs many steps too
        for batch in scheduled_batches(optimisers, len(train), epochs, size, ctx):
            images = train[batch]
            shades, known = tensors(images, ctx.device)
            shown = torch.from_numpy(_shown(images, holes, ctx.rng)).to(ctx.device)
            if not (wanted := known & ~shown).any():
                continue
            truth = (shades[wanted] * (train.levels - 1)).round().long()
            losses = _losses(network(shades, shown, wanted), truth)
            network.zero_grad()
            (loss := (losses * weights.expand_as(shades)[wanted]).mean()).backward()
            ctx.log(loss=loss)
            for optimiser in optimisers:
                optimiser.step()
        self.network = network
        self._couple(train[ctx.rng.permutation(len(train))[:SAMPLED]], holes, ctx)

    @torch.no_grad()
    def predict(self, images: harness.Images, ctx: harness.Context) -> NDArray[np.float32]:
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
        coupling = {"mixing": self.mixing, "neighbourly": np.array([self.neighbourly])}
        save_file(coupling, Path(folder, COUPLING))

    def load(self, folder: Path) -> None:
        """Open a stored fit. One that has no coupling draws a step's values independently."""
        self.network = restore(Restorer, folder)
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
        first = self.network(start, known, ~known).softmax(-1).cumsum(-1)
        found = []
        for _ in range(draws):
            shades, shown = start.clone(), known
            times = torch.from_numpy(rng.random(start[:, :1].shape, np.float32)).to(start)
            for step, end in enumerate(np.linspace(0, 1, self.steps + 1)[1:] ** 2):
                due = ~shown & (times < end)
                totals = (
                    self.network(shades, shown, due).softmax(-1).cumsum(-1)
                    if step
                    else first[due[~known]]
                )
                uniform = self._uniform(start, rng)[due]
                shades[due] = (totals[:, :-1] <= uniform[:, None]).sum(-1) / (levels - 1)
                shown = shown | due
            found.append((shades * (levels - 1)).round().byte().cpu())
        return torch.stack(found)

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


def _shown(
    images: harness.Images, holes: harness.Corruption, rng: np.random.Generator
) -> harness.Mask:
    """Return the pixels that stay. Some second holes are partly open, as later steps meet them."""
    count, _, *size = images.values.shape
    opened = rng.random((count, 1, 1, 1)) ** 2 * (rng.random((count, 1, 1, 1)) > WHOLE_HOLES)
    return images.observed & (holes(images, rng) | (rng.random((count, 1, *size)) < opened))


def _losses(logits: Tensor, truth: Tensor) -> Tensor:
    """Return the ranked probability score plus some cross-entropy, for each value.

    Both are proper, but only the first sees how far off a wrong level is.
    """
    log_probabilities = logits.log_softmax(-1)
    below = truth[:, None] <= torch.arange(logits.shape[1] - 1, device=truth.device)
    ranked = (log_probabilities.exp().cumsum(-1)[:, :-1] - below.to(logits)).square().mean(-1)
    return ranked - log_probabilities.gather(1, truth[:, None])[:, 0] / RANKED_WEIGHT
