"""From stacks to `Images`, and to a training and a test split."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..data.images import Images, Mask, Split
from ..errors import UsageError
from ..support.progress import Progress, silent
from .finding import find, is_split
from .reading import Reading, check_size
from .resizing import resized
from .shades import Scale, Span, quantised, to_grey
from .stacks import Pixels, Stack


@dataclass(frozen=True)
class _Converted:
    grey: NDArray[np.uint8]
    known: Mask
    binary: bool  # before it was resized
    span: Span


def load_splits(path: Path, reading: Reading, progress: Progress = silent) -> tuple[Split, Split]:
    stacks = find(path, reading.layout)
    parts = {stack.part for stack in stacks}
    if parts == {None, "test"}:  # as in the keys x and x_test
        training, testing = None, "test"
    elif is_split(parts):
        training, testing = "train", "test" if "test" in parts else "validation"
    else:
        return _fixed_split(_labelled(stacks, reading, progress))
    train, test = ([s for s in stacks if s.part == part] for part in (training, testing))
    whole, boundary = _labelled([*train, *test], reading, progress), sum(map(len, train))
    return whole[:boundary], whole[boundary:]


def load_images(
    stacks: Sequence[Stack], reading: Reading, progress: Progress = silent
) -> tuple[Images, list[Span]]:
    """All the images in order, and each stack's black and white."""
    count = sum(map(len, stacks))
    check_size(count, stacks[0].shape(), reading)
    scales: dict[str, Scale] = {}
    parts, own_scales = [], []
    for stack in progress(stacks, "reading"):
        pixels = stack.read()
        check_size(count, pixels.values.shape[1:], reading)
        dtype = pixels.values.dtype
        own_scales.append(scale := scales.setdefault(dtype.name, Scale(dtype, reading.value_range)))
        scale.note(pixels)
        parts.append(_convert(pixels, scale.span, reading))
        _check_alike(stacks[0], parts[0], stack, parts[-1])
    for scale in scales.values():
        scale.check()
    # Files need not fit in memory at their own size, so those read on too narrow a scale are
    # read again.
    for index, scale in enumerate(own_scales):
        if parts[index].span != scale.span:
            parts[index] = _convert(stacks[index].read(), scale.span, reading)
    levels = reading.levels or (2 if all(part.binary for part in parts) else 256)
    grey, known = _joined(parts)
    if not known.any():
        raise UsageError("It has no known pixel: all are NaN, transparent or not observed.")
    return Images(quantised(grey, levels), known, levels), [part.span for part in parts]


def adjusted(split: Split, reading: Reading) -> Split:
    """A plugin's dataset at another size, or with fewer levels."""
    images = split.images
    if (levels := reading.levels or images.levels) > images.levels:
        raise UsageError(f"It has {images.levels} levels, so --levels cannot be {levels}.")
    if (levels, reading.resize) == (images.levels, None):
        return split
    check_size(len(images), images.values.shape[1:], reading)
    part = _convert(Pixels(images.values, images.observed), (0, images.levels - 1), reading)
    return Split(Images(quantised(part.grey, levels), part.known, levels), split.labels)


def _convert(pixels: Pixels, span: Span, reading: Reading) -> _Converted:
    grey = to_grey(pixels, span)
    binary = bool((grey + np.uint8(1)).max() <= 1)  # 255 wraps round to 0
    known = np.broadcast_to(pixels.known, grey.shape)
    return _Converted(*resized(grey, known, reading.resize or grey.shape[2:]), binary, span)


def _check_alike(first: Stack, one: _Converted, second: Stack, other: _Converted) -> None:
    (channels, *size), (other_channels, *other_size) = one.grey.shape[1:], other.grey.shape[1:]
    if size != other_size:
        ours, theirs = ("x".join(map(str, sides)) for sides in (size, other_size))
        raise UsageError(
            f"Its images differ in size: {first.name} is {ours} and {second.name} is {theirs} "
            f"(rows x columns). Give them one, with --resize {ours} for instance."
        )
    if channels != other_channels and {channels, other_channels} != {1, 3}:
        raise UsageError(f"{first.name} has {channels} channels, {second.name} {other_channels}.")


def _joined(parts: list[_Converted]) -> tuple[NDArray[np.uint8], Mask]:
    """Grey that was saved as colour is grey, and grey among colour becomes colour."""
    channels = max(part.grey.shape[1] for part in parts)

    def join(arrays: list[np.ndarray]) -> np.ndarray:
        return np.concatenate([a if a.shape[1] == channels else a.repeat(3, 1) for a in arrays])

    grey, known = join([part.grey for part in parts]), join([part.known for part in parts])
    if channels == 3 and all((array[:, 1:] == array[:, :1]).all() for array in (grey, known)):
        return grey[:, :1], known[:, :1]
    return grey, known


def _labelled(stacks: Sequence[Stack], reading: Reading, progress: Progress) -> Split:
    images, _ = load_images(stacks, reading, progress)
    labels = [found for stack in stacks if (found := stack.labels()) is not None]
    return Split(images, np.concatenate(labels) if len(labels) == len(stacks) else None)


def _fixed_split(whole: Split) -> tuple[Split, Split]:
    """It depends on the images alone, not on their format, names or order."""
    pairs = zip(whole.images.values, whole.images.observed, strict=True)
    hashes = [
        hashlib.sha256(values.tobytes() + known.tobytes()).digest() for values, known in pairs
    ]
    order = np.argsort(hashes, kind="stable")
    return whole[np.random.default_rng(0).permutation(order)].hold_out()
