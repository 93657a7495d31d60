"""The two models, which differ in geometry alone, as the harness sees them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, ClassVar, Literal

import numpy as np
import torch
from msgspec import Meta
from numpy.typing import NDArray
from PIL.Image import Image
from safetensors.torch import load_file, save_file
from torch import Tensor

import harness

from ..mean.images import ImageMean
from .figures import figures
from .geometry import Geometry, depth_for
from .learning import Recipe, learn
from .sampling import Sampler
from .tree import Tree, encode, passes

Positive = Annotated[int, Meta(ge=1)]
Epochs = Annotated[int, Meta(ge=1, description="Passes over the training set.")]
Rate = Annotated[
    float, Meta(gt=0, le=10, description="Adam's. It is held for half the run, then falls to 0.")
]
Objective = Annotated[
    Literal["likelihood", "conditional"],
    Meta(description="likelihood is the paper's, and conditional favours filling holes."),
]
Layer = tuple[int, int]  # kernel, stride
Share = Annotated[float, Meta(gt=0, le=1)]

IMAGES_SEEN = 120_000
# The root's tempering in sampler=steady. Less gives more varied draws, each further from the truth.
STEADY_ROOT = 0.7
HISTOGRAM_IMAGES = 20_000
MOST_PARAMETERS = 250_000_000  # each takes 20 bytes in training


class LatentTree(harness.Model):
    kernels: Annotated[
        tuple[Positive, ...],
        Meta(description="Sides of the kernels below the root. Empty follows the image."),
    ] = ()
    states: Annotated[
        tuple[Positive, ...],
        Meta(
            min_length=2,
            description="One for each kernel, then the root's. The last but one repeats as needed.",
        ),
    ] = (32, 64, 1024)
    epochs: Epochs = 10
    batch_size: Annotated[
        Positive, Meta(description="Examples in a step, up to a 32nd of the training set.")
    ] = 256
    learning_rate: Rate = 0.15
    objective: Objective = "likelihood"
    start: Annotated[
        Literal["data", "random"],
        Meta(description="Whether the first weights come from the training images."),
    ] = "data"
    fused: Annotated[
        bool, Meta(description="On a GPU, compile the step and replay it as a CUDA graph.")
    ] = False

    usual_layers: ClassVar[tuple[Layer, Layer]]  # the first, and the later ones
    tree: Tree
    histograms: Tensor | None = None  # (position, level), as `Sampler` takes them

    def geometry(self, shape: tuple[int, ...], levels: int) -> Geometry:
        if self.kernels:
            kernels, states = list(self.kernels), list(self.states)
        else:
            depth = depth_for((shape[1], shape[2]), *self.usual_layers)
            kernels = _repeat_last([kernel for kernel, _ in self.usual_layers], depth)
            states = _for_layers(self.states, depth + 1)
        return Geometry.build(shape, levels, kernels, self._strides(kernels), states)

    def accept(self, images: harness.Images) -> None:
        if not isinstance(images, harness.Images):
            raise harness.UsageError("It learns from images only.")
        if (
            count := self.geometry(images.values.shape[1:], images.levels).parameters
        ) > MOST_PARAMETERS:
            raise harness.UsageError(
                f"The tree would have {count:,} parameters; the limit is {MOST_PARAMETERS:,}. "
                "Use fewer states or more kernels."
            )

    def fit(self, train: harness.Images, ctx: harness.Context) -> None:
        conditional = self.objective == "conditional"
        recipe = Recipe(
            self.epochs or float(np.clip(IMAGES_SEEN / len(train), 2, 4)),
            self.batch_size,
            self.learning_rate or (0.2 if conditional else 0.3),
            conditional,
            self.start == "data",
            self.fused,
        )
        self.tree = learn(self.geometry(train.values.shape[1:], train.levels), train, recipe, ctx)

    def sample(self, images: harness.Images, draws: int, ctx: harness.Context) -> NDArray[np.uint8]:
        parts = self._passes(images, ctx)
        sampler = self._sampler()
        drawn = [torch.stack([*self._complete(sampler, part, draws, ctx)]).byte() for part in parts]
        return torch.cat(drawn, 1).cpu().numpy().reshape(draws, *images.values.shape)

    def predict(self, images: harness.Images, ctx: harness.Context) -> NDArray[np.float32]:
        greys = torch.linspace(0, 1, images.levels, device=ctx.device)
        parts = self._passes(images, ctx)
        means = images.scaled()
        hidden = [(self._marginals(part) * greys).sum(-1) for part in parts]
        means[~images.observed] = torch.cat(hidden).clamp(0, 1).cpu().numpy()
        return means

    def log_likelihood(self, images: harness.Images, ctx: harness.Context) -> NDArray[np.float32]:
        """Eq. 3: of the observed pixels, each counted once per duplicate."""
        parts = self._passes(images, ctx)
        return (
            torch.cat([self.tree.log_likelihood(part) for part in parts]).clamp_max(0).cpu().numpy()
        )

    def figures(self, ctx: harness.Context) -> dict[str, Image]:
        return figures(self.tree, ctx.rng)

    def save(self, folder: Path) -> None:
        state = {name: tensor.cpu() for name, tensor in self._state().items()}
        save_file(state, Path(folder, "model.safetensors"))

    def _state(self) -> dict[str, Tensor]:
        geometry = self.tree.geometry
        tensors = {f"weights.{layer}": weights for layer, weights in enumerate(self.tree.weights)}
        return tensors | {
            "prior": self.tree.prior,
            "shape": torch.tensor(geometry.shape),
            "kernels": torch.tensor([max(layer.kernel) for layer in geometry.layers[:-1]]),
            "strides": torch.tensor([layer.stride for layer in geometry.layers[:-1]]),
        }

    def load(self, folder: Path) -> None:
        """Read a saved tree. The file holds its geometry, so it opens under any options."""
        tensors = load_file(Path(folder, "model.safetensors"))
        shape, kernels, strides = (
            tensors[name].tolist() for name in ("shape", "kernels", "strides")
        )
        weights = [tensors[f"weights.{layer}"].clone() for layer in range(len(kernels) + 1)]
        states = [layer.shape[1] for layer in weights]
        geometry = Geometry.build(tuple(shape), weights[0].shape[2], kernels, strides, states)
        self.tree = Tree(geometry, weights, tensors["prior"].clone())
        self.histograms = tensors.get("histograms")

    def _passes(self, images: harness.Images, ctx: harness.Context) -> Iterator[Tensor]:
        """The images in parts, with them and the tree on the context's device."""
        tree, given = self.tree, (images.values.shape[1:], images.levels)
        if given != (fitted := (tree.geometry.shape, tree.geometry.levels)):
            raise harness.UsageError(
                f"The tree was fitted to (shape, levels) {fitted}, not {given}."
            )
        weights = [weights.to(ctx.device) for weights in tree.weights]
        self.tree = Tree(tree.geometry, weights, tree.prior.to(ctx.device))
        return passes(encode(images, ctx.device), images.levels)

    def _strides(self, kernels: list[int]) -> Sequence[int]:
        return kernels

    def _marginals(self, pixels: Tensor) -> Tensor:
        return self.tree.marginals(pixels)

    def _sampler(self) -> Sampler:
        return Sampler(self.tree)

    def _complete(
        self, sampler: Sampler, pixels: Tensor, draws: int, ctx: harness.Context
    ) -> Iterator[Tensor]:
        return sampler.complete(pixels, draws, ctx.rng)


