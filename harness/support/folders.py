"""Where data and caches live, and how a file is written without risk to the one before it."""

import contextlib
import os
import re
import uuid
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from ..errors import UsageError
from .progress import say


def data_dir() -> Path:
    """The folder for downloaded datasets: `HARNESS_DATA_DIR`, or the system's usual one."""
    return Path(os.environ.get("HARNESS_DATA_DIR") or platformdirs.user_data_dir("unseen-harness"))


def cache_dir() -> Path:
    """The folder for what can be made again: `HARNESS_CACHE_DIR`, or the system's usual one."""
    return Path(
        os.environ.get("HARNESS_CACHE_DIR") or platformdirs.user_cache_dir("unseen-harness")
    )


def slug(*words: str | None) -> str:
    """Reduce any text to part of a file name: one path component, and never a hidden one."""
    return re.sub(r"[^a-z0-9]+", "-", " ".join(filter(None, words)).lower())[:60].strip("-")


def check_apart(data: Path, out: Path) -> None:
    """Refuse an output folder that lies inside the data."""
    if out.resolve().is_relative_to(data.resolve()):
        raise UsageError(
            f"--out {out} is inside {data}, where its pictures would be taken for data. "
            "Give a folder outside."
        )


@contextlib.contextmanager
def writing_to(out: Path) -> Iterator[None]:
    """Report an `OSError` in this block as a `UsageError` that names the output folder."""
    try:
        yield
    except OSError as error:
        cause = error.strerror or error
        raise UsageError(f"Cannot write to {out}: {cause}. Mend that or change --out.") from None


def write_atomically(path: Path, content: bytes) -> None:
    """Write a file so that readers see the old one or the new, whenever the writer is killed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextlib.contextmanager
def locked(path: Path, waiting: str) -> Iterator[None]:
    """Admit one process at a time. The system releases the lock of one that is killed."""
    from filelock import FileLock, Timeout

    lock = FileLock(path)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        say(waiting)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
