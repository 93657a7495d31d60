"""Everything that is at a path: each picture, each array and each other file."""

import os
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from ...errors import UsageError, blamed_on
from .headers import MOST_ARRAY_BYTES, Header, Opener, headers
from .names import Part, part_of

# Only these formats are read. Pillow opens many more, some through outside programs.
PICTURES = {
    "PNG": [".png"],
    "JPEG": [".jpg", ".jpeg", ".jfif"],
    "BMP": [".bmp"],
    "GIF": [".gif"],
    "TIFF": [".tif", ".tiff"],
    "WEBP": [".webp"],
    "PPM": [".pbm", ".pgm", ".ppm", ".pnm"],
}
PICTURE_SUFFIXES = {suffix for suffixes in PICTURES.values() for suffix in suffixes}
ARRAY_SUFFIX = re.compile(r"(?i)(\.np[yz]|\.mat|\.h5|\.hdf5)?(\.gz)?$")
ARRAY_FILE = re.compile(r"(?i).*(\.np[yz]|\.mat|\.h5|\.hdf5|[-._]idx\d?|ubyte)(\.gz)?")
TABLE_FILE = re.compile(
    r"(?i).*\.(xls[xm]|parquet|pq|z?sav|dta|sas7bdat|xpt|(csv|tsv|tab|arff|data|dat|txt)(\.gz)?)"
)
ADVICE = {
    ".pkl .pickle .pt .pth .joblib": "is a pickle, which can run code and is never loaded. "
    "Save the images with numpy.save",
    ".tar .tgz .gz .bz2 .xz .7z .rar .zip": "is an archive that is not read as it is. Unpack it",
    ".xls .ods .numbers .rds .rda .feather": "is a table in a format that is not read. "
    "Save it as CSV, .xlsx or Parquet",
    ".parquet .arff .data": "is a table among images",
}


@dataclass(frozen=True)
class Member:
    """One file in a folder or an archive, or one array in a file."""

    file: str  # the path below the root, or the name of a root that is one file
    where: str  # the same in full, which tells it from any other
    open: Opener
    header: Header | None = None  # of an array
    packed: int | None = None  # the bytes that it takes in an archive

    @property
    def name(self) -> str:
        """A file's path, or an array's: that of its file without suffixes, and then its key."""
        if self.header is None:
            return self.file
        stem = ARRAY_SUFFIX.sub("", self.file, count=1).replace(".", "-")
        return "-".join(filter(None, [stem, self.header.key]))

    @property
    def size(self) -> int:
        """The bytes in which a file is stored."""
        return Path(self.where).stat().st_size if self.packed is None else self.packed

    @property
    def shape(self) -> tuple[int, ...]:
        return self.header.shape if self.header else ()

    @property
    def part(self) -> Part | None:
        """The part of a dataset that it is named for. An array's key counts before its file."""
        return part_of(self.header.key if self.header else "") or part_of(self.name)

    @property
    def suffix(self) -> str:
        return os.path.splitext(self.file)[1].lower()  # noqa: PTH122

    @property
    def is_picture(self) -> bool:
        return self.header is None and self.suffix in PICTURE_SUFFIXES

    @property
    def is_table(self) -> bool:
        return self.header is None and bool(TABLE_FILE.fullmatch(self.file))

    def __str__(self) -> str:
        return self.name if self.header and self.header.key else self.file

    def matches(self, pattern: str) -> bool:
        """Return whether it has this name, is in this folder, or fits these wildcards."""
        patterns = pattern, f"{pattern.rstrip('/')}/*"
        names = self.name, self.file
        return pattern in names or any(fnmatchcase(n, one) for n in names for one in patterns)

    def unread(self) -> str:
        """Say why a file that is neither picture nor array is not read, and what to do."""
        usual = (
            f"is a {self.suffix or 'kind of'} file that is not read. Those that are: "
            f"{', '.join(PICTURES)}, .npy, .npz, IDX, MATLAB, HDF5, CSV, TSV, Parquet, ARFF, "
            ".xlsx, SPSS, Stata, SAS, and a folder or zip of them"
        )
        advice = (text for suffixes, text in ADVICE.items() if self.suffix in suffixes.split())
        return f"{self.file} {next(advice, usual)}."


