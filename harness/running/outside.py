"""Models that are no plugins: their cases go out as files, and their answers come back as one."""

import io
import os
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from ..contract.interfaces import Model
from ..contract.queries import checked_array, checked_levels, chunk_size
from ..data.images import Images
from ..errors import AnswerError, UsageError
from ..files.members import locate, members
from ..files.reading import PATHS, blamed_on
from ..results.records import Record
from ..support.folders import write_atomically, writing_to
from ..support.hashing import digest
from .jobs import Job
from .plan import plan
from .request import CASES, SCORE, Request
from .runner import Runner
from .sweep import sweep
from .workers import place_for

MANIFEST, TRAIN, TEST = "cases.json", "train.npz", "test.npz"
ROUNDING = 1e-3  # of a prediction at a known value, as half precision has it


class Manifest(msgspec.Struct, frozen=True):
    """How to make the same cases again, and how to tell that they are the same."""

    request: dict[str, Any]
    draws: int
    board: str
    training: str


class Outside(Model):
    """Gives back answers that were made elsewhere, in the order in which a task asks for them."""

    made_outside = True
    _arrays: dict[str, NDArray[Any]]

    def __init__(self) -> None:
        self._predicted = self._drawn = self._used = 0

    def _predict(self, images: Images, ctx: object) -> NDArray[Any]:
        self._predicted += len(images)
        return self._arrays["prediction"][self._predicted - len(images) : self._predicted]

    def _sample(self, images: Images, draws: int, ctx: object) -> NDArray[Any]:
        """The next of these images' draws. Once all are used, the next images' turn comes."""
        every, rows = self._arrays["draws"], np.s_[self._drawn : self._drawn + len(images)]
        answer = every[self._used : self._used + draws, rows]
        self._used = (self._used + draws) % len(every)
        self._drawn += len(images) * (self._used == 0)
        return answer.astype(np.uint8)


def write_cases(request: Request) -> list[Path]:
    """Write what a model would see, and return the files."""
    paths = [request.out / name for name in (TRAIN, TEST, MANIFEST)]
    for path in filter(Path.exists, paths):
        raise UsageError(f"{path} exists, and is never overwritten. Give another --out.")
    request = _as_run(request, "cases")
    with place_for(request) as place:
        (job,) = plan(request, place)
        train, shown, manifest = place.call(_cases, job)
    contents = _npz(train), _npz(shown), msgspec.json.format(msgspec.json.encode(manifest)) + b"\n"
    with writing_to(request.out):
        for path, content in zip(paths, contents, strict=True):
            write_atomically(path, content)
    return paths


def score(
    folder: Path, answers: Path, name: str, announce: Callable[[Record], object], **given: Any
) -> tuple[list[Record], list[Record]]:
    """Score a file of answers to the cases in a folder, as `sweep` does a request."""
    if not name.strip():
        raise UsageError("--name is empty. It names the row on the board.")
    with blamed_on(f"{folder / MANIFEST}, which `harness cases` writes,"):
        manifest = msgspec.json.decode((folder / MANIFEST).read_bytes(), type=Manifest)
    for key in manifest.request.keys() - set(CASES):
        raise UsageError(f"{folder / MANIFEST} has the unknown key {key}.")
    request = _as_run(Request.of((*CASES, *SCORE), **manifest.request, **given), name)
    with (
        place_for(request) as place,
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
    ):
        (job,) = plan(request, place)
        _, shown, now = place.call(_cases, job)
        if (now.board, now.training) != (manifest.board, manifest.training):
            raise UsageError(
                f"The data or the task has changed since the cases in {folder} were written. "
                "Write them again, and answer those."
            )
        (model,) = request.classes
        model._arrays = _checked(answers, shown, manifest.draws, Path(scratch))
        model.sample = model._sample if "draws" in model._arrays else None
        model.predict = model._predict if "prediction" in model._arrays else None
        return sweep(request, announce, place)


def _as_run(request: Request, name: str) -> Request:
    """The request with a model of this name, which is asked in this process."""
    model = type(name, (Outside,), {"predict": Outside._predict, "__module__": __name__})
    return request.but(model=[name], classes=[model], jobs=0, device="cpu").single()


def _cases(runner: Runner, job: Job) -> tuple[Images, Images, Manifest]:
    assert job.outline
    cases, asked = runner.cases(job), job.request.given(CASES)
    if cases.shown is None:
        raise UsageError(
            f"{job.task} cannot be answered in one file: only an inpainting task asks for one "
            "completion of each example. Run the model as a plugin."
        )
    if job.source and job.source.files(runner.registry):
        asked["dataset"] = _absolute(job.source.dataset)
    asked |= {name: _absolute(asked[name]) for name in PATHS if name in asked}
    draws = cases.protocol["draws"]
    return cases.train, cases.shown, Manifest(asked, draws, job.outline.board, digest(cases.train))


def _absolute(text: str) -> str:
    """PATH or PATH:NAME, so that it holds from any folder."""
    found = locate(text)
    return ":".join(filter(None, [os.fspath(found[0].absolute()), found[1]])) if found else text


def _npz(images: Images) -> bytes:
    buffer = io.BytesIO()
    np.savez_compressed(
        buffer, values=images.values, observed=images.observed, levels=images.levels
    )
    return buffer.getvalue()


def _checked(path: Path, shown: Images, draws: int, scratch: Path) -> dict[str, NDArray[Any]]:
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
            f"cases, or these in another order. It must have the values of {TEST} where they are "
            "observed."
        )
