"""From a request to its jobs. Every mistake is found before any work starts."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import msgspec

from ..contract import options
from ..contract.queries import Query
from ..errors import UsageError, WorkerError, unknown
from ..results.records import Record
from ..support.environment import choose_device
from ..support.progress import say
from .jobs import Job
from .listener import column
from .request import Request
from .runner import Runner
from .workers import Place, TimedOut

T = TypeVar("T")


def plan(request: Request, place: Place) -> list[Job]:
    """The valid combinations. Others are named and skipped.

    A name that is left with no job is a mistake, unless a model declined the data.
    """
    if not (request.model and request.task):
        raise UsageError("Give --model and --task, or a --suite. `harness list` has the names.")
    # The devices that count on a cluster are its own, so each of its workers chooses for itself.
    if not request.scheduler:
        request = request.but(device=choose_device(request.device))
    jobs: list[Job] = []
    ruled_out: dict[Job, str] = {}
    declined: dict[Job, str] = {}
    for job in place.call(_combinations, request):
        if isinstance(outline := place.call(_outline, job), str):
            ruled_out[job] = outline
        elif isinstance(found := _offered(job, *outline, place), str):
            declined[job] = found
        else:
            jobs += [_with_seed(found, seed) for seed in request.seed]
    offered = [*jobs, *declined]
    models, tasks = {job.model for job in offered}, {job.task for job in offered}
    for job, reason in ruled_out.items():
        if job.model not in models or job.task not in tasks:
            raise UsageError(reason)
    if not (jobs or request.suite):
        raise UsageError(next(iter(declined.values())))
    for reason in dict.fromkeys((ruled_out | declined).values()):
        say(f"Skipped: {reason}")

    def order(job: Job) -> tuple[Any, ...]:
        """Tasks last, so that jobs which can share a fit follow each other."""
        return job.dataset or "", job.train_on or "", job.seed, request.model.index(job.model)

    return sorted(jobs, key=order)


def options_by_model(
    runner: Runner, models: Sequence[str], given: Mapping[str, Any]
) -> dict[str, dict[str, options.Several]]:
    """The values of each model's options. An option that no model takes is an error."""
    classes = {name: runner.model_class(name) for name in models}
    own: dict[str, dict[str, Any]] = {name: {} for name in classes}
    for key in sorted(given, key=lambda key: "." in key):  # MODEL.KEY overrides KEY
        owner, _, option = key.rpartition(".")
        if owner and owner not in classes:
            raise UsageError(f"The option {key} is for {owner}, which is not among the models run.")
        offered = {
            name: options.declared(classes[name]) for name in ([owner] if owner else classes)
        }
        takers = [name for name in offered if option in offered[name]]
        if not takers:
            raise unknown(f"{' or '.join(offered)} option", option, set().union(*offered.values()))
        for name in takers:
            own[name][option] = options.alternatives(classes[name], option, given[key])
    return own


def lone_job(runner: Runner, request: Request, dataset: str | None = None) -> Job:
    """A job of the request's one model, with no task."""
    (model,), request = request.model, request.but(device=choose_device(request.device))
    chosen = the_one(_grid(options_by_model(runner, [model], request.options)[model]))
    return Job(
        request=request,
        model=model,
        options=chosen,
        task=None,
        dataset=dataset,
        seed=request.seed[0],
    )


def the_one(found: list[T]) -> T:
    """For a command that takes no grid."""
    if len(found) > 1:
        raise UsageError("Give each option one value here. Only `run` takes several.")
    return found[0]


def lacking(runner: Runner, model: str, purpose: str, needs: Sequence[Query]) -> str | None:
    """Why a model cannot serve a purpose, if it offers none of these queries."""
    if any(query.offered_by(runner.model_class(model)) for query in needs):
        return None
    methods = " or ".join(f"{query.method}()" for query in needs)
    return f"{model} cannot do {purpose}, which needs {methods}."


def _combinations(runner: Runner, request: Request) -> list[Job]:
    """A job for each, with the first seed. A dataset's are adjacent, so it is read once."""
    tasks = {name: runner.task(name) for name in request.task}
    for dataset in request.dataset:  # before the models, which can take seconds to import
        request.source(dataset).files(runner.registry)
    for name in request.metric:
        column(name, runner.registry.find("metric", name).load())
    for name in request.train_task:
        if not (runner.task(name).uses_dataset and runner.task(name).corrupts_training):
            raise UsageError(f"--train-task {name} has no corruption of a dataset to train under.")
    chosen, jobs = options_by_model(runner, request.model, request.options), []
    data: list[Any] = [*itertools.product(request.dataset, request.train_on), (None, None)]
    for (dataset, train_on), (name, task) in itertools.product(data, tasks.items()):
        if task.uses_dataset != (dataset is not None):
            continue
        for trainer, model in itertools.product(request.train_task or [name], request.model):
            other = trainer if dataset and trainer != name else None
            trained = "complete" if dataset and not (other or task.corrupts_training) else train_on
            fields: Any = {"dataset": dataset, "train_on": trained, "train_task": other}
            first = Job(request=request, model=model, task=name, seed=request.seed[0], **fields)
            jobs += [replace(first, options=one) for one in _grid(chosen[model])]
    return jobs


def _grid(chosen: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    """Every combination of a model's options."""
    names = sorted(chosen)
    return [
        dict(zip(names, one, strict=True))
        for one in itertools.product(*(chosen[name] for name in names))
    ]


def _outline(runner: Runner, job: Job) -> tuple[Record, str | None] | str:
    """The job's outline and the fit that it needs, or why the task rules it out."""
    assert job.task
    if reason := lacking(runner, job.model, job.task, runner.task(job.task).needs):
        return reason
    if job.source:
        runner.introduce(job.source)  # data that will not load is no reason to skip
    try:
        runner.cases(job)
    except UsageError as error:
        return str(error)
    return runner.outline(job), runner.keys(job).shared_fit


def _offered(job: Job, outline: Record, fit: str | None, place: Place) -> Job | str:
    """The job, or why its model declines it."""
    job = replace(job, outline=outline, fit=fit)
    try:
        place.call(Runner.offer, job)
    except UsageError as error:
        subject = " on ".join(filter(None, [job.task, job.dataset]))
        return f"{job.model} cannot do {subject}: {error}"
    except TimedOut as error:
        return replace(job, error=str(error))
    except WorkerError:
        pass  # a fault in the model, not in the call: its run will record it
    return job


def _with_seed(job: Job, seed: int) -> Job:
    """The job with another seed. A protocol is the same for all, so its outline serves."""
    assert job.outline
    outline = msgspec.structs.replace(job.outline, seed=seed)
    return replace(job, seed=seed, outline=outline, fit=job.fit and f"{job.fit}-{seed}")
