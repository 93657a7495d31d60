"""A fitted model for its own sake: to look inside, to store or to query from Python."""

import tempfile
from pathlib import Path
from typing import Any

from ..contract.context import Context
from ..contract.figures import png
from ..errors import UsageError, WorkerError
from ..reports.drawing import enlarged
from ..support import seeding
from ..support.folders import slug, write_atomically, writing_to
from ..support.hashing import digest
from .jobs import Job
from .plan import plan, the_one
from .request import Request
from .reuse.keys import can_be_stored
from .runner import Runner
from .workers import Place, place_for


def fitted(request: Request) -> Any:
    """The model, in this process. Only one that can be stored can come back from a worker."""
    with place_for(request) as place, tempfile.TemporaryDirectory() as name:
        job, here = _only_job(request, place), place_for(request.but(jobs=0, timeout=None))
        if not request.jobs:
            return place.call(Runner.fit, job).model
        if not place.call(_save, job, Path(name)):
            return here.call(Runner.fit, job).model
        return here.call(_load, job, Path(name))


def inspect(request: Request) -> list[Path]:
    """Write the pictures of what a model has learned, and return their paths."""
    with place_for(request) as place:
        if not place.call(lambda runner: hasattr(runner.model_class(request.model[0]), "figures")):
            raise UsageError(
                f"{request.model[0]} has nothing to show: it does not define figures()."
            )
        job = _only_job(request, place)
        name = slug(job.model, Path(job.dataset or "").name)
        folder = request.out / "inspect" / f"{name}-{digest(job.options, job.cases)[:8]}"
        with writing_to(request.out):
            folder.mkdir(parents=True, exist_ok=True)
        pictures = place.call(_figures, job)
    paths = [folder / f"{slug(str(number), name)}.png" for number, name in enumerate(pictures, 1)]
    for path, picture in zip(paths, pictures.values(), strict=True):
        write_atomically(path, picture)
    return paths


def _only_job(request: Request, place: Place) -> Job:
    job = the_one(plan(request.single(), place))
    if job.error:
        raise WorkerError(job.error)
    return job


def _save(runner: Runner, job: Job, folder: Path) -> bool:
    if storable := can_be_stored(runner.model_class(job.model)):
        runner.fit(job).model.save(folder)
    return storable


def _load(runner: Runner, job: Job, folder: Path) -> Any:
    model: Any = runner.build(job)
    model.load(folder)
    return model


def _figures(runner: Runner, job: Job) -> dict[str, bytes]:
    model = runner.fit(job).model
    seeding.seed_globals(job.seed, "figures")
    with runner.timed():
        figures = model.figures(Context(seeding.generator(job.seed, "figures"), job.request.device))
    return {name: png(enlarged(picture)) for name, picture in figures.items()}
