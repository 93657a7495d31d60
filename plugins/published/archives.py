"""The wanted files of an archive or a folder, however they were packed."""

import gzip
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path, PurePosixPath

DAMAGE = EOFError, gzip.BadGzipFile, tarfile.TarError, zipfile.BadZipFile, zlib.error


def decompressed(content: bytes) -> bytes:
    """Undo gzip if need be: browsers often have done so already, and kept the name."""
    return gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content


def in_archive(content: bytes, pattern: str) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of each file that matches, in a tar, a zip, or a zip in a zip."""
    if content.startswith(b"PK"):
        with zipfile.ZipFile(BytesIO(content)) as archive:
            for path in map(PurePosixPath, archive.namelist()):
                if path.match(pattern):
                    yield path.name, archive.read(str(path))
                elif path.match("[!.]*.zip"):  # macOS adds a hidden file for each real one
                    yield from in_archive(archive.read(str(path)), pattern)
    else:
        with tarfile.open(fileobj=BytesIO(content)) as tar:
            for member in tar:
                if (path := PurePosixPath(member.name)).match(pattern) and (
                    file := tar.extractfile(member)
                ):
                    yield path.name, file.read()


def in_folder(folder: Path, pattern: str) -> Iterator[tuple[str, bytes]]:
    """Yield the same for the files below a folder, where an archive was unpacked."""
    for path in sorted(folder.rglob("*")):
        if path.match(pattern):
            yield path.name, path.read_bytes()
        elif path.match("[!.]*.zip"):
            yield from in_archive(path.read_bytes(), pattern)
