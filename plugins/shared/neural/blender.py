"""The network for photographs, which blends fills of a hole and never sees an absolute colour.

A few photographs hold few colours and few edges. The fills bring both from the surroundings, and
leave the network to learn which of them to trust.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from .backbone import CELL
from .drawer import Drawer
from .fills import AXES, DIRECTIONS, fills, laplacian, slopes
from .layers import normalised, zeroed

FILLS = 1 + len(DIRECTIONS)  # beside the smooth one
CLUES = 3 + FILLS + len(DIRECTIONS) + 4  # the maps that `_clues` gives, beside two for each channel
# The textures are blurred noise. Each blur has a length and a width in pixels, and an angle.
BLURS = [(size, size, 0.0) for size in (0, 0.7, 1.5, 3, 8)]
BLURS += [(2.5, 0.5, turn * math.pi / 4) for turn in range(4)]
DEEPEST = 6  # pixels into a hole, beyond which depth is not told apart
FAINTEST = 3e-6  # a squared slope that rounding to 256 levels makes
USUAL_CONTRAST = 0.05


class Features(NamedTuple):
    """What the draws of some images are made of. The first axis is the image."""

    alternatives: Tensor  # (fill, channel, row, column): each less the smooth fill
    doubts: Tensor  # (fill, row, column): how far the weight of each varies between draws
    strengths: Tensor  # (texture, row, column)
    palette: Tensor  # (channel, channel): a root of the covariance of the slopes around the holes
    contrast: Tensor  # (1, 1, 1): the size of those slopes
    unevenness: Tensor  # (1, 1, 1): how far the log of the textures' strength varies between draws


class Blender(Drawer):
    """A network whose mean is a blend of fills. A draw varies the blend, and adds textures."""

    mean_weight = 10

    def __init__(self, channels: int, rows: int, columns: int, levels: int, width: int) -> None:
        super().__init__(CLUES + 2 * channels, channels, rows, columns, levels, width)
        self.size, self.noise_size = (rows, columns), 1 + FILLS + channels * rows * columns
        self.parts = [FILLS, FILLS, len(BLURS), 1, channels]
        self.head = zeroed(nn.Conv2d(width, sum(self.parts), 3, padding=1))
        self.register_buffer("spectra", _spectra(rows, columns), persistent=False)
        self.register_buffer("widths", torch.tensor(BLURS)[:, 1, None, None], persistent=False)
        self.to(memory_format=torch.channels_last)

    def forward(self, shades: Tensor, shown: Tensor) -> tuple[Tensor, Features]:
        smooth, flat, along = fills(shades, shown)
        alternatives = torch.stack([flat, *along], 1) - smooth[:, None]
        hidden = (~shown).to(shades).amax(1, keepdim=True)
        level, palette = _colours(smooth, hidden)
        contrast = (palette.square().sum((1, 2)) / shades.shape[1]).sqrt().view(-1, 1, 1, 1)
        cells = self.cells(hidden, *_clues(smooth - level, alternatives, along, contrast))
        outputs = self.head(normalised(cells.movedim(1, -1)).movedim(-1, 1))
        # Enlarged smoothly, so that no grid of cells shows in a blurred part of a photograph.
        outputs = functional.interpolate(outputs, scale_factor=CELL, mode="bilinear")
        outputs = outputs[..., : self.size[0], : self.size[1]].contiguous()
        weights, doubts, strengths, unevenness, shift = outputs.split(self.parts, 1)
        blend = ((0.05 + 0.3 * weights)[:, :, None] * alternatives).sum(1)
        # A coarse texture fades towards the edge of a hole, where it would leave a seam.
        depths, widths = _depths(hidden), self.get_buffer("widths")
        strengths = (4 * (strengths / 8).tanh() - 1.5).exp() * depths / (depths + widths)
        unevenness = (unevenness.mean((2, 3), keepdim=True) / 2).sigmoid()
        features = Features(
            alternatives, 0.1 + 0.2 * doubts, strengths, palette, contrast, unevenness
        )
        return smooth + blend + contrast * shift / 2, features

    def details(self, features: Features, noise: Tensor) -> Tensor:
        of_draw, of_fills, white = noise.tensor_split((1, 1 + FILLS), -1)
        coloured = features.palette @ white.unflatten(-1, (features.palette.shape[1], -1))
        spectrum = torch.fft.rfft2(coloured.unflatten(-1, self.size))
        texture = sum(
            strength[:, None] * torch.fft.irfft2(spectrum * blur, self.size)
            for strength, blur in zip(
                features.strengths.unbind(1), self.get_buffer("spectra"), strict=True
            )
        )
        weights = features.doubts * of_fills[..., None, None]
        blend = (weights[:, :, :, None] * features.alternatives).sum(2)
        return blend + texture * (features.unevenness * of_draw[..., None, None].clamp(-2, 2)).exp()

    def importance(self, features: Features) -> Tensor:
        """Weigh faint images up: their errors are small, and as easily seen as any."""
        return (USUAL_CONTRAST / (features.contrast + USUAL_CONTRAST / 10)).sqrt()


def _colours(smooth: Tensor, hidden: Tensor) -> tuple[Tensor, Tensor]:
    """Return the mean colour around each image's holes, and the palette there."""
    # The holes count a little, for the image that is all hole.
    rim = functional.max_pool2d(hidden, 5, 1, 2) - 0.999 * hidden
    rim = rim / rim.sum((2, 3), keepdim=True).clamp(1e-6)
    steps = torch.cat([(slopes(smooth, axis) * rim.sqrt()).flatten(2) for axis in AXES], 2)
    covariance = steps @ steps.mT
    # The share of each variance keeps the root real where channels are equal.
    ridge = FAINTEST + 1e-3 * covariance.diagonal(0, 1, 2)
    palette = torch.linalg.cholesky_ex(covariance + ridge.diag_embed()).L
    return (smooth * rim).sum((2, 3), keepdim=True), palette


