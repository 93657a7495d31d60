"""Models that are no plugins: their cases go out as files, and their answers come back so."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from ..contract.interfaces import Model
from ..contract.splits import Incomplete
from ..errors import UsageError, blamed_on
from ..kinds.images.cases import encoded, read_answers
from ..kinds.images.images import Images
from ..kinds.reading import PATHS
from ..kinds.tables.column import Column
from ..kinds.tables.table import Table
from ..results.records import Record
from ..support.files.members import locate
from ..support.folders import write_atomically, writing_to
from ..support.hashing import digest
from .jobs import Job
from .plan import plan
from .request import CASES, SCORE, Request
from .runner import Runner
from .sweep import sweep
from .workers import place_for

MANIFEST = "cases.json"


class Manifest(msgspec.Struct, frozen=True):
    """How to make the same cases again, and how to tell that they are the same."""

    request: dict[str, Any]
    draws: int
    board: str
    training: str
    columns: tuple[Column, ...] = ()  # of a table, for the model's author


class Outside(Model):
    """Gives back answers that were made elsewhere, in the order in which a task asks for them."""

    handles = (Images, Table)
    made_outside = True
    _arrays: dict[str, NDArray[Any]]

    def __init__(self) -> None:
        self._predicted = self._drawn = self._used = 0

    def _predict(self, images: Incomplete, ctx: object) -> NDArray[Any]:
        self._predicted += len(images)
        return self._arrays["prediction"][self._predicted - len(images) : self._predicted]

    def _sample(self, images: Incomplete, draws: int, ctx: object) -> NDArray[Any]:
        """The next of these images' draws. Once all are used, the next images' turn comes."""
        every, rows = self._arrays["draws"], np.s_[self._drawn : self._drawn + len(images)]
        answer = every[self._used : self._used + draws, rows]
        self._used = (self._used + draws) % len(every)
        self._drawn += len(images) * (self._used == 0)
        return answer.astype(images.values.dtype)


def write_cases(request: Request) -> list[Path]:
    """Write what a model would see, and return the files."""
    request = _as_run(request, "cases")
    with place_for(request) as place:
        (job,) = plan(request, place)
        train, shown, manifest = place.call(_cases, job)
    files = dict([encoded("train", train), encoded("test", shown)])
    files[MANIFEST] = msgspec.json.format(msgspec.json.encode(manifest)) + b"\n"
    paths = [request.out / name for name in files]
    for path in filter(Path.exists, paths):
        raise UsageError(f"{path} exists, and is never overwritten. Give another --out.")
    with writing_to(request.out):
        for path, content in zip(paths, files.values(), strict=True):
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
        model._arrays = read_answers(answers, shown, manifest.draws, Path(scratch))
        model.sample = model._sample if "draws" in model._arrays else None
        model.predict = model._predict if "prediction" in model._arrays else None
        return sweep(request, announce, place)


def _as_run(request: Request, name: str) -> Request:
    """The request with a model of this name, which is asked in this process."""
    model = type(name, (Outside,), {"predict": Outside._predict, "__module__": __name__})
    return request.but(model=[name], classes=[model], jobs=0, device="cpu").single()


def _cases(runner: Runner, job: Job) -> tuple[Incomplete, Incomplete, Manifest]:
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
    checks = job.outline.board, digest(cases.train)
    manifest = Manifest(
        asked, cases.protocol["draws"], *checks, getattr(cases.shown, "columns", ())
    )
    return cases.train, cases.shown, manifest


def _absolute(text: str) -> str:
    """PATH or PATH:NAME, so that it holds from any folder."""
    found = locate(text)
    return ":".join(filter(None, [os.fspath(found[0].absolute()), found[1]])) if found else text
