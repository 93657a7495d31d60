"""Keeps pictures of a user's own data, and error messages that may quote it, out of records.

They go into a folder that git ignores, so that records and pages can be published.
"""

import builtins
import contextlib
import re
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ..contract.figures import Gallery
from ..support.folders import write_atomically
from ..support.hashing import digest
from .records import Record, path_of

FOLDER = "private"
WITHHELD = "The message may quote your data, so it is only in"

# The harness's own fixed messages. No text of a plugin or a library goes into them.
_HARMLESS = re.compile(
    r"Timed out after [\d.e+-]+ s\.|It killed its dask workers\.|The process exited with code \w+\."
    r"|The process died of signal \d+ \([\w :/-]+\)(, as happens when memory runs out)?\."
    r"|The task has a metric of that name\."
)
_ORIGIN = re.compile(r" \([\w.-]+\.py, line \d+\)$")


def publishable(record: Record) -> Record:
    """Return the record as its file holds it: with nothing that could show private data."""
    if not record.private:
        return record
    file = _messages_path(record, Path(FOLDER)).as_posix()
    return replace(
        without_pictures(record),
        error=record.error and _without_message(record.error, file),
        lost={name: _without_message(error, file) for name, error in record.lost.items()},
    )


def without_pictures(record: Record) -> Record:
    """Return the record with only the captions of its galleries, if it is private."""
    blank = {name: replace(one, shared={}, own=b"") for name, one in _galleries(record).items()}
    return replace(record, figures=record.figures | blank)


def keep(record: Record, out: Path) -> None:
    """Store what `publishable` takes out of a record, if the record still has it."""
    public = publishable(record)
    if (public.error, public.lost) != (record.error, record.lost):
        lines = [record.error, *(f"{name}: {error}" for name, error in record.lost.items())]
        text = "".join(f"{line}\n" for line in lines if line)
        write_atomically(_messages_path(record, folder(out)), text.encode())
    if any(gallery.own for gallery in _galleries(record).values()):
        write_atomically(folder(out) / _name(record), msgspec.msgpack.encode(_galleries(record)))


def with_pictures(record: Record, out: Path) -> Record:
    """Return the record with its private galleries, or as it is if this folder lacks them."""
    if _galleries(record):
        with contextlib.suppress(OSError, msgspec.DecodeError):
            content = (out / FOLDER / _name(record)).read_bytes()
            found = msgspec.msgpack.decode(content, type=dict[str, Gallery])
            return replace(record, figures=record.figures | found)
    return record


def folder(out: Path) -> Path:
    """Return the folder for private files, after making sure that git ignores all of it."""
    if not (ignore := out / FOLDER / ".gitignore").exists():
        write_atomically(ignore, b"*\n")
    return out / FOLDER


def _without_message(error: str, file: str) -> str:
    """Reduce an error to a built-in exception's name and the line of code, where it has them."""
    if _HARMLESS.fullmatch(error) or error.endswith(f"{WITHHELD} {file}"):
        return error
    name = error.partition(":")[0].partition(" ")[0]
    named = getattr(builtins, name, None)
    is_exception = isinstance(named, type) and issubclass(named, BaseException)
    origin = found[0] if (found := _ORIGIN.search(error)) else ""
    return f"{name if is_exception else 'An error'}{origin}. {WITHHELD} {file}"


def _messages_path(record: Record, home: Path) -> Path:
    return home / path_of(record, home, record.status).with_suffix(".txt").name


def _galleries(record: Record) -> dict[str, Gallery]:
    figures = record.figures.items() if record.private else ()
    return {name: figure for name, figure in figures if isinstance(figure, Gallery)}


def _name(record: Record) -> str:
    values = {name: score.value for name, score in record.metrics.items()}
    return f"{digest(record.run, values)}.pictures"
