"""The network of `one-pass`. Its body runs once for an image, and its tail once for each draw."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..shared.neural.backbone import CELL, Backbone, Block
from ..shared.neural.layers import normalised, zeroed

CELL_NOISE, IMAGE_NOISE = 4, 12  # random numbers for each cell, and for each image
CONTRAST = 0.25  # the usual size of a correction


class Generator(Backbone):
    """A network that gives a mean and draws for images (image, channel, row, column) in [0, 1]."""

    reach: Tensor

    def __init__(self, channels: int, rows: int, columns: int, levels: int, width: int) -> None:
        super().__init__(3, channels, rows, columns, levels, width)
        self.size = rows, columns
        self.register_buffer("reach", torch.ones(()))  # scales the draws about the mean
        self.mean = zeroed(nn.Conv2d(width, channels * CELL**2, 3, padding=1))
        self.gates = nn.Conv2d(width, 2 * width, 1)
        self.of_cell = nn.Linear(CELL_NOISE, width, bias=False)
        self.of_image = nn.Linear(IMAGE_NOISE, width, bias=False)
        self.tail = Block(width)
        self.detail = nn.Conv2d(width, channels * CELL**2, 3, padding=1, bias=False)
        with torch.no_grad():
            # Draws start out differing in brightness alone, as pictures mostly do.
            self.detail.weight.copy_(0.2 * self.detail.weight[: CELL**2].repeat(channels, 1, 1, 1))
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def matrices(self) -> list[Tensor]:
        """Return the weights that map features to features."""
        parts = self.body, self.gates, self.tail
        return [one for part in parts for one in part.parameters() if one.ndim > 1]

    def noise_size(self) -> int:
        return IMAGE_NOISE + CELL_NOISE * self.place[0].numel()

    def forward(self, shades: Tensor, shown: Tensor) -> tuple[Tensor, Tensor]:
        """Return the mean, unclipped, and the features that `details` takes."""
        guess = blurred_in(shades, shown)
        edges = guess - functional.avg_pool2d(guess, 3, 1, 1, count_include_pad=False)
        cells = self.cells(4 * guess - 2, 10 * edges, ~shown)
        even = normalised(cells.movedim(1, -1)).movedim(-1, 1)
        return guess + self._pixels(self.mean(even)), even

    def details(self, even: Tensor, noise: Tensor) -> Tensor:
        """Return what each draw adds to the mean. `noise` is normal, by (draw, image, number)."""
        # Each cell says how much of either noise it takes, which is how sure it is.
        near, far = self.gates(even).movedim(1, -1).chunk(2, -1)
        of_cells = self.of_cell(noise[..., IMAGE_NOISE:].unflatten(-1, (*near.shape[1:3], -1)))
        of_images = self.of_image(noise[..., None, None, :IMAGE_NOISE])
        stirred = torch.addcmul(even.movedim(1, -1) / 2 + near * of_cells, far, of_images)
        details = self._pixels(self.detail(self.tail(stirred.flatten(0, 1).movedim(-1, 1))))
        return self.reach * details.unflatten(0, noise.shape[:2])

    def _pixels(self, cells: Tensor) -> Tensor:
        return CONTRAST * functional.pixel_shuffle(cells, CELL)[..., : self.size[0], : self.size[1]]


def blurred_in(shades: Tensor, shown: Tensor) -> Tensor:
    """Return the shades with each hole filled from ever coarser means of what is shown."""
    totals, weights = shades * shown, shown.to(shades)
    pyramid = [(totals, weights)]
    while max(totals.shape[2:]) > 1:
        totals, weights = (functional.avg_pool2d(one, 3, 2, 1) * 4 for one in (totals, weights))
        pyramid.append((totals, weights))
    guess = torch.full_like(totals, 0.5)
    for totals, weights in reversed(pyramid):
        coarse = functional.interpolate(guess, totals.shape[2:], mode="bilinear")
        guess = torch.lerp(coarse, totals / weights.clamp(1e-6), weights.clamp(max=1))
    return guess
