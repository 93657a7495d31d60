"""The training loop that the networks share."""

import math
from collections.abc import Collection, Iterator, Sequence
from typing import Annotated

import numpy as np
import torch
from msgspec import Meta
from numpy.typing import NDArray
from torch import Tensor

import harness

WARM_UP = 0.05
COOL_DOWN = 0.5
FEWEST_IMAGES_SEEN = 30_000
MOST_EPOCHS = 100
VALUES_PER_PASS = 2**16  # so that the feature maps stay in the processor's cache
VALUES_PER_GPU_PASS = 2**19
MOST_VALUES = 2**16  # of an image

Epochs = Annotated[
    Annotated[int, Meta(ge=1)] | None,
    Meta(description="Passes over the training set. By default, a small set gets more of them."),
]
BatchSize = Annotated[int, Meta(ge=1, description="Examples in a training step.")]
Width = Annotated[int, Meta(ge=2, multiple_of=2, description="Features at the finest grid.")]
MuonRate = Annotated[
    float, Meta(gt=0, description="Muon's peak rate. Adam trains the rest at a quarter of it.")
]
PeakRate = Annotated[float, Meta(gt=0, description="Adam's learning rate at its peak.")]


def epochs_for(examples: int, usual: int) -> int:
    """Return the default number of epochs.

    A small training set needs more of them for enough steps, but too many memorise it.
    """
    return max(usual, min(math.ceil(FEWEST_IMAGES_SEEN / examples), MOST_EPOCHS))


def scheduled_batches(
    optimisers: Sequence[torch.optim.Optimizer],
    examples: int,
    epochs: int,
    size: int,
    ctx: harness.Context,
) -> Iterator[NDArray[np.intp]]:
    """Yield the rows of each batch, and set the learning rates as `schedule` does."""
    orders = [ctx.rng.permutation(examples) for _ in range(epochs)]
    batches = [order[at : at + size] for order in orders for at in range(0, examples, size)]
    return schedule(optimisers, batches, ctx)


def schedule[T](
    optimisers: Sequence[torch.optim.Optimizer], steps: Collection[T], ctx: harness.Context
) -> Iterator[T]:
    """Yield each step, with learning rates that rise, hold, and then fall to nothing."""
    peaks = [(group, group["lr"]) for one in optimisers for group in one.param_groups]
    for number, step in enumerate(ctx.progress(steps, "training")):
        done = (number + 0.5) / len(steps)
        for group, peak in peaks:
            group["lr"] = peak * min(done / WARM_UP, 1, (1 - done) / COOL_DOWN)
        yield step


def tensors(images: harness.Images, device: str) -> tuple[Tensor, Tensor]:
    """Return the shades in [0, 1], and the mask."""
    shades = torch.from_numpy(images.scaled()).to(device)
    return shades, torch.tensor(images.observed, device=device)


def per_pass(values: int, device: str) -> int:
    """Return how many things of this many values each go through a network at a time."""
    return max((VALUES_PER_PASS if device == "cpu" else VALUES_PER_GPU_PASS) // values, 1)


def passes(images: harness.Images, ctx: harness.Context) -> Iterator[tuple[Tensor, Tensor]]:
    """Yield the images as tensors, in parts that bound the memory of a query."""
    step = per_pass(images.values[0].size, ctx.device)
    return (tensors(images[at : at + step], ctx.device) for at in range(0, len(images), step))


def check_values(train: harness.Images) -> None:
    """Raise `UsageError` if the images are too large for the networks."""
    if (values := train.values[0].size) > MOST_VALUES:
        raise harness.UsageError(
            f"It is limited to {MOST_VALUES:,} values per image, and these have {values:,}. "
            "Use smaller images, or --tile."
        )
