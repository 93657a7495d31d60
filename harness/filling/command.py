"""Fills the holes in a user's own data, with a model that is first checked on known values."""

import shutil
import tempfile
import uuid
from pathlib import Path
from typing import Any

from ..contract.figures import Gallery, png
from ..contract.fillable import COMPLETED, UNCERTAINTY, Check, Fillable
from ..contract.queries import PREDICT, SAMPLE, Examinee
from ..contract.splits import Split
from ..errors import UsageError
from ..kinds.datasets import is_table
from ..reports.drawing import draw
from ..running.datasets import Data, Source, last_part
from ..running.jobs import Job
from ..running.plan import lacking, lone_job, options_by_model
from ..running.request import FILLERS, Request
from ..running.runner import Runner
from ..running.workers import place_for
from ..support.files.members import locate
from ..support.files.places import Place
from ..support.folders import writing_to
from ..support.progress import say

PREVIEW = "preview.png"


def fill(path: str, request: Request, out: Path) -> list[Path]:
    """What was made in `out`. It appears there only once all of it is whole."""
    for text in filter(None, [path, request.train]):
        if not (locate(text) or text in request.frames):
            raise UsageError(f"There is no file or folder {text}.")
        Source(text, reading=request.reading).check_apart(out)
    for name in COMPLETED, UNCERTAINTY, PREVIEW, "draw-*":
        for taken in out.glob(name):
            raise UsageError(f"{taken} exists, and is never overwritten. Give another --out.")
    draft = out / f".{uuid.uuid4().hex}"
    try:
        with place_for(request) as place:
            place.call(_fill, path, request, draft)
        with writing_to(out):
            return [made.rename(out / made.name) for made in sorted(draft.iterdir())]
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def fill_frame(name: str, request: Request) -> dict[str, Any]:
    """The DataFrames that stand for those folders."""
    with place_for(request) as place, tempfile.TemporaryDirectory() as scratch:
        return place.call(_fill, name, request, Path(scratch, "unused"))


def _fill(runner: Runner, path: str, request: Request, draft: Path) -> dict[str, Any]:
    data = _read(path, request)
    say(data.summary)
    jobs = _jobs(runner, path, request, data)
    with writing_to(draft.parent):  # found out now, not after training
        draft.mkdir(parents=True)
    tried: dict[str, tuple[Check, Examinee]] = {}
    for job in jobs:
        model = runner.examinee(job, runner.fit(job))
        with runner.timed():
            tried[job.model] = (check := data.check(model, request.draws)), model
        spread = "no draws" if check.variances is None else f"spread {check.spread():.2f}"
        say(
            f"Checked {job.model} on {len(check.errors):,} known values, hidden in the shapes of "
            f"the holes: error {check.error:.3g}, {spread}."
        )
    check, model = tried[best := min(tried, key=lambda name: tried[name][0].error)]
    why = ", which has the least error" * (len(tried) > 1)
    say(f"Filling with {best}{why}. An error is in units {data.unit}.")
    if check.variances is None:
        say(f"{best} only predicts, so there are no draws and no uncertainty.")
    else:
        say("A spread of 1 means draws as wide as the errors. The uncertainty is corrected to it.")
    with runner.timed(), writing_to(draft.parent):
        made = data.write(model, request.draws, check, draft)
        if made and path not in request.frames:
            parts = {
                name: Gallery(caption="", shared={}, own=png(one)) for name, one in made.items()
            }
            (draft / PREVIEW).write_bytes(draw(parts, {}, ["png"])[0])
            return {}
    return made


def _read(path: str, request: Request) -> Fillable:
    def source(text: str, option: str) -> Any:
        return request.frames[text] if text in request.frames else Place.of(text, option)

    name = last_part(path)
    try:
        own = source(path, "PATH")
        others = source(request.train, "--train") if request.train else None
        if others is not None and is_table(own) != is_table(others):
            raise UsageError("--train must be of the same kind: images, or a table.")
        if is_table(own):
            from ..kinds.tables.filling import FillableTable  # it loads pandas

            return FillableTable(name, own, others, request.reading)
        from ..kinds.images.filling.images import FillableImages

        return FillableImages(name, own, others, request.reading)
    except UsageError as error:
        raise UsageError(f"Cannot fill {name}: {error}") from error


def _jobs(runner: Runner, path: str, request: Request, data: Fillable) -> list[Job]:
    """One for each model that takes the data. An option goes to each that has it."""
    models = request.model or FILLERS[data.kind]
    runner.loaded[request.source(path)] = Data(Split(data.train), Split(data.train[:0]))
    jobs, refusals = [], []
    for model, options in options_by_model(runner, models, request.options).items():
        job = lone_job(runner, request.but(model=[model], options=options), path)
        if reason := lacking(runner, model, "fill", (SAMPLE, PREDICT)):
            raise UsageError(reason)
        try:
            runner.offer(job)
            jobs.append(job)
        except UsageError as error:
            refusals.append(f"{model} cannot fill {last_part(path)}: {error}")
    if not jobs:
        raise UsageError(" ".join(refusals))
    for refusal in refusals:
        say(f"Skipped: {refusal}")
    return jobs
