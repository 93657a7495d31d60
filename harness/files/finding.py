"""From a path to its stacks, without loading any."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath

from ..errors import UsageError
from ..support.progress import say
from .arrays import array_stacks, holds_images
from .headers import Header, headers
from .pictures import SUFFIXES, Picture
from .stacks import PARTS, Part, Stack, part_of

ARRAY_FILE = re.compile(r".*(\.np[yz]|[-._]idx\d?|ubyte)(\.gz)?", re.IGNORECASE)
NAMED_STRAYS = 3


def find(path: Path, layout: str | None = None) -> Sequence[Stack]:
    if path.is_dir():
        return _in_folder(path, layout)
    if path.suffix.lower() in SUFFIXES:
        return [Picture(path, path.name)]
    return array_stacks({one.key or _stem(path): one for one in headers(path)}, layout)


def is_split(parts: set[Part | None]) -> bool:
    return "train" in parts and not parts.isdisjoint(["test", "validation"])


def _in_folder(folder: Path, layout: str | None) -> Sequence[Stack]:
    names = sorted(_files(folder), key=_natural)
    pictures = _pictures(folder, [name for name in names if name.suffix.lower() in SUFFIXES])
    files = [name for name in names if len(name.parts) == 1 and ARRAY_FILE.fullmatch(name.name)]
    arrays: dict[str, Header] = {}
    for header in (header for name in files for header in headers(folder / name)):
        # A file beside its own compressed copy counts once.
        arrays.setdefault(f"{_stem(header.path)}-{header.key}".removesuffix("-"), header)
    imaged = [name for name, header in arrays.items() if holds_images(name, header)]
    stacks: Sequence[Stack]
    if pictures and not imaged:
        stacks, used = pictures, {picture.name for picture in pictures}
    elif arrays and (not pictures or is_split(set(map(part_of, imaged)))):
        stacks, used = array_stacks(arrays, layout), set(map(str, files))
    elif arrays:
        raise UsageError(
            f"It holds both pictures, such as {pictures[0].name}, and an array of images, "
            f"{arrays[imaged[0]]}. Name that file, or move it away."
        )
    else:
        raise UsageError(f"It holds no .npy, .npz, IDX or picture file{_examples(names)}.")
    if strays := [name for name in names if str(name) not in used]:
        say(f"Files in {folder} that are left out: {len(strays):,}{_examples(strays)}.")
    return stacks


def _files(folder: Path) -> Iterator[PurePosixPath]:
    """Links are followed, each once. What systems and editors keep for themselves is passed by."""

    def refuse(error: OSError) -> None:
        raise error

    seen = set()
    for place, subfolders, files in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := Path(place).resolve()) in seen:
            subfolders.clear()
            continue
        seen.add(real)
        subfolders[:] = sorted(n for n in subfolders if not n.startswith((".", "__MACOSX")))
        below = PurePosixPath(Path(place).relative_to(folder).as_posix())
        yield from (below / name for name in files if not name.startswith("."))


def _natural(name: PurePosixPath) -> tuple[list[int], str]:
    """By the numbers in a name, so 2 comes before 10 and the classes take turns."""
    return [int(digits) for digits in re.findall(r"[0-9]+", name.stem)], str(name)


def _pictures(folder: Path, names: list[PurePosixPath]) -> list[Picture]:
    """A class may be called train, so a subfolder is a part only beside another part."""
    parts = [PARTS.get(name.parts[0].lower()) for name in names]
    split = is_split(set(parts))
    return [
        Picture(folder / name, str(name), part if split else None, "/".join(name.parts[split:-1]))
        for name, part in zip(names, parts, strict=True)
        if part or not split
    ]


def _stem(path: Path) -> str:
    return re.sub(r"(?i)(\.np[yz])?(\.gz)?$", "", path.name, count=1).replace(".", "-")


def _examples(names: Sequence[PurePosixPath]) -> str:
    shown = [*map(str, names[:NAMED_STRAYS]), *["..."] * (len(names) > NAMED_STRAYS)]
    return f" ({', '.join(shown)})" if names else ""
