"""From stacks to `Images`, and to a training and a test split."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..data.images import Images, Mask
from ..data.splits import Split
from ..errors import UsageError
from ..support.progress import Progress, silent
from .finding import Contents
from .reading import Reading, check_size
from .resizing import resized
from .shades import Scale, Span, check_scales, quantised, to_grey
from .stacks import Pixels, Stack


@dataclass(frozen=True)
class Loaded:
    images: Images
    spans: list[Span]  # each stack's black and white
    grey: NDArray[np.uint8]  # the images before they were cut into levels
    holed: bool  # whether any value was unknown before they were resized


@dataclass(frozen=True)
class _Converted:
    grey: NDArray[np.uint8]
    known: Mask
    holed: bool
    span: Span


def load_splits(contents: Contents, reading: Reading, progress: Progress) -> tuple[Split, Split]:
    """The parts that the files name, or else a split of the harness's own.

    A validation part is scored only if there is no test part, and otherwise is passed over.
    """
    parts = {stack.part for stack in contents.stacks}
    if parts == {None}:
        whole = _labelled(contents.stacks, reading, progress)
        # It depends on the images alone, not on their format, names or order.
        order = np.argsort(whole.images.identities(), kind="stable")
        return whole[np.random.default_rng(0).permutation(order)].hold_out()
    if "test" in parts:
        contents.passed_over[:0] = [s.member for s in contents.stacks if s.part == "validation"]
        contents.stacks = [stack for stack in contents.stacks if stack.part != "validation"]
    stacks = sorted(contents.stacks, key=lambda stack: stack.part != "train")
    boundary = sum(len(stack) for stack in stacks if stack.part == "train")
    whole = _labelled(stacks, reading, progress)
    return whole[:boundary], whole[boundary:]


def load_images(stacks: Sequence[Stack], reading: Reading, progress: Progress = silent) -> Loaded:
    """All the images, in order."""
    count = sum(map(len, stacks))
    check_size(count, stacks[0].shape(), reading)
    scales: dict[tuple[str | None, str], Scale] = {}
    parts, own_scales = [], []
    for stack in progress(stacks, "reading"):
        pixels = stack.read()
        check_size(count, pixels.values.shape[1:], reading)
        if (kind := (stack.part, pixels.values.dtype.name)) not in scales:
            scales[kind] = Scale(stack, pixels.values.dtype, reading.value_range)
        own_scales.append(scales[kind])
        scales[kind].note(pixels)
        parts.append(_convert(pixels, scales[kind].span, reading))
        _check_alike(stacks[0], parts[0], stack, parts[-1])
    check_scales(list(scales.values()))
    # Files need not fit in memory at their own size, so those read on too narrow a scale are
    # read again.
    for index, scale in enumerate(own_scales):
        if parts[index].span != scale.span:
            parts[index] = _convert(stacks[index].read(), scale.span, reading)
    grey, known = _joined(parts)
    if not known.any():
        resizing = " After --resize, a pixel is known only if half of it was." * bool(
            reading.resize
        )
        raise UsageError(f"It has no known pixel: all are NaN, transparent or masked.{resizing}")
    spans, holed = [part.span for part in parts], any(part.holed for part in parts)
    return Loaded(_in_levels(grey, known, reading.levels), spans, grey, holed)


def adjusted(splits: Sequence[Split], reading: Reading) -> list[Split]:
    """A plugin's dataset at another size, or with fewer levels."""
    (_, *size), own = splits[0].images.form
    if reading.resize in (None, tuple(size)):
        if (reading.levels or own) > own:
            raise UsageError(f"It has {own} levels, so --levels cannot be {reading.levels}.")
        if (reading.levels or own) == own:
            return list(splits)
    check_size(sum(map(len, splits)), splits[0].images.form[0], reading)
    pixels = (Pixels(split.images.values, split.images.observed) for split in splits)
    parts = [_convert(one, (0, own - 1), reading) for one in pixels]
    levels = reading.levels or max(_usual_levels(part.grey) for part in parts)
    return [
        Split(_in_levels(part.grey, part.known, levels), split.labels)
        for part, split in zip(parts, splits, strict=True)
    ]


def _in_levels(grey: NDArray[np.uint8], known: Mask, levels: int | None) -> Images:
    levels = levels or _usual_levels(grey)
    return Images(quantised(grey, levels), known, levels)


def _usual_levels(grey: NDArray[np.uint8]) -> int:
    return 2 if (grey + np.uint8(1)).max() <= 1 else 256  # 255 wraps round to 0


def _convert(pixels: Pixels, span: Span, reading: Reading) -> _Converted:
    grey = to_grey(pixels, span)
    known = np.broadcast_to(pixels.known, grey.shape)
    size = reading.resize or grey.shape[2:]
    return _Converted(*resized(grey, known, size), not pixels.known.all(), span)


def _check_alike(first: Stack, one: _Converted, second: Stack, other: _Converted) -> None:
    (channels, *size), (other_channels, *other_size) = one.grey.shape[1:], other.grey.shape[1:]
    if size != other_size:
        ours, theirs = ("x".join(map(str, sides)) for sides in (size, other_size))
        raise UsageError(
            f"Its images differ in size: {first} is {ours} and {second} is {theirs} "
            f"(rows x columns). Give them one, with --resize {ours} for instance."
        )
    if channels != other_channels and {channels, other_channels} != {1, 3}:
        raise UsageError(f"{first} has {channels} channels, {second} {other_channels}.")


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
    images = load_images(stacks, reading, progress).images
    labels = [found for stack in stacks if (found := stack.labels()) is not None]
    return Split(images, np.concatenate(labels) if len(labels) == len(stacks) else None)
