"""Which stacks are for training and which for testing, where their names say so."""

from collections.abc import Sequence
from itertools import takewhile
from pathlib import PurePosixPath

from ...errors import UsageError
from ...support.files.members import Member
from ...support.files.names import is_split, part_of, role_of, some
from ...support.files.places import Place
from .arrays import ArrayStack
from .pictures import Picture
from .stacks import Stack


def pictures_in_parts(found: Sequence[Member]) -> list[Stack]:
    """Return a stack for each picture, with the part and the class that its path gives it.

    Folders name the parts, or else files do if both sides are named. Other folders are classes.
    """
    paths = [PurePosixPath(member.file).parts for member in found]
    shared = _shared([path[:-1] for path in paths])
    by_folder = [next(filter(part_of, path[shared:-1]), "") for path in paths]
    by_file = is_split({part_of(path[-1]) for path in paths})
    split = is_split(set(map(part_of, by_folder)))
    stacks: list[Stack] = []
    for member, path, naming in zip(found, paths, by_folder, strict=True):
        folders = list(path[shared:-1])
        if split and not folders:
            continue  # a logo or a preview beside the parts' folders
        if split and naming:
            folders.remove(naming)
        part = part_of(path[-1] if by_file and not split else naming)
        stacks.append(Picture(member, member.name, part, label="/".join(folders)))
    return stacks


def settle(stacks: list[Stack], home: Place, has_test: bool) -> None:
    """Leave every stack in a part, or all in none, for the harness to split.

    With `has_test`, the test part is elsewhere, and stacks in no part are for training.
    """
    if isinstance(stacks[0], ArrayStack):
        _settle_arrays(stacks, home)
    parts = {stack.part for stack in stacks}
    if None not in parts and is_split(parts):
        return
    if len(parts) > 1 and (is_split(parts) or not home.by_name):
        raise _unclear(stacks, home)
    for stack in stacks:
        stack.part = "train" if has_test else None


def _settle_arrays(stacks: list[Stack], home: Place) -> None:
    """Refuse two arrays for one part, and take an unnamed one beside a test part for training."""
    for part in dict.fromkeys(stack.part for stack in stacks):
        if len(rivals := [stack.member for stack in stacks if stack.part == part]) > 1:
            raise UsageError(
                f"It is unclear which of {some(list(map(str, rivals)))} are the images. If one "
                f"is a mask or the test part, name it with --holes, --known or --test. "
                + home.advice(rivals)
            )
    named = [stack for stack in stacks if stack.part]
    # Beside x_val and x_test, x is for training. A bare `valid` is no part: it may be a mask.
    if named and all(s.part != "train" and role_of(s.member.name) == "images" for s in named):
        for stack in stacks:
            stack.part = stack.part or "train"


def _unclear(stacks: list[Stack], home: Place) -> UsageError:
    """Return the error for stacks of which only some are in a part."""
    nameless = [stack for stack in stacks if not stack.part]
    trained = any(stack.part == "train" for stack in stacks)
    odd = nameless[0] if nameless and trained else next(stack for stack in stacks if stack.part)
    other = next(stack for stack in stacks if stack.part != odd.part)
    name, advice = odd.member.name, home.advice([other.member])
    if isinstance(odd, Picture):
        paths = [PurePosixPath(stack.member.file).parts for stack in (odd, other)]
        name = "/".join(paths[0][: _shared(paths) + 1])
        advice = "To pass it over, give the training folder as the dataset."
        if not is_split({stack.part for stack in stacks}):
            advice = f"If these folders are classes, give the dataset as '{home.root.name}:*'."
    return UsageError(
        f"It is unclear what {name} is, beside {other}. If it is the test part, give "
        f"--test '{name}'. If it holds masks, name it with --holes or --known. {advice}"
    )


def _shared(paths: Sequence[tuple[str, ...]]) -> int:
    """Count the leading folders that all these paths have in common."""
    return len(list(takewhile(lambda names: len(set(names)) == 1, zip(*paths, strict=False))))
