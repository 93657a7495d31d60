"""Converts stacks to `Images`, and to a training and a test split."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from ...contract.examples import Mask
from ...contract.splits import Split
from ...errors import UsageError
from ...support.progress import Progress
from .finding import Contents
from .images import Images, tiles_of
from .reading import MOST_VALUES, Reading, check_size
from .resizing import resized
from .shades import Scale, adopt_own_span, check_scales, quantised, to_grey
from .stacks import Pixels, Span, Stack


@dataclass(frozen=True)
class Converted:
    """A stack in 8-bit grey, at the size asked for. Unknown values are 0."""

    grey: NDArray[np.uint8]
    known: Mask
    holed: bool  # whether any value was unknown before it was resized
    span: Span  # the stack's own black and white


def load_splits(contents: Contents, reading: Reading, progress: Progress) -> tuple[Split, ...]:
    """Return the training and the test part that the files name, or else all the images as one.

    A validation part is scored only if there is no test part, and otherwise is passed over.
    """
    parts = {stack.part for stack in contents.stacks}
    if parts == {None}:
        whole = _labelled(contents.stacks, converted(contents.stacks, reading, progress), reading)
        if whole.groups is not None and len(set(whole.groups)) < 2:
            raise UsageError("One picture's tiles stay on one side of the split, so it takes two.")
        # The order comes from the images' content, so formats and names cannot change the split.
        order = np.argsort(whole.images.identities(), kind="stable")
        return (whole[np.random.default_rng(0).permutation(order)],)
    if "test" in parts:
        contents.passed_over[:0] = [s.member for s in contents.stacks if s.part == "validation"]
        contents.stacks = [stack for stack in contents.stacks if stack.part != "validation"]
    stacks = sorted(contents.stacks, key=lambda stack: stack.part != "train")
    count, every = (
        sum(stack.part == "train" for stack in stacks),
        converted(stacks, reading, progress),
    )
    levels = levels_of(every, reading)
    train, test = (_labelled(stacks[r], every[r], reading, levels) for r in np.s_[:count, count:])
    return train, test


def converted(
    stacks: Sequence[Stack], reading: Reading, progress: Progress, any_span: bool = False
) -> list[Converted]:
    """Convert each stack to one scale and the same channels. Only tiled ones may differ in size.

    With `any_span`, values that suit no usual span get their own, and are not refused.
    """
    # With tiles the sizes differ, so there the limit is on the sum of what has been read.
    count, total = sum(map(len, stacks)), 0
    check_size(len(stacks[0]) if reading.tile else count, stacks[0].shape(), reading)
    scales: dict[tuple[str | None, str], Scale] = {}
    parts, own_scales = [], []
    for stack in progress(stacks, "reading"):
        pixels = stack.read()
        check_size(len(stack) if reading.tile else count, pixels.values.shape[1:], reading)
        if (kind := (stack.part, pixels.values.dtype.name)) not in scales:
            scales[kind] = Scale(stack, pixels.values.dtype, reading.value_range)
        own_scales.append(scales[kind])
        scales[kind].note(pixels)
        parts.append(_convert(pixels, scales[kind].span, reading))
        _check_alike(stacks[0], parts[0], stack, parts[-1], bool(reading.tile))
        if (total := total + parts[-1].grey.size) > MOST_VALUES:
            raise UsageError(f"Its pictures have over {MOST_VALUES:,} values, which is the limit.")
    if any_span:
        adopt_own_span(list(scales.values()))
    check_scales(list(scales.values()))
    # A span is settled only once all files are seen. They need not fit in memory together, so
    # those that were converted on another span are read again.
    for index, scale in enumerate(own_scales):
        if parts[index].span != scale.span:
            parts[index] = _convert(stacks[index].read(), scale.span, reading)
    if not any(part.known.any() for part in parts):
        message = "It has no known pixel: all are NaN, transparent or masked."
        if reading.resize:
            message += " After --resize, a pixel is known only if half of it was."
        raise UsageError(message)
    return _in_the_same_channels(parts)


def adjusted(splits: Sequence[Split], reading: Reading) -> list[Split]:
    """Return a plugin's dataset at another size, in tiles, or with fewer levels."""
    (_, *size), own = splits[0].images.form
    if reading.resize in (None, tuple(size)):
        if (reading.levels or own) > own:
            raise UsageError(f"It has {own} levels, so --levels cannot be {reading.levels}.")
        if (reading.levels or own) == own and not reading.tile:
            return list(splits)
        reading = replace(reading, levels=reading.levels or own)
    check_size(sum(map(len, splits)), splits[0].images.form[0], reading)
    pixels = (Pixels(split.images.values, split.images.observed) for split in splits)
    parts = [_convert(one, (0, own - 1), reading) for one in pixels]
    levels = levels_of(parts, reading)
    return [
        _split([part], split.labels, split.groups, levels, reading.tile)
        for part, split in zip(parts, splits, strict=True)
    ]


