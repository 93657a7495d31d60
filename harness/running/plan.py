"""From a request to its jobs. Every mistake is found before any work starts."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from ..errors import UsageError, WorkerError
from ..support.environment import choose_device
from ..support.progress import say
from .entrants import Choices, check_options_are_used, entrants_for, lacking, options_by_model
from .jobs import Job, Problem
from .listener import column
from .readers import Readers
from .request import RUN, Models, Problems, Scoring, names_in
from .runner import Runner
from .workers import Host, TimedOut


@dataclass(frozen=True)
class Refusal:
    """Why a model does not run on a task. Either it declined the data, or the two never fit."""

    model: str
    task: str
    reason: str
    declined: bool


def plan(
    models: Models,
    problems: Problems,
    scoring: Scoring,
    host: Host,
    *,
    in_suite: bool = False,
    on_cluster: bool = False,
) -> list[Job]:
    """Return a job for each valid combination, and name the others as skipped.

    A name that is left with no job is a mistake, unless a model declined the data.
    """
    if not (models.model and problems.task):
        raise UsageError("Give --model and --task, or a --suite. `harness list` has the names.")
    # The devices that count on a cluster are its own, so each of its workers chooses for itself.
    device = models.device if on_cluster else choose_device(models.device)
    combinations = host.call(problems_of, problems)  # before the models, which are slow to import
    host.call(check_metrics, scoring)
    choices = host.call(options_by_model, models.model, models.options)
    jobs: list[Job] = []
    refusals: list[Refusal] = []
    for problem, model in itertools.product(combinations, models.model):
        for found in host.call(_jobs, model, choices[model], device, problem, scoring):
            found = _offered(found, host) if isinstance(found, Job) else found
            if isinstance(found, Job):
                jobs += [_with_seed(found, seed) for seed in problems.seed]
            else:
                refusals.append(found)
    _check_every_name_is_used(jobs, refusals)
    if not (jobs or in_suite):
        raise UsageError(next(refusal.reason for refusal in refusals if refusal.declined))
    if not (in_suite or refusals):
        check_options_are_used(models.options, [job.entrant for job in jobs])
    for reason in dict.fromkeys(refusal.reason for refusal in refusals):
        say(f"Skipped: {reason}")

    def order(job: Job) -> tuple[Any, ...]:
        """Put tasks last, so that jobs which can share a fit follow each other."""
        problem, place = job.problem, models.model.index(job.entrant.name)
        dataset = problem.source.dataset if problem.source else ""
        return dataset, problem.train_on or "", problem.seed, place

    return sorted(jobs, key=order)


def problems_of(runner: Runner, asked: Problems) -> list[Problem]:
    """Return each combination with the first seed. A dataset's are adjacent, to read it once."""
    Readers(runner.registry, asked.reading).check(names_in(RUN))
    tasks = {name: runner.preparer.task(name) for name in asked.task}
    sources = [asked.source(dataset, asked.split) for dataset in asked.dataset]
    for source in sources:
        source.files(runner.registry)
    for name in asked.train_task:
        trainer = runner.preparer.task(name)
        if not (trainer.uses_dataset and trainer.corrupts_training):
            raise UsageError(f"--train-task {name} has no corruption of a dataset to train under.")

    def combinations() -> Iterator[Problem]:
        data: list[Any] = [*itertools.product(sources, asked.train_on), (None, None)]
        for (source, train_on), (name, task) in itertools.product(data, tasks.items()):
            if task.uses_dataset != (source is not None):
                continue
            for trainer in asked.train_task or [name]:
                other = trainer if source and trainer != name else None
                is_corrupted = other or task.corrupts_training
                yield Problem(
                    task=name,
                    source=source,
                    train_on="complete" if source and not is_corrupted else train_on,
                    train_task=other,
                    seed=asked.seed[0],
                    split=asked.split,
                    limit=asked.limit,
                    train_limit=asked.train_limit,
                )

    return list(combinations())


def check_metrics(runner: Runner, scoring: Scoring) -> None:
    for name in scoring.metric:
        column(name, runner.registry.find("metric", name).load())


def _jobs(
    runner: Runner, model: str, choices: Choices, device: str, problem: Problem, scoring: Scoring
) -> list[Job | Refusal]:
    """Return a job for each combination of a model's options, or why there is none."""
    needs = runner.preparer.task(problem.task).needs
    if reason := lacking(runner.fitter.classes(model), model, problem.task, needs):
        return [Refusal(model, problem.task, reason, declined=False)]
    if problem.source:
        runner.preparer.introduce(problem.source)  # data that will not load is no reason to skip
    try:
        cases = runner.preparer.cases(problem)
    except UsageError as error:
        return [Refusal(model, problem.task, str(error), declined=False)]
    try:
        entrants = entrants_for(runner, model, choices, device, cases.specimen)
    except UsageError as error:
        return [_declined(model, problem, error)]
    if reason := lacking([runner.fitter.class_of(entrants[0])], model, problem.task, needs):
        return [Refusal(model, problem.task, reason, declined=True)]
    return [
        Job(
            entrant=entrant,
            problem=problem,
            scoring=scoring,
            outline=runner.outline(entrant, problem),
            fit=runner.keys(entrant, problem).shared_fit,
        )
        for entrant in entrants
    ]


def _offered(job: Job, host: Host) -> Job | Refusal:
    """Return the job, or why its model declines the data."""
    try:
        host.call(Runner.offer, job.entrant, job.problem)
    except UsageError as error:
        return _declined(job.entrant.name, job.problem, error)
    except TimedOut as error:
        return replace(job, error=str(error))
    except WorkerError:
        pass  # a fault in the model, not in the call: its run will record it
    return job


def _declined(model: str, problem: Problem, error: UsageError) -> Refusal:
    subject = f"{problem.task} on {problem.source.dataset}" if problem.source else problem.task
    return Refusal(model, problem.task, f"{model} cannot do {subject}: {error}", declined=True)


def _check_every_name_is_used(jobs: list[Job], refusals: list[Refusal]) -> None:
    offered = [(job.entrant.name, job.problem.task) for job in jobs]
    offered += [(refusal.model, refusal.task) for refusal in refusals if refusal.declined]
    models, tasks = {model for model, _ in offered}, {task for _, task in offered}
    for refusal in refusals:
        if refusal.model not in models or refusal.task not in tasks:
            raise UsageError(refusal.reason)


def _with_seed(job: Job, seed: int) -> Job:
    """Return the job with another seed. A protocol is the same for all, so its outline serves."""
    return replace(
        job,
        problem=replace(job.problem, seed=seed),
        outline=msgspec.structs.replace(job.outline, seed=seed),
        fit=job.fit and f"{job.fit}-{seed}",
    )
