"""Digests of data."""

import dataclasses
import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

BLOCK_BYTES = 2**24


def digest(*parts: Any) -> str:
    """A short hash of data, such as a task puts in its protocol.

    Args:
        parts: Arrays, JSON values, and data classes, mappings or sequences of them.
    """
    state = hashlib.sha256()
    for piece in _pieces(parts):
        state.update(piece)
    return state.hexdigest()[:20]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:20]


def _pieces(value: Any) -> Iterator[Any]:
    """Yield the bytes that stand for a value in a digest."""
    if isinstance(value, np.ndarray) and value.dtype != object:
        yield f"{value.dtype.str}{value.shape}".encode()
        rows = np.atleast_1d(value)
        step = max(BLOCK_BYTES // max(rows[:1].nbytes, 1), 1)
        for start in range(0, len(rows), step):  # in parts, since a view may have to be copied
            yield np.ascontiguousarray(rows[start : start + step])
    elif isinstance(value, np.ndarray | np.generic):
        yield from _pieces(value.tolist())
    elif dataclasses.is_dataclass(value):
        yield from _pieces({f.name: getattr(value, f.name) for f in dataclasses.fields(value)})
    elif isinstance(value, dict):
        yield from _pieces(sorted(value.items(), key=lambda item: str(item[0])))
    elif isinstance(value, list | tuple):
        yield b"[%d" % len(value)
        for item in value:
            yield from _pieces(item)
    else:
        yield msgspec.json.encode(value, order="sorted") + b","
