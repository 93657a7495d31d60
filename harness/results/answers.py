"""The file in which a run keeps its answers, beside its record."""

import io
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ..contract.answers import Answers
from ..errors import UsageError
from ..support.folders import write_atomically
from ..support.hashing import digest
from . import private
from .records import Record, path_of

SCORES = "scores/"


def encode(chunks: Sequence[Answers]) -> bytes:
    """Join chunks of answers into one .npz file, in the order of the examples."""
    order = np.argsort(np.concatenate([chunk.examples for chunk in chunks]), kind="stable")
    parts = [vars(c) | {SCORES + name: one for name, one in c.scores.items()} for c in chunks]
    buffer, last = io.BytesIO(), chunks[-1]
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:

        def write(name: str, array: Any) -> None:
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                np.lib.format.write_array(file, np.asarray(array))

        write("kind", last.kind)
        write("levels", last.levels)
        write("columns", msgspec.json.encode(last.columns).decode())
        for name in (name for name, one in parts[-1].items() if isinstance(one, np.ndarray)):
            axis = int(name == "draws")
            array = np.concatenate([part[name] for part in parts], axis)
            write(name, array.take(order, axis) if (np.diff(order) < 0).any() else array)
            del array  # before the next is joined
    return buffer.getvalue()


def store(content: bytes | None, record: Record, out: Path) -> None:
    """Write a run's answers, if it has any, and remove those of its earlier results."""
    path = _path(record, out)
    if content:
        write_atomically(path, content)
        if record.private:
            private.folder(out)
    if record.status == "ok":
        for other in path.parent.glob(f"{path_of(record, out).stem}.*.npz"):
            if other != path:
                other.unlink(missing_ok=True)


def are_kept(record: Record, folder: Path) -> bool:
    return _path(record, folder).is_file()


def read(record: Record, folder: Path | str) -> Answers:
    """Read the answers that a run kept. Any columns come as they are stored, as dicts."""
    if not are_kept(record, Path(folder)):
        raise UsageError(f"{folder} has no answers of {record.row}. Run it with --keep-answers.")
    with np.load(_path(record, Path(folder))) as file:
        arrays: dict[str, Any] = dict(file)
    scores = {n.removeprefix(SCORES): arrays.pop(n) for n in list(arrays) if n.startswith(SCORES)}
    columns, levels = msgspec.json.decode(arrays.pop("columns").item()), int(arrays.pop("levels"))
    kind = str(arrays.pop("kind", "images" if levels else "tables"))  # older files name none
    return Answers(levels=levels, columns=tuple(columns), kind=kind, scores=scores, **arrays)


def _path(record: Record, out: Path) -> Path:
    """Return where a run's answers go: among the private files if the data is private.

    The name has a digest of the score, so that answers are never taken for another result's.
    """
    result = digest(record.metrics.get(record.rank_by))[:8]
    home = out / private.FOLDER if record.private else out
    return path_of(record, home).with_suffix(f".{result}.npz")
