"""Fills the holes in a user's own data, with a model that is first checked on known values."""

import shutil
import tempfile
import uuid
from pathlib import Path
from typing import Any

from ..contract.examinee import Examinee
from ..contract.fillable import COMPLETED, UNCERTAINTY, Fillable
from ..contract.holes import second_holes
from ..contract.queries import PREDICT, SAMPLE
from ..contract.readers import Input
from ..errors import UsageError
from ..running.entrants import (
    check_options_are_used,
    entrants_for,
    lacking,
    options_by_model,
    the_one,
)
from ..running.fitting import Lesson
from ..running.jobs import Entrant
from ..running.readers import Readers
from ..running.request import Models, Workers, names_in
from ..running.runner import Runner
from ..running.workers import host_for
from ..support.environment import choose_device
from ..support.files.members import locate
from ..support.folders import writing_to
from ..support.progress import reporter, say
from .choosing import choose
from .request import FILL, Filling
from .writing import PREVIEW, write


def fill(given: Input, models: Models, asked: Filling, workers: Workers, out: Path) -> list[Path]:
    """Fill files, and return what was made in `out`. It appears there only once it is whole."""
    for name in COMPLETED, UNCERTAINTY, PREVIEW, "draw-*":
        for taken in out.glob(name):
            raise UsageError(f"{taken} exists, and is never overwritten. Give another --out.")
    draft = out / f".{uuid.uuid4().hex}"
    try:
        with host_for(workers) as host:
            host.call(_check_data_is_elsewhere, given, asked, out)
            host.call(_fill, given, models, asked, draft)
        with writing_to(out):
            return [made.rename(out / made.name) for made in sorted(draft.iterdir())]
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def fill_frame(given: Input, models: Models, asked: Filling, workers: Workers) -> dict[str, Any]:
    """Fill a DataFrame, and return DataFrames by the names of the folders that files would get."""
    with host_for(workers) as host, tempfile.TemporaryDirectory() as scratch:
        return host.call(_fill, given, models, asked, Path(scratch, "unused"))


def _check_data_is_elsewhere(runner: Runner, given: Input, asked: Filling, out: Path) -> None:
    for text in filter(None, [given.text, asked.train]):
        asked.source(text).check_apart(runner.registry, out)


def _fill(
    runner: Runner, given: Input, models: Models, asked: Filling, draft: Path
) -> dict[str, Any]:
    data = _read(runner, given, asked)
    say(data.summary)
    entrants, (seed,) = _entrants(runner, models, data, given.name), asked.seed
    with writing_to(draft.parent):  # found out now, not after training
        draft.mkdir(parents=True)
    fillers = {}
    for entrant in entrants:
        fit = runner.fit_to(entrant, Lesson(data.train, second_holes(data.train), seed))
        fillers[entrant.name] = data.filler(
            Examinee(fit.model, seed, entrant.device, reporter(entrant.name))
        )
    with runner.fitter.timed():
        filler, check = choose(data, fillers, asked.draws)
        with writing_to(draft.parent):
            return write(data, filler, asked.draws, check, draft)


def _read(runner: Runner, given: Input, asked: Filling) -> Fillable:
    others, readers = (
        asked.input(asked.train) if asked.train else None,
        Readers(runner.registry, asked.reading),
    )
    readers.check(names_in(FILL))
    for one in filter(None, [given, others]):
        if one.frame is None and not locate(one.text):
            raise UsageError(f"There is no file or folder {one.text}.")
    try:
        reader = readers.of_input(given)
        if others and readers.class_for(others) is not type(reader):
            raise UsageError("--train must be of the same kind of data.")
        return reader.fillable(given, others)
    except UsageError as error:
        raise UsageError(f"Cannot fill {given.name}: {error}") from error


def _entrants(runner: Runner, models: Models, data: Fillable, name: str) -> list[Entrant]:
    """Return the models that take the data. An option goes to each that has it."""
    names, device = models.model or data.models, choose_device(models.device)
    if not names:
        raise UsageError("Give a --model. `harness list` has the names.")
    entrants, refusals = [], []
    for model, choices in options_by_model(runner, names, models.options).items():
        if reason := lacking(runner.fitter.classes(model), model, "fill", (SAMPLE, PREDICT)):
            raise UsageError(reason)
        try:
            entrant = the_one(entrants_for(runner, model, choices, device, data.train))
            runner.fitter.offer(entrant, data.train, 0)
            entrants.append(entrant)
        except UsageError as error:
            refusals.append(f"{model} cannot fill {name}: {error}")
    if not entrants:
        raise UsageError(" ".join(refusals))
    for refusal in refusals:
        say(f"Skipped: {refusal}")
    if not refusals:
        check_options_are_used(models.options, entrants)
    return entrants
