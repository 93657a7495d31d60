"""The files through which a model that is no plugin gets its cases, and gives its answers."""

import io
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...contract.checks import checked_array, checked_levels
from ...contract.queries import chunk_size
from ...contract.splits import Incomplete
from ...errors import AnswerError, UsageError, blamed_on
from ...support.files.members import members
from .images import Images

ROUNDING = 1e-3  # of a prediction at a known value, as half precision has it

Arrays = dict[str, NDArray[Any]]  # "draws", "prediction" or both


def encoded(name: str, examples: Incomplete) -> tuple[str, bytes]:
    """The name and content of a file that holds these examples."""
    if not isinstance(examples, Images):
        from ..tables import cases

        return f"{name}.csv", cases.encoded(examples)
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **vars(examples))
    return f"{name}.npz", buffer.getvalue()


def read_answers(path: Path, shown: Incomplete, draws: int, scratch: Path) -> Arrays:
    """The answers to these cases, checked. `scratch` must last as long as they are used."""
    if isinstance(shown, Images):
        return _of_images(path, shown, draws, scratch)
    from ..tables import cases

    return cases.read_answers(path, shown, draws, scratch)


def _of_images(path: Path, shown: Images, draws: int, scratch: Path) -> Arrays:
    """The answers, unpacked and mapped so that no more than a chunk is in memory at a time."""
    shapes = {"draws": (draws, *shown.values.shape), "prediction": shown.values.shape}
    if not (path.is_file() and zipfile.is_zipfile(path)):
        raise UsageError(f"{path} is no .npz file. Write it with numpy.savez(draws=..., ...).")
    found, arrays = {member.name: member for member in members(path)}, {}
    if not found.keys() & shapes.keys():
        raise UsageError(f"{path} has neither draws nor prediction, only {', '.join(found)}.")
    for name in shapes.keys() & found.keys():
        if found[name].shape != shapes[name]:
            axes = "draw, " * (name == "draws") + "example, channel, row, column"
            raise UsageError(
                f"{name} in {path} has the shape {found[name].shape}, and these cases need "
                f"{shapes[name]}: ({axes})."
            )
        with blamed_on(f"{name} in {path}"), zipfile.ZipFile(path) as archive:
            arrays[name] = np.load(archive.extract(f"{name}.npy", scratch), mmap_mode="r")
        size = chunk_size(shown)
        for start in range(0, len(shown), size):
            rows = np.s_[start : start + size]
            try:
                _check_chunk(name, arrays[name][..., rows, :, :, :], shown[rows], start)
            except AnswerError as error:
                problem = str(error).replace("returned", "has", 1)
                raise UsageError(f"{name} in {path} {problem}") from None
    return arrays


def _check_chunk(name: str, chunk: NDArray[Any], shown: Images, start: int) -> None:
    if name == "draws":  # R and MATLAB keep whole numbers as floats
        values = checked_array(chunk, chunk.shape, 0, shown.levels - 1)
        whole = (values == values.round()).all()
        differ = (
            checked_levels(values.astype(int) if whole else values, chunk.shape, shown.levels)
            != shown.values
        )
    else:
        differ = abs(checked_array(chunk, chunk.shape, 0, 1) - shown.scaled())[None] > ROUNDING
    if len(wrong := np.flatnonzero((differ & shown.observed).any((0, 2, 3, 4)))):
        raise AnswerError(
            f"differs from the known values of example {start + wrong[0]}, so it answers other "
            f"cases, or these in another order. It must have the values of test.npz where they are "
            "observed."
        )