def _clues(
    smooth: Tensor, alternatives: Tensor, along: list[Tensor], contrast: Tensor
) -> list[Tensor]:
    """Return the network's inputs, in units of the contrast.

    A fill along an edge has little slope in that direction, since it joins ends that are alike.
    """
    bends = laplacian(smooth)
    differences = [
        bends,
        *alternatives.unbind(1),
        *map(slopes, along, DIRECTIONS),
        *(slopes(smooth, direction) for direction in DIRECTIONS[:4]),
    ]
    squares = torch.stack([one.square().mean(1) for one in differences], 1) + FAINTEST
    return [
        (squares / contrast.square() + 0.003).log() / 4 + 0.5,
        (contrast / USUAL_CONTRAST).log().expand_as(smooth[:, :1]) / 2,
        (smooth / contrast / 3).asinh(),
        (bends / contrast).asinh(),
    ]


def _depths(hidden: Tensor) -> Tensor:
    """Return how far inside a hole each pixel's centre is."""
    depths = torch.full_like(hidden, 0.5)
    for _ in range(DEEPEST):
        hidden = -functional.max_pool2d(-hidden, 3, 1, 1)
        depths += hidden
    return depths


def _spectra(rows: int, columns: int) -> Tensor:
    """Return the Fourier transform of each blur, scaled to keep the variance of white noise."""
    down, across = (2 * math.pi * torch.fft.fftfreq(side) for side in (rows, columns))
    length, width, angle = torch.tensor(BLURS).T[..., None, None]
    along = down[:, None] * angle.sin() + across * angle.cos()
    athwart = down[:, None] * angle.cos() - across * angle.sin()
    spectra = (-((length * along).square() + (width * athwart).square()) / 2).exp()
    return (spectra / spectra.square().mean((1, 2), keepdim=True).sqrt())[..., : columns // 2 + 1]
