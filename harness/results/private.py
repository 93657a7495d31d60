"""Pictures of a user's own data, kept apart from the records so that those can be published."""

import contextlib
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ..contract.figures import Gallery
from ..support.folders import write_atomically
from ..support.hashing import digest
from .records import Record

FOLDER = "private"


def without_pictures(record: Record) -> Record:
    """A private record keeps only the captions of its galleries."""
    blank = {name: replace(one, shared={}, own=b"") for name, one in _galleries(record).items()}
    return replace(record, figures=record.figures | blank)


def keep(record: Record, out: Path) -> None:
    """Store a private record's galleries, if it still has them."""
    if any(gallery.own for gallery in _galleries(record).values()):
        write_atomically(folder(out) / _name(record), msgspec.msgpack.encode(_galleries(record)))


def with_pictures(record: Record, out: Path) -> Record:
    """The record with its galleries, where this folder has them. Nothing needs them to be there."""
    if _galleries(record):
        with contextlib.suppress(OSError, msgspec.DecodeError):
            content = (out / FOLDER / _name(record)).read_bytes()
            found = msgspec.msgpack.decode(content, type=dict[str, Gallery])
            return replace(record, figures=record.figures | found)
    return record


def folder(out: Path) -> Path:
    """The folder for private files, which tells git to ignore all that is in it."""
    if not (ignore := out / FOLDER / ".gitignore").exists():
        write_atomically(ignore, b"*\n")
    return out / FOLDER


def _galleries(record: Record) -> dict[str, Gallery]:
    figures = record.figures.items() if record.private else ()
    return {name: figure for name, figure in figures if isinstance(figure, Gallery)}


def _name(record: Record) -> str:
    values = {name: score.value for name, score in record.metrics.items()}
    return f"{digest(record.run, values)}.pictures"