class QuadTree(LatentTree):
    """A latent tree over patches that do not overlap: exact likelihood and exact draws."""

    usual_layers = (2, 2), (2, 2)

    def log_prob(self, images: harness.Images, ctx: harness.Context) -> NDArray[np.float32]:
        return self.log_likelihood(images, ctx)


class DenseLatentTree(LatentTree):
    """Dense Latent Tree (Kaltwang et al.): overlapping parts, with exact inference."""

    strides: Annotated[
        tuple[Positive, ...], Meta(description="One for each kernel. Empty means 2.")
    ] = ()
    epochs: Annotated[
        Positive | None,
        Meta(description="Passes over the training set: 2 to 4, so as to see 120,000 images."),
    ] = None  # type: ignore[assignment]
    learning_rate: Annotated[
        Annotated[float, Meta(gt=0, le=10)] | None,
        Meta(description="Adam's, for half the run: 0.2, or 0.3 with the paper's objective."),
    ] = None  # type: ignore[assignment]
    objective: Objective = "conditional"
    sampler: Annotated[
        Literal["steady", "paper", "calibrated"],
        Meta(description="paper is Eq. 6, steady mends its borders, calibrated also its spread."),
    ] = "steady"
    anchors: Annotated[
        Share, Meta(description="The share of hidden pixels that calibrated draws first.")
    ] = 0.2
    tempering: Annotated[
        tuple[Share, ...],
        Meta(
            min_length=2,
            description="Scales each layer's log messages, except with sampler=paper.",
        ),
    ] = (1.0, 0.2, 0.3)
    sharpening: Annotated[
        float, Meta(gt=0, description="The power to which predict raises a pixel's marginal.")
    ] = 1.4

    query_options = "sampler", "anchors", "tempering", "sharpening"
    usual_layers = (4, 2), (5, 2)

    def fit(self, train: harness.Images, ctx: harness.Context) -> None:
        super().fit(train, ctx)
        (floor := ImageMean()).fit(train[:: len(train) // HISTOGRAM_IMAGES + 1], ctx)  # type: ignore[call-arg]
        self.histograms = torch.from_numpy(floor.probabilities).log().float().flatten(0, 2)

    def _state(self) -> dict[str, Tensor]:
        own = {} if self.histograms is None else {"histograms": self.histograms}
        return super()._state() | own

    def _marginals(self, pixels: Tensor) -> Tensor:
        """Sharpened, since an average over duplicates is flatter than the evidence warrants."""
        return (self.tree.marginals(pixels, self._tempering()).log() * self.sharpening).softmax(-1)

    def _sampler(self) -> Sampler:
        return Sampler(self.tree, None if self.sampler == "paper" else self.histograms)

    def _strides(self, kernels: list[int]) -> Sequence[int]:
        return self.strides or [min(kernel, 2) for kernel in kernels]

    def _tempering(self) -> Sequence[float]:
        """Each layer's factor. Overlap counts a pixel many times, which breeds over-confidence."""
        return _for_layers(self.tempering, len(self.tree.weights))

    def _complete(
        self, sampler: Sampler, pixels: Tensor, draws: int, ctx: harness.Context
    ) -> Iterator[Tensor]:
        if self.sampler == "paper":
            return sampler.complete(pixels, draws, ctx.rng)
        if self.sampler == "steady":
            # Untempered, a node's few known pixels outvote the root, which alone knows its place.
            tempering = [*self._tempering()[:-1], STEADY_ROOT]
            return sampler.complete(pixels, draws, ctx.rng, tempering)
        return sampler.complete_from_anchors(
            pixels, draws, ctx.rng, self.anchors, self._tempering()
        )


def _for_layers[T](values: Sequence[T], count: int) -> list[T]:
    """A value for each layer. The last is the root's, and the last but one repeats."""
    return [*_repeat_last(values[:-1], count - 1), values[-1]]


def _repeat_last[T](values: Sequence[T], count: int) -> list[T]:
    return [values[min(index, len(values) - 1)] for index in range(count)]
