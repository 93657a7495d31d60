"""The .npz files in which a model that is no plugin gets its cases and gives its answers."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import AnswerError, UsageError, blamed_on
from ..support.files.members import members
from .checks import checked_array
from .completions import Completions
from .examples import Examples, chunks_of

ROUNDING = 1e-3  # of a prediction at a known value, as half precision has it


def write_arrays(examples: Examples, path: Path) -> Path:
    np.savez_compressed(path, **vars(examples))
    return path


def read_arrays(shown: Examples, path: Path, draws: int, scratch: Path) -> Completions:
    """Unpack the answers into `scratch` and map them, so that only a chunk is ever in memory."""
    shapes = {"draws": (draws, *shown.values.shape), "prediction": shown.values.shape}
    if not (path.is_file() and zipfile.is_zipfile(path)):
        raise UsageError(f"{path} is no .npz file. Write it with numpy.savez(draws=..., ...).")
    found, arrays = {member.name: member for member in members(path)}, {}
    if not found.keys() & shapes.keys():
        raise UsageError(f"{path} has neither draws nor prediction, only {', '.join(found)}.")
    for name in shapes.keys() & found.keys():
        if found[name].shape != shapes[name]:
            raise UsageError(
                f"{name} in {path} has the shape {found[name].shape}, and these cases need "
                f"{shapes[name]}."
            )
        with blamed_on(f"{name} in {path}"), zipfile.ZipFile(path) as archive:
            arrays[name] = np.load(archive.extract(f"{name}.npy", scratch), mmap_mode="r")
        try:
            _check(arrays[name], shown, are_draws=name == "draws")
        except AnswerError as error:
            problem = str(error).replace("returned", "has", 1)
            raise UsageError(f"{name} in {path} {problem}") from None
    return Completions(arrays.get("draws"), arrays.get("prediction"))


def _check(answer: NDArray[Any], shown: Examples, are_draws: bool) -> None:
    for rows, span in chunks_of(shown):
        some = shown[rows]
        if are_draws:
            draws = checked_array(answer[:, span], (len(answer), *some.values.shape))
            whole = (draws == draws.round()).all()  # R and MATLAB keep whole numbers as floats
            some.checked_draws(draws.astype(int) if whole else draws, len(draws))
            changed = (draws != some.values).any(0)
        else:
            changed = abs(some.checked_prediction(answer[span]) - some.scaled()) > ROUNDING
        if len(wrong := np.argwhere(changed & some.observed)):
            raise AnswerError(
                f"differs from the known values of example {span.start + wrong[0, 0]}, so it "
                "answers other cases, or these in another order. It must have the values of "
                "test.npz where they are observed."
            )
