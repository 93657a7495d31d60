"""Mattei and Frellsen, MIWAE: Deep Generative Modelling and Imputation of Incomplete Data Sets."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from msgspec import Meta
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file
from torch import Tensor, nn

import harness

from ..shared.coding import keeps_columns
from ..shared.neural.holes import with_wide_gaps
from ..shared.neural.storage import restore, store
from ..shared.neural.training import BatchSize, Epochs, PeakRate, epochs_for, scheduled_batches
from ..shared.options import Positive
from ..shared.slots import Slots
from .autoencoders import Autoencoder, SelfMasking, TableAutoencoder

Width = Annotated[Positive, Meta(description="Units in each hidden layer.")]
Particles = Annotated[Positive, Meta(description="Importance samples in training.")]
Proposals = Annotated[Positive, Meta(description="Importance samples for an answer.")]

USUAL_EPOCHS = 8
# A table's epochs grow with its rows, since a small one would be memorised, up to the rows seen.
TABLE_ROWS, TABLE_EPOCHS, MOST_ROWS_SEEN = (300, 900), (150, 1350), 1_200_000
MOST_BYTES = 3e9
TRUNCATIONS = 3
WIDENING = 1.2  # of the encoder's proposal for an answer: it is trained too narrow to cover all
VALUES_PER_PASS = 2**20  # decoded at a time
SLOTS = "slots.safetensors"


class Miwae(harness.Model):
    """The training and the queries that `miwae` has for every kind of data."""

    latent: Annotated[Positive, Meta(description="Dimensions of the code.")] = 16
    width: Width = 256
    particles: Particles = 5
    proposals: Proposals = 80
    epochs: Epochs = None
    batch_size: BatchSize = 128
    learning_rate: PeakRate = 0.006

    query_options = ("proposals",)
    network: Autoencoder

    def accept(self, train: Any) -> None:
        # Each value costs three rows of weights with Adam's state, and a step's activations.
        cases = self.batch_size * self.particles
        if (size := train.values[0].size * (48 * self.width + 64 * cases)) > MOST_BYTES:
            raise harness.UsageError(
                f"Training would take {size / 1e9:.1f} GB, and the limit is {MOST_BYTES / 1e9:g}. "
                "Use smaller images, --tile, or less width or batch_size."
            )

    def _train(self, train: Any, epochs: int, ctx: harness.Context) -> None:
        network = self.network.to(ctx.device)
        optimiser = torch.optim.Adam(network.parameters(), self.learning_rate, fused=True)
        # An encoder that never met a hole proposes badly. Each example gets its neighbour's, which
        # says nothing of the values beneath, whatever the corruption.
        holes = harness.second_holes(train, ctx.corruption) if train.observed.all() else None
        for rows in scheduled_batches([optimiser], len(train), epochs, self.batch_size, ctx):
            batch = train[rows]
            if holes:
                batch = batch.keep(holes(train[np.roll(rows, 1)], ctx.rng))
            log_weights, _ = network.weigh(self._shown(batch, ctx), self.particles, ctx)
            bound = log_weights.logsumexp(1) - math.log(self.particles)
            optimiser.zero_grad()
            (loss := -bound.mean()).backward()
            ctx.log(loss=loss)
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()

    def _shown(self, batch: Any, ctx: harness.Context) -> Any:
        """Return what a training step sees of a batch."""
        return batch

    @torch.no_grad()
    def predict(self, data: Any, ctx: harness.Context) -> NDArray[Any]:
        """Estimate the mean by importance sampling, with the largest weights cut (Ionides)."""
        parts = []
        for weights, decoded in self._posteriors(data, ctx):
            for _ in range(TRUNCATIONS):
                weights = weights.clamp(max=weights.shape[1] ** -0.5)
                weights = weights / weights.sum(1, keepdim=True)
            parts.append((weights[:, None] @ decoded.mean()).cpu())
        return self.network.as_prediction(torch.cat(parts)[:, 0].numpy(), data)

    @torch.no_grad()
    def sample(self, data: Any, draws: int, ctx: harness.Context) -> NDArray[Any]:
        """Draw by sampling importance resampling."""
        parts = []
        for weights, decoded in self._posteriors(data, ctx):
            shape = len(weights), draws, 1 + self.network.values
            drawn = []
            for some in torch.from_numpy(ctx.rng.random(shape, np.float32)).split(
                self.proposals, 1
            ):
                uniform = some.to(weights)
                chosen = (weights.cumsum(1)[:, None, :-1] < uniform[..., :1]).sum(-1)
                drawn.append(decoded.of_particles(chosen).draw(uniform[..., 1:]).cpu())
            parts.append(torch.cat(drawn, 1))
        return self.network.as_draws(torch.cat(parts).transpose(0, 1).numpy(), data)

    def _posteriors(self, data: Any, ctx: harness.Context) -> Iterator[tuple[Tensor, Any]]:
        network = self.network.to(ctx.device)
        step = max(VALUES_PER_PASS // (self.proposals * network.values), 1)
        for start in range(0, len(data), step):
            log_weights, decoded = network.weigh(
                data[start : start + step], self.proposals, ctx, WIDENING
            )
            yield log_weights.softmax(1), decoded


class ImageMiwae(Miwae):
    """MIWAE (Mattei and Frellsen): an importance-weighted autoencoder of the observed values."""

    handles = (harness.Images,)

    def fit(self, train: harness.Images, ctx: harness.Context) -> None:
        self.network = Autoencoder(train.values[0].size, train.levels, self.width, self.latent)
        self._train(train, self.epochs or epochs_for(len(train), USUAL_EPOCHS), ctx)

    def _shown(self, batch: harness.Images, ctx: harness.Context) -> harness.Images:
        """Give some images wide gaps, for which the encoder must learn to propose widely.

        Otherwise it takes such a gap for black, and proposes a few codes that depend on the seed.
        """
        return batch.keep(with_wide_gaps(batch.observed, ctx.rng))

    def save(self, folder: Path) -> None:
        store(self.network, folder)

    def load(self, folder: Path) -> None:
        self.network = restore(Autoencoder, folder)


@keeps_columns
class TableMiwae(Miwae):
    """MIWAE (Mattei and Frellsen): an importance-weighted autoencoder of the known cells."""

    width: Width = 64
    particles: Particles = 20
    proposals: Proposals = 200

    handles = (harness.Table,)
    network_class: ClassVar[type[TableAutoencoder]] = TableAutoencoder
    network: TableAutoencoder

    def fit(self, train: harness.Table, ctx: harness.Context) -> None:
        slots = Slots.of(train)
        self.network = self.network_class(len(slots.columns), 0, self.width, self.latent)
        self.network.adopt(slots)
        wanted = float(np.interp(len(train), TABLE_ROWS, TABLE_EPOCHS))
        self._train(train, self.epochs or math.ceil(min(wanted, MOST_ROWS_SEEN / len(train))), ctx)

    def save(self, folder: Path) -> None:
        store(self.network, folder)
        save_file(vars(self.network.slots), Path(folder, SLOTS))

    def load(self, folder: Path) -> None:
        self.network = restore(self.network_class, folder)
        self.network.adopt(Slots(**load_file(Path(folder, SLOTS))))


class NotMiwae(TableMiwae):
    """not-MIWAE (Ipsen, Mattei and Frellsen): `miwae` that learns why a table's cell is missing."""

    network_class = SelfMasking