def locate(text: str) -> tuple[Path, str | None] | None:
    """Return the file or folder of PATH or PATH:NAME and the name, or None if it does not exist."""
    for path, name in (text, None), text.rpartition(":")[::2]:
        if path and os.path.exists(place := Path(path).expanduser()):  # noqa: PTH110
            return place, name
    return None


def members(root: Path) -> list[Member]:
    """Return all that is at a path, ordered by the numbers in the names. Only headers are read."""
    where = str(root.resolve())
    if root.is_dir():
        files = [Member(n, f"{where}/{n}", partial(_open, root / n)) for n in _walk(root)]
    else:
        files = [whole := Member(root.name, where, partial(_open, root))]
        if whole.is_picture or whole.is_table:
            return files
        inside = _unpacked(whole)
        if any(one.suffix != ".npy" for one in inside):
            files = inside
        elif found := _arrays(whole, lone=True):
            return found
        else:
            raise UsageError(whole.unread())
    arrays = ((ARRAY_FILE.fullmatch(file.file) and _arrays(file)) or [file] for file in files)
    return sorted((member for group in arrays for member in group), key=_natural)


def _arrays(file: Member, lone: bool = False) -> list[Member]:
    """Return the arrays in a file. Those of a `lone` file are called by their keys alone."""
    found: list[tuple[Member, Header]] = []
    with blamed_on(file.file):
        for one in _unpacked(file) or [file]:
            key = "" if one is file else one.file.removesuffix(".npy")
            found += [(one, replace(h, key=key or h.key)) for h in headers(one.open) or []]
    return [
        Member("" if lone and h.key else file.file, f"{one.where}:{h.key}", one.open, h)
        for one, h in found
    ]


def _unpacked(file: Member) -> list[Member]:
    """Return the files in a zip archive, which stays open while any of them is in use."""
    with blamed_on(file.file):
        with file.open() as stream:
            others = any(file.suffix in one.split() for one in ADVICE) and file.suffix != ".zip"
            if others or stream.read(2) != b"PK":
                return []
        archive = zipfile.ZipFile(file.where if Path(file.where).is_file() else file.open())
    found = []
    for entry in archive.infolist():
        parts = [part for part in re.split(r"[/\\]", entry.filename) if part.strip(".")]
        if parts and not entry.is_dir() and not any(map(_is_hidden, parts)):
            if entry.file_size > MOST_ARRAY_BYTES + 2**16:
                raise UsageError(f"{entry.filename} unpacks to over {MOST_ARRAY_BYTES >> 30} GiB.")
            name = "/".join(parts)
            where, opener = f"{file.where}/{name}", partial(archive.open, entry)
            found.append(Member(name, where, opener, packed=entry.compress_size))
    return found


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _walk(folder: Path) -> Iterator[str]:
    """Yield the files below a folder. Links are followed, each once."""

    def refuse(error: OSError) -> None:
        raise error

    seen = set()
    for place, subfolders, files in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := Path(place).resolve()) in seen:
            subfolders.clear()
            continue
        seen.add(real)
        subfolders[:] = sorted(name for name in subfolders if not _is_hidden(name))
        below = PurePosixPath(Path(place).relative_to(folder).as_posix())
        yield from (str(below / name) for name in files if not _is_hidden(name))


def _is_hidden(name: str) -> bool:
    """Return whether a name is one that a system or an editor keeps for itself."""
    return name.startswith((".", "__MACOSX"))


def _natural(member: Member) -> tuple[list[int], str]:
    """Return a key of the numbers in a name, so 2 comes before 10 and the classes take turns."""
    stem = PurePosixPath(member.name).stem
    return [int(digits) for digits in re.findall(r"[0-9]+", stem)], member.name
