"""Masks that are kept apart from their images: whose each one is, and what it says."""

import functools
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...contract.examples import Mask
from ...errors import UsageError
from ...support.files.members import Member
from ...support.files.names import part_of, role_of, without_role, words
from .arrays import ArrayStack, load, owner_of
from .pictures import Picture
from .stacks import Stack

MOST_GREY = 0.25  # of a mask's picture, as lossy files and soft brushes leave at its edges
SAMPLED = 3


def attach(mask: Member, stacks: Sequence[Stack], marks_known: bool) -> None:
    """Have these stacks apply a mask whenever they are read."""
    marked = functools.cache(_marked) if len(stacks) > 1 else _marked

    def known(stack: Stack, shape: tuple[int, ...]) -> Mask:
        found = marked(mask)
        arranged = stack.arranged(found) if isinstance(stack, ArrayStack) else None
        if arranged is None and found.shape != shape[2:]:
            raise UsageError(
                f"The mask {mask} has the shape {found.shape}, and does not fit {stack}. Give it "
                f"their shape, with or without the channels, or that of one image: {shape[2:]}."
            )
        return (found if arranged is None else arranged) == marks_known

    for stack in stacks:
        stack.masks.append(functools.partial(known, stack))


def attach_all(found: list[Member], stacks: list[Stack], marks_known: bool) -> list[Member]:
    """Give the stacks the masks that an option names, and return those that are used."""
    found = [member for member in found if member.header or member.is_picture]
    if not found:
        raise UsageError(f"--{'known' if marks_known else 'holes'} names no picture and no array.")
    if len(found) == 1 and (len(stacks) == 1 or found[0].shape in ((), stacks[0].shape()[1:])):
        attach(found[0], stacks, marks_known)
    elif isinstance(stacks[0], Picture):
        return _attach_by_name(found, stacks, marks_known)
    else:
        for member in found:
            if not member.header or (owner := owner_of(member, stacks)) is None:
                raise UsageError(
                    f"It is unclear whose mask {member} is. Give one for all images, or an array "
                    "for each array of images, named for its part: mask_train and mask_test."
                )
            attach(member, [owner], marks_known)
    return found


def _attach_by_name(
    masks: list[Member], pictures: Sequence[Stack], marks_known: bool
) -> list[Member]:
    """Give each picture the mask that has its name, and return those that are used."""
    by_stem, used = defaultdict(list), set()
    for mask in masks:
        by_stem[_stem(mask)].append(mask)
    for picture in pictures:
        folders = set(words(picture.member.file))
        likeness = {
            mask: (part_of(mask.file) == picture.part, len(folders & set(words(mask.file))))
            for mask in by_stem[_stem(picture.member)]
        }
        best = [mask for mask, shared in likeness.items() if shared == max(likeness.values())]
        if len(best) != 1:
            found = f"several masks: {' and '.join(map(str, best[:2]))}" if best else "no mask"
            raise UsageError(f"{picture} has {found}. Give each picture one of its own name.")
        attach(best[0], [picture], marks_known)
        used.add(best[0])
    return [mask for mask in masks if mask in used]


def refuse_unclaimed(pictures: Sequence[Stack], root: str) -> None:
    """Refuse pictures that would be scored as images, but look like the masks of the others.

    Such pictures have the others' names, in another folder or with a word added. They are called
    masks, or they are black and white where the others are not.
    """
    groups: dict[str, dict[tuple[str, ...], Stack]] = defaultdict(dict)
    for picture in pictures:
        path = PurePosixPath(picture.member.file)
        marks = [word for word in words(path.stem) if role_of(word) not in (None, "images")]
        pattern = f"*{marks[0]}*" if marks else str(path.parent)
        groups[pattern][_stem(picture.member)] = picture
    for pattern, group in groups.items():
        samples = list(group)[:SAMPLED]
        others = (other for other in groups.values() if other is not group)
        partner = next((other for other in others if group.keys() <= other.keys()), None)
        if partner is None:
            continue
        called = any(
            role_of(n) in ("mask", "observed") and not without_role(n) for n in pattern.split("/")
        )
        if called or (
            all(_is_black_and_white(group[stem]) for stem in samples)
            and not any(_is_black_and_white(partner[stem]) for stem in samples)
        ):
            raise UsageError(
                f"{group[samples[0]]} looks like the mask of {partner[samples[0]]}. If white marks "
                f"the holes, give --holes '{pattern}', and if it marks what is known, "
                f"--known '{pattern}'. If these are all images, give the dataset as '{root}:*'."
            )


def _stem(member: Member) -> tuple[str, ...]:
    """Return the words of a file's name that a picture and its mask share."""
    return without_role(PurePosixPath(member.file).stem)


def _is_black_and_white(picture: Stack) -> bool:
    return len(np.unique(picture.stored().values)) == 2


def _marked(mask: Member) -> NDArray[Any]:
    """Return where a mask is true or white."""
    if mask.header:
        values = load(mask)
        if values.dtype != bool and not ((values == 0) | (values == values.max())).all():
            raise UsageError(f"The mask {mask} must hold only True or 1, and 0.")
        return values > 0
    pixels = Picture(mask, mask.name).stored()
    shades = pixels.values[0].max(0) / (65535 if pixels.values.max() > 255 else 255)
    if pixels.values.max() <= 1:  # a map of labels has 1 for white
        shades = pixels.values[0].max(0)
    grey = abs(shades - 0.5) < 0.4
    if not pixels.known.all() or grey.mean() > MOST_GREY or 0 < shades.max() < 0.5:
        raise UsageError(f"The mask {mask} must be black and white, and opaque.")
    return np.asarray(shades >= 0.5)
