"""Notes what the code in this process imports, opens and lists, through Python's audit events."""

import contextlib
import functools
import os
import sys
import time
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from stat import S_ISDIR
from types import FrameType
from typing import Any

# A file's time of change and size, or a checksum and count of a folder's names. None if absent.
Stamp = tuple[int, int] | None

CORE = Path(__file__).parents[1]
MADE_MEANWHILE = (0, -1)  # the stamp of a file that another process wrote during the watch
LISTING_EVENTS = "os.listdir", "os.scandir", "pathlib.Path.glob", "pathlib.Path.rglob"
EVENTS = {"exec", "open", "subprocess.Popen", *LISTING_EVENTS}

imported: dict[str, Stamp] = {}  # each module's file, as it was when it ran
opened: defaultdict[str, dict[str, Stamp]] = defaultdict(dict)  # by the file of the code that read
written: set[str] = set()

_began: list[int] = []


def stamp(path: Path | str) -> Stamp:
    """Return a cheap value that changes when a file does, or when a folder's names do."""
    try:
        status = Path(path).stat()
        if S_ISDIR(status.st_mode):
            names = names_in(path)
            return zlib.crc32(os.fsencode("/".join(names))), len(names)
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size


def names_in(folder: Path | str) -> list[str]:
    """Return the sorted names in a folder, without hidden ones and Python's own cache."""
    names = os.listdir(folder)  # noqa: PTH208 (the hook must see that this module is the caller)
    return sorted(name for name in names if not name.startswith((".", "__pycache__")))


@contextlib.contextmanager
def watch() -> Iterator[None]:
    """Take notes inside this block. Python cannot remove the hook, so outside it does nothing."""
    _install()
    _began.append(time.time_ns())
    try:
        yield
    finally:
        _began.pop()


@functools.cache
def _install() -> None:
    sys.addaudithook(_hear)


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in EVENTS or not _began:
        return
    frame, subject = sys._getframe().f_back, arguments[0]
    if event == "subprocess.Popen":  # a script that is handed to another program
        for word in filter(os.path.isfile, arguments[1]):
            _note_reading(word, frame)
    elif event in LISTING_EVENTS:
        if not isinstance(subject, int) and _is_listed_for_data(frame):
            _note_reading(subject or ".", frame)
    elif event == "open" and not isinstance(subject, int):
        if arguments[2] & (os.O_WRONLY | os.O_CREAT):
            written.add(_absolute(subject))
        else:
            _note_reading(subject, frame)
    elif getattr(subject, "co_name", None) == "<module>" and subject.co_filename[:1] != "<":
        file = subject.co_filename
        imported[file] = stamp(file)
        opened.pop(file, None)
        while frame and "importlib" in frame.f_code.co_filename:
            frame = frame.f_back
        if frame:
            opened[frame.f_code.co_filename][file] = imported[file]


def _is_listed_for_data(frame: FrameType | None) -> bool:
    """Tell a plugin's listing from those of `stamp` and of Python's search for packages."""
    if frame is None or frame.f_globals is globals():
        return False
    module = str(frame.f_globals.get("__name__"))
    return not module.startswith(("importlib", "_frozen_importlib", "pkgutil"))


def _note_reading(given: Any, frame: FrameType | None) -> None:
    """Note a file or folder under each caller on the stack, up to the harness or an import.

    Stopping at an import keeps what a library reads as it loads out of a plugin's notes.
    """
    if (path := _absolute(given)) in written:
        return
    found = stamp(path)
    with contextlib.suppress(OSError):
        if found and _began and _began[0] <= Path(path).stat().st_mtime_ns <= time.time_ns():
            found = MADE_MEANWHILE
    boundaries = f"{CORE}{os.sep}", "<frozen importlib._bootstrap>"
    while frame and not frame.f_code.co_filename.startswith(boundaries):
        opened[frame.f_code.co_filename][path] = found
        frame = frame.f_back


def _absolute(path: Any) -> str:
    return os.path.abspath(os.fsdecode(path))  # noqa: PTH100