def levels_of(parts: Sequence[Converted], reading: Reading) -> int:
    """Return the levels that were asked for, or else 2 for pure black and white, or else 256."""
    binary = all((part.grey + np.uint8(1)).max() <= 1 for part in parts)  # 255 wraps round to 0
    return reading.levels or (2 if binary else 256)


def joined(parts: Sequence[Converted], levels: int) -> Images:
    """Join stacks of one size into one batch with so many levels."""
    grey = np.concatenate([part.grey for part in parts])
    return Images(quantised(grey, levels), np.concatenate([part.known for part in parts]), levels)


def _convert(pixels: Pixels, span: Span, reading: Reading) -> Converted:
    grey = to_grey(pixels, span)
    known = np.broadcast_to(pixels.known, grey.shape)
    size = reading.resize or grey.shape[2:]
    return Converted(*resized(grey, known, size), not pixels.known.all(), span)


def _check_alike(
    first: Stack, one: Converted, second: Stack, other: Converted, tiled: bool
) -> None:
    (channels, *size), (other_channels, *other_size) = one.grey.shape[1:], other.grey.shape[1:]
    if size != other_size and not tiled:
        ours, theirs = ("x".join(map(str, sides)) for sides in (size, other_size))
        raise UsageError(
            f"Its images differ in size: {first} is {ours} and {second} is {theirs} "
            f"(rows x columns). Give them one, with --resize {ours} for instance, or give --tile."
        )
    if channels != other_channels and {channels, other_channels} != {1, 3}:
        raise UsageError(f"{first} has {channels} channels, {second} {other_channels}.")


def _in_the_same_channels(parts: list[Converted]) -> list[Converted]:
    """Give all stacks the same channels: one if every picture is grey, and else the most."""
    channels = max(part.grey.shape[1] for part in parts)
    arrays = (array for part in parts for array in (part.grey, part.known))
    if channels == 3 and all((array[:, 1:] == array[:, :1]).all() for array in arrays):
        channels = 1

    def fitted(array: NDArray[Any]) -> NDArray[Any]:
        return array[:, :channels] if array.shape[1] >= channels else array.repeat(channels, 1)

    return [Converted(fitted(p.grey), fitted(p.known), p.holed, p.span) for p in parts]


def _labelled(
    stacks: Sequence[Stack], parts: Sequence[Converted], reading: Reading, levels: int = 0
) -> Split:
    found = [labels for stack in stacks if (labels := stack.labels()) is not None]
    labels = np.concatenate(found) if len(found) == len(stacks) else None
    return _split(parts, labels, None, levels or levels_of(parts, reading), reading.tile)


def _split(
    parts: Sequence[Converted], labels: Any, groups: Any, levels: int, tile: int | None
) -> Split:
    """Join stacks into a split. With `tile`, cut and mix them, and group equal pictures' tiles."""
    if not tile:
        return Split(joined(parts, levels), labels, groups)
    if (side := min(min(part.grey.shape[2:]) for part in parts)) < tile:
        raise UsageError(f"--tile {tile} is larger than a picture's side of {side}.")
    cut = [
        Converted(tiles_of(p.grey, tile), tiles_of(p.known, tile), p.holed, p.span) for p in parts
    ]
    counts = [len(c.grey) // len(p.grey) for p, c in zip(parts, cut, strict=True) for _ in p.grey]
    if groups is None:
        groups = np.concatenate([joined([part], levels).identities() for part in parts])
    labels = labels if labels is None else labels.repeat(counts, 0)
    whole = Split(joined(cut, levels), labels, groups.repeat(counts))
    return whole[np.random.default_rng(0).permutation(len(whole))]
