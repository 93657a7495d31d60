"""`interpolate` for images: each is filled from its own known pixels."""

import functools
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.fft import dctn, idctn, next_fast_len
from scipy.ndimage import find_objects, laplace, uniform_filter

import harness

from .plate import Pixels, Plate

MARGIN = 32  # pixels around the holes that lend their texture, or more around large holes
DRAW_TOLERANCE = 1e-4
FARTHER = 1 / 4  # the weight of the roughness at twice the distance

Shades = NDArray[Any]  # (channel, row, column)


class ImageInterpolator(harness.Model):
    """Fills a gap smoothly from the values around it, and learns nothing."""

    handles = (harness.Images,)

    def predict(self, images: harness.Images, ctx: harness.Context) -> NDArray[Any]:
        filled = np.where(images.observed, images.scaled(), 0.5)
        for place, holes in _parts(images):
            if not holes.all():
                filled[place] = _completed(filled[place], holes)
        return filled

    def sample(self, images: harness.Images, draws: int, ctx: harness.Context) -> NDArray[Any]:
        shades, seeds = images.scaled(), ctx.rng.integers(2**63, size=images.values.shape[:2])
        drawn = images.as_draw(shades)[None].repeat(draws, 0)
        for place, holes in _parts(images):
            image, channels, rows, columns = place
            rng, inside = np.random.default_rng(seeds[image, channels[0]]), np.nonzero(holes)
            where = image, np.c_[channels], inside[0] + rows.start, inside[1] + columns.start
            drawn[:, *where] = images.as_draw(_draws(shades[place], holes, draws, rng))
        return drawn


def _parts(images: harness.Images) -> Iterator[tuple[Any, Pixels]]:
    """Yield the index of an image's channels that share their holes, cropped, and those holes."""
    for image, observed in enumerate(images.observed):
        by_mask = defaultdict(list)
        for channel, known in enumerate(observed):
            if not known.all():
                by_mask[known.tobytes()].append(channel)
        for channels in by_mask.values():
            holes = ~observed[channels[0]]
            margin = max(MARGIN, round(np.count_nonzero(holes) ** 0.5))
            (box,) = find_objects(holes.view(np.uint8))
            window = tuple(slice(max(one.start - margin, 0), one.stop + margin) for one in box)
            yield (image, channels, *window), holes[window]


@functools.lru_cache(1)  # the draws follow the prediction, and images often share their holes
def _plate(holes: bytes, shape: tuple[int, ...]) -> Plate:
    return Plate(np.frombuffer(holes, bool).reshape(shape))


def _completed(shades: Shades, holes: Pixels) -> Shades:
    """Return the shades with their holes filled, within the range of each channel's known ones."""
    plate, completed = _plate(holes.tobytes(), holes.shape), shades.copy()
    low = shades.min((1, 2), initial=1, where=~holes)
    high = shades.max((1, 2), initial=0, where=~holes)
    completed[:, holes] = plate.inside(shades[:, plate.rim].T.astype(float)).clip(low, high).T
    return completed


def _draws(shades: Shades, holes: Pixels, count: int, rng: np.random.Generator) -> NDArray[Any]:
    """Return (draw, channel, pixel in a hole): the interpolation, plus an error that it could have.

    That is the error which it makes on a Gaussian field with the picture's own spectrum, scaled to
    the roughness nearby. Geostatistics calls this conditioning by kriging.
    """
    if holes.all():
        return rng.random((count, len(shades), holes.size))
    plate, completed = _plate(holes.tobytes(), holes.shape), _completed(shades, holes)
    rows, columns = holes.shape
    padding = [(0, next_fast_len(side, real=True) - side) for side in holes.shape]
    padded = np.pad(completed.astype(np.float32), [(0, 0), *padding], "symmetric")
    spectrum, rims, insides = dctn(padded, axes=(1, 2), norm="ortho"), [], []
    on_rim, in_holes = _index(plate.rim), _index(holes)
    for _ in range(count):
        noise = rng.standard_normal(spectrum.shape[1:], np.float32)  # shared, which keeps the hues
        field = idctn(spectrum * noise, axes=(1, 2), norm="ortho", overwrite_x=True)
        rims.append(field[on_rim])
        insides.append(field[in_holes])
    errors = np.concatenate(insides) - plate.inside(np.concatenate(rims).T, DRAW_TOLERANCE).T
    roughness = np.square(laplace(padded, axes=(1, 2))[:, :rows, :columns]).sum(0)
    totals, weights = _blurred(np.stack([roughness * ~holes, ~holes], dtype=np.float32))[in_holes]
    scales = np.sqrt(totals.clip(0) / weights / max(roughness.mean(), 1e-30))
    return completed[in_holes] + scales * errors.reshape(count, len(shades), -1)


def _index(pixels: Pixels) -> Any:
    """Return an index of these pixels in all channels, which is quicker than their mask."""
    return np.s_[:], *np.nonzero(pixels)


def _blurred(planes: NDArray[np.float32]) -> NDArray[np.float32]:
    """Blur with a kernel that reaches everywhere, and falls as a power of the distance."""
    near, (_, rows, columns) = uniform_filter(planes, 3, axes=(1, 2)).clip(0), planes.shape
    if max(rows, columns) == 1:
        return near
    even = np.pad(near, [(0, 0), (0, rows % 2), (0, columns % 2)], "edge")
    half = (even[:, ::2, ::2] + even[:, 1::2, ::2] + even[:, ::2, 1::2] + even[:, 1::2, 1::2]) / 4
    far = _blurred(half).repeat(2, 1).repeat(2, 2)[:, :rows, :columns]
    return near + np.float32(FARTHER) * uniform_filter(far, 3, axes=(1, 2))
