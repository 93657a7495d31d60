"""Notes which files the code in this process imports and opens, through Python's audit events."""

import contextlib
import functools
import os
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from types import FrameType
from typing import Any

Stamp = tuple[int, int] | None  # a file's time of change and size; None if it is absent

CORE = Path(__file__).parents[1]
MADE_MEANWHILE = (0, -1)  # the stamp of a file that another process wrote during the watch

imported: dict[str, Stamp] = {}  # each module's file, as it was when it ran
opened: defaultdict[str, dict[str, Stamp]] = defaultdict(dict)  # by the file of the code that read
written: set[str] = set()

_began: list[int] = []


def stamp(path: Path | str) -> Stamp:
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size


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
    if event not in ("exec", "open", "subprocess.Popen") or not _began:
        return
    frame, subject = sys._getframe().f_back, arguments[0]
    if event == "subprocess.Popen":  # a script that is handed to another program
        for word in filter(os.path.isfile, arguments[1]):
            _note_reading(word, frame)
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


def _note_reading(given: Any, frame: FrameType | None) -> None:
    """Note a file for each caller, up to the harness or an import: a library's own are not."""
    if (path := _absolute(given)) in written:
        return
    found = stamp(path)
    if found and _began and _began[0] <= found[0] <= time.time_ns():
        found = MADE_MEANWHILE
    boundaries = f"{CORE}{os.sep}", "<frozen importlib._bootstrap>"
    while frame and not frame.f_code.co_filename.startswith(boundaries):
        opened[frame.f_code.co_filename][path] = found
        frame = frame.f_back


def _absolute(path: Any) -> str:
    return os.path.abspath(os.fsdecode(path))  # noqa: PTH100
