"""Accounts for everything at a path: as images of some part, as their masks or labels, or as idle.

What is not understood and could change a result is refused, with the option that settles it.
"""

import math
import mimetypes
from dataclasses import dataclass, field

from ...errors import UsageError
from ...support.files.members import Member
from ...support.files.names import is_split, part_of, role_of
from ...support.files.places import Place
from . import masks, parts
from .arrays import ArrayStack, owner_of
from .reading import PATHS, Reading
from .stacks import Stack

# The suffixes of files that hold no images. Text files need not be listed.
NOTES = {"", ".bib", ".db", ".ini", ".ipynb", ".json", ".log", ".md", ".pdf", ".toml", ".xml"}
NOTES |= {".cff", ".docx", ".rst", ".sh", ".xls", ".xlsx", ".xmp", ".yaml", ".yml"}


@dataclass
class Contents:
    """What a dataset's path and the paths of its options hold."""

    stacks: list[Stack] = field(default_factory=list)
    uses: dict[str, list[Member]] = field(default_factory=dict)  # "known", "holes" and "labels"
    passed_over: list[Member] = field(default_factory=list)


def find(home: Place, reading: Reading) -> Contents:
    """Find the stacks, each with its part, masks and labels. Only a few pictures are loaded."""
    contents, marks = Contents(), reading.missing_value
    for word in (mark for mark in marks if isinstance(mark, str) and mark.lower() != "nan"):
        raise UsageError(f"--missing-value {word} is no number.")
    texts = {name: text for name in PATHS if (text := getattr(reading, name))}
    places = {name: Place.of(text, f"--{name}", home) for name, text in texts.items()}
    claimed = {name: {member.where for member in place.chosen} for name, place in places.items()}
    tested, masked = claimed.pop("test", set()), set().union(*claimed.values())

    own = _stacks(home, masked | tested, reading)
    test = _stacks(places["test"], masked, reading, own[0].member) if tested else []
    parts.settle(own, home, bool(test))
    for stack in test:
        stack.part = "test"
        stack.name = stack.name if places["test"].root == home.root else f"test/{stack.name}"
    contents.stacks = [stack for stack in own if stack.part == "train" or not test] + test
    taken = masked | {stack.member.where for stack in own + test}
    if test and places["test"].root != home.root:
        _account_for_arrays(places["test"], test, taken, contents)
        _account_for_arrays(home, own, taken | tested, contents)
    else:
        _account_for_arrays(home, own + test, taken, contents)
    for name in claimed:
        used = masks.attach_all(places[name].chosen, contents.stacks, name == "known")
        contents.uses.setdefault(name, []).extend(used)
    for stack in contents.stacks:
        stack.missing = tuple(map(float, marks))

    used = [stack.member for stack in contents.stacks] + sum(contents.uses.values(), [])  # noqa: RUF017
    every = {member.where: member for place in (home, *places.values()) for member in place.every}
    accounted = {member.where for member in used}
    contents.passed_over = [member for where, member in every.items() if where not in accounted]
    _refuse_a_list_of_parts(home, contents)
    return contents


def _stacks(place: Place, claimed: set[str], reading: Reading, *beside: Member) -> list[Stack]:
    """Return the images of a place, in the parts that their own names give them."""
    chosen = [member for member in place.chosen if member.where not in claimed]
    pictures = [member for member in chosen if member.is_picture]
    arrays = _distinct_arrays(chosen)
    images = [member for member in arrays if _may_be_images(member, reading, len(arrays) == 1)]
    others = [member for member in chosen if not (member.header or member.is_picture)]
    for other in others:
        if other.suffix not in NOTES and "text/" not in str(mimetypes.guess_type(other.file)[0]):
            raise UsageError(f"{other.unread()} {place.advice(pictures + images)}")
    if pictures and not images:
        stacks = parts.pictures_in_parts(pictures)
        if not place.by_name:
            masks.refuse_unclaimed(stacks, place.root.name)
        return stacks
    if pictures and not is_split({member.part for member in images}):
        raise UsageError(
            f"It holds both pictures, such as {pictures[0]}, and an array of images, {images[0]}. "
            + place.advice(images)
        )
    if not arrays:
        raise UsageError(f"It holds no images. {others[0].unread() if others else ''}")
    # Without any that may be images, the largest array gives the most telling message.
    images = images or [max(arrays, key=lambda member: math.prod(member.shape))]
    shapes = {member.shape for member in (*images, *beside)}
    counted = len({shape[1:] for shape in shapes}) < len(shapes)
    return [ArrayStack.of(member, reading, counted) for member in images]


def _distinct_arrays(found: list[Member]) -> list[Member]:
    """Return the arrays among the members. A file beside its compressed copy counts once."""
    return list({member.name: member for member in found if member.header}.values())


def _may_be_images(member: Member, reading: Reading, alone: bool) -> bool:
    """Return whether an array has the shape of images and, unless alone, a name that suits them."""
    shape = member.shape
    flat = len(shape) == 2 and (math.prod(reading.shape or [0]) in shape or reading.layout == "HW")
    return (len(shape) >= 3 or flat) and (alone or role_of(member.name) in ("images", None))


def _account_for_arrays(
    place: Place, stacks: list[Stack], taken: set[str], contents: Contents
) -> None:
    """Give arrays of images their `observed` and their labels, and refuse what else may matter."""
    names = {member.name for member in place.every if member.where in taken}
    for member in _distinct_arrays([one for one in place.every if one.name not in names]):
        assert member.header
        role, owner = role_of(member.name), owner_of(member, stacks)
        sides = [side for side in member.shape if side != 1]
        if role == "observed" and owner is not None:
            masks.attach(member, [owner], marks_known=True)
            contents.uses.setdefault("known", []).append(member)
        elif role == "labels" and owner is not None and 0 < len(sides) < 3:
            if sides[0] == len(owner) and not (owner.classes or member.header.dtype.hasobject):
                owner.classes = member
                contents.uses.setdefault("labels", []).append(member)
        elif not place.by_name and _may_matter(member, stacks[0].shape()):
            raise UsageError(
                f"{member}, of shape {member.shape}, is not understood. If it marks the known "
                f"pixels or the missing ones, give --known {member.name} or --holes {member.name}. "
                f"If it is the test part, give --test {member.name}. "
                + place.advice([stacks[0].member])
            )


def _may_matter(member: Member, image: tuple[int, ...]) -> bool:
    """Return whether an array could be more images of this shape, a mask or a split."""
    assert member.header
    shape, role = member.shape, role_of(member.name)
    flat = len(shape) == 2 and (shape == image[1:] or math.prod(image) in shape)
    splits = member.part and role != "labels" and member.header.dtype.kind not in "SU"
    return bool(len(shape) >= 3 or flat or splits or role in ("mask", "observed"))


def _refuse_a_list_of_parts(home: Place, contents: Contents) -> None:
    if home.by_name or contents.stacks[0].part:
        return
    for member in contents.passed_over:
        if not member.header and part_of(member.name):
            raise UsageError(
                f"{member} may say how to split the images, and is not read. Put the test images "
                f"in a folder and name it with --test. {home.advice([contents.stacks[0].member])}"
            )
