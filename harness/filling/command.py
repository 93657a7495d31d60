"""Fills the holes in a user's own data, with a model that is first checked on known values."""

import tempfile
from pathlib import Path
from typing import Any

from ..contract.fillable import COMPLETED, REPORT, UNCERTAINTY, Fillable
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
from ..running.jobs import Entrant
from ..running.readers import Readers
from ..running.request import Models, Workers, names_in
from ..running.runner import Runner
from ..running.workers import host_for
from ..support.environment import choose_device
from ..support.files.members import locate
from ..support.folders import writing_to
from ..support.progress import say
from .choosing import Chooser
from .drafts import draft_in
from .request import FILL, Filling
from .writing import PREVIEW, write

CLEARLY_BETTER = 0.9  # times the score of the files as they were read


def fill(given: Input, models: Models, asked: Filling, workers: Workers, out: Path) -> list[Path]:
    """Fill files, and return what was made in `out`. It appears there only once it is whole."""
    with draft_in(out) as draft, host_for(workers) as host:  # the worker ends first
        for name in COMPLETED, UNCERTAINTY, PREVIEW, REPORT, "draw-*", "draws.csv":
            for taken in out.glob(name):
                raise UsageError(f"{taken} exists, and is never overwritten. Give another --out.")
        host.call(_check_data_is_elsewhere, given, asked, out)
        host.call(_fill, given, models, asked, draft)
        with writing_to(out):
            return [made.rename(out / made.name) for made in sorted(draft.iterdir())]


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
    if not models.model:
        data = _best_way(runner, data, models, asked, given.name)
    entrants, (seed,) = _entrants(runner, models, data, given.name), asked.seed
    with writing_to(draft.parent):  # found out now, not after training
        draft.mkdir(parents=True)
    floor = (
        _entrants(runner, Models(model=[data.floor], device=models.device), data, given.name)[0]
        if data.floor
        else None
    )
    choice = Chooser(runner, data, seed, asked.draws).choose(entrants, floor)
    with runner.fitter.timed(), writing_to(draft.parent):
        return write(data, choice, asked.draws, draft)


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


def _best_way(
    runner: Runner, data: Fillable, models: Models, asked: Filling, name: str
) -> Fillable:
    """Check the first model on each way to take the files. Another must do clearly better."""
    ways, scores = data.alternatives(), []
    for way in ways:
        first = Models(model=list(way.trial.models[:1]), device=models.device)
        try:
            (entrant,) = _entrants(runner, first, way.trial, name)
        except UsageError as error:
            say(f"Not tried as {way.words}: {error}")
            return data
        scores.append(Chooser(runner, way.trial, asked.seed[0], asked.draws).score(entrant))
        say(f"Checked {entrant.name} on it as {way.words}: score {scores[-1]:.3g}.")
    if not ways:
        return data
    best = ways[scores.index(min(scores)) if min(scores) < CLEARLY_BETTER * scores[0] else 0]
    say(f"Taking it as {best.words}.")
    return best.data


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
