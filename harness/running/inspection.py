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
from .entrants import the_one
from .jobs import Job
from .plan import plan
from .request import Models, Problems, Scoring, Workers
from .reuse.keys import can_be_stored
from .runner import Runner
from .workers import Host, here, host_for


def fitted(models: Models, problems: Problems, workers: Workers) -> Any:
    """Return the model in this process. Only one that can be stored comes back from a worker."""
    with host_for(workers) as host, tempfile.TemporaryDirectory() as folder:
        job = _only_job(models, problems, host)
        if not workers.jobs:
            return host.call(Runner.fit, job).model
        if not host.call(_save, job, Path(folder)):
            return here(workers).call(Runner.fit, job).model
        return here(workers).call(_load, job, Path(folder))


def inspect(models: Models, problems: Problems, workers: Workers, out: Path) -> list[Path]:
    """Write the pictures of what a model has learned, and return their paths."""
    with host_for(workers) as host:
        (model,) = models.model
        if not host.call(_has_figures, model):
            raise UsageError(f"{model} has nothing to show: it does not define figures().")
        job = _only_job(models, problems, host)
        name = slug(model, job.outline.dataset)
        identity = digest(job.entrant.options, job.outline.board, job.problem.seed)[:8]
        folder = out / "inspect" / f"{name}-{identity}"
        with writing_to(out):
            folder.mkdir(parents=True, exist_ok=True)
        pictures = host.call(_figures, job)
    paths = [folder / f"{slug(str(number), name)}.png" for number, name in enumerate(pictures, 1)]
    for path, picture in zip(paths, pictures.values(), strict=True):
        write_atomically(path, picture)
    return paths


def _only_job(models: Models, problems: Problems, host: Host) -> Job:
    job = the_one(plan(models, problems, Scoring(), host))
    if job.error:
        raise WorkerError(job.error)
    return job


def _has_figures(runner: Runner, model: str) -> bool:
    return any(hasattr(cls, "figures") for cls in runner.fitter.classes(model))


def _save(runner: Runner, job: Job, folder: Path) -> bool:
    if storable := can_be_stored(runner.fitter.class_of(job.entrant)):
        runner.fit(job).model.save(folder)
    return storable


def _load(runner: Runner, job: Job, folder: Path) -> Any:
    model: Any = runner.fitter.build(job.entrant, job.problem.seed)
    model.load(folder)
    return model


def _figures(runner: Runner, job: Job) -> dict[str, bytes]:
    if not hasattr(runner.fitter.class_of(job.entrant), "figures"):
        raise UsageError(f"{job.entrant.name} has nothing to show for this kind of data.")
    model, stream = runner.fit(job).model, (job.problem.seed, "figures")
    seeding.seed_globals(*stream)
    with runner.fitter.timed():
        figures = model.figures(Context(seeding.generator(*stream), job.entrant.device))
    return {name: png(enlarged(picture)) for name, picture in figures.items()}
