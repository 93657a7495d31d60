"""The network of `one-pass`. Its body runs once for an image, and its tail once for each draw."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..shared.neural.backbone import CELL, Block
from ..shared.neural.drawer import Drawer
from ..shared.neural.fills import blurred_in
from ..shared.neural.layers import normalised, zeroed

CELL_NOISE, IMAGE_NOISE = 4, 12  # random numbers for each cell, and for each image
CONTRAST = 0.25  # the usual size of a correction


class Generator(Drawer):
    """A network that corrects a blur for the mean, and stirs noise into its features to draw."""

    mean_weight = 3

    def __init__(self, channels: int, rows: int, columns: int, levels: int, width: int) -> None:
        super().__init__(3 * channels, channels, rows, columns, levels, width)
        self.size = rows, columns
        self.noise_size = IMAGE_NOISE + CELL_NOISE * self.place[0].numel()
        self.mean = zeroed(nn.Conv2d(width, channels * CELL**2, 3, padding=1))
        self.gates = nn.Conv2d(width, 2 * width, 1)
        self.of_cell = nn.Linear(CELL_NOISE, width, bias=False)
        self.of_image = nn.Linear(IMAGE_NOISE, width, bias=False)
        self.tail = Block(width)
        self.detail = nn.Conv2d(width, channels * CELL**2, 3, padding=1, bias=False)
        with torch.no_grad():
            # Draws start out differing in brightness alone, as pictures mostly do.
            self.detail.weight.copy_(0.2 * self.detail.weight[: CELL**2].repeat(channels, 1, 1, 1))
        self.to(memory_format=torch.channels_last)

    def matrices(self) -> list[Tensor]:
        others = *self.gates.parameters(), *self.tail.parameters()
        return super().matrices() + [one for one in others if one.ndim > 1]

    def forward(self, shades: Tensor, shown: Tensor) -> tuple[Tensor, Tensor]:
        guess = blurred_in(shades, shown)
        edges = guess - functional.avg_pool2d(guess, 3, 1, 1, count_include_pad=False)
        cells = self.cells(4 * guess - 2, 10 * edges, ~shown)
        even = normalised(cells.movedim(1, -1)).movedim(-1, 1)
        return guess + self._pixels(self.mean(even)), even

    def details(self, features: Tensor, noise: Tensor) -> Tensor:
        # Each cell says how much of either noise it takes, which is how sure it is.
        near, far = self.gates(features).movedim(1, -1).chunk(2, -1)
        of_cells = self.of_cell(noise[..., IMAGE_NOISE:].unflatten(-1, (*near.shape[1:3], -1)))
        of_images = self.of_image(noise[..., None, None, :IMAGE_NOISE])
        stirred = torch.addcmul(features.movedim(1, -1) / 2 + near * of_cells, far, of_images)
        details = self._pixels(self.detail(self.tail(stirred.flatten(0, 1).movedim(-1, 1))))
        return details.unflatten(0, noise.shape[:2])

    def _pixels(self, cells: Tensor) -> Tensor:
        return CONTRAST * functional.pixel_shuffle(cells, CELL)[..., : self.size[0], : self.size[1]]
