"""From what a user asked for to a list of jobs. Every mistake is found before any work starts."""

import itertools
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

import msgspec

from ..contract import options
from ..contract.interfaces import Model, TrainOn
from ..errors import UsageError, unknown
from ..files.reading import Reading, understood
from ..support.environment import choose_device
from ..support.progress import say
from .datasets import Source
from .jobs import Bench, Exam, Job, Workbench

Positive = Annotated[int, msgspec.Meta(ge=1)]
AtLeastOne = msgspec.Meta(min_length=1)

AXES = ("model", "task", "dataset", "train_on", "seed")


class Grid(Reading, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Every combination of these lists."""

    model: Annotated[list[str], AtLeastOne]
    task: Annotated[list[str], AtLeastOne]
    dataset: Annotated[list[str], AtLeastOne]
    train_on: Annotated[list[TrainOn], AtLeastOne]
    seed: Annotated[list[Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]], AtLeastOne]
    options: dict[str, Any] = msgspec.field(default_factory=dict)  # KEY or MODEL.KEY
    split: Literal["test", "validation"] = "test"
    limit: Positive | None = None
    train_limit: Positive | None = None
    device: Literal["auto", "cpu", "cuda"] = "auto"

    @property
    def reading(self) -> Reading:
        return Reading(**{name: getattr(self, name) for name in Reading.__struct_fields__})

    def sources(self) -> list[Source]:
        return [Source(dataset, self.split, self.reading) for dataset in self.dataset]


def make_grid(**given: Any) -> Grid:
    """A checked grid. One value stands for a list of one, and None for the default."""
    fields: dict[str, Any] = {"dataset": "mnist", "train_on": "incomplete", "seed": 0}
    fields |= {name: value for name, value in given.items() if value is not None}
    if unexpected := fields.keys() - Grid.__struct_fields__:
        raise unknown("key", min(unexpected), Grid.__struct_fields__)
    fields |= {axis: listed(fields[axis]) for axis in AXES if axis in fields} | understood(fields)
    fields["dataset"] = [
        os.fspath(one) if isinstance(one, os.PathLike) else one for one in fields["dataset"]
    ]
    try:
        return msgspec.convert(fields, Grid)
    except msgspec.ValidationError as error:
        raise UsageError(f"{error}.".replace("- at `$.", "for `")) from None


def listed(given: Any) -> list[Any]:
    """One value or several as a list without repeats."""
    if hasattr(given, "tolist"):  # a NumPy number or array
        given = given.tolist()
    values = list(given) if isinstance(given, list | tuple | range) else [given]
    return [value for index, value in enumerate(values) if value not in values[:index]]


def plan(grid: Grid, bench: Bench) -> list[Job]:
    """The valid combinations. Others are named and skipped, unless that leaves a name unused."""
    device = choose_device(grid.device)
    exams = bench.call(_exams, grid)  # before the models, which can take seconds to import
    chosen = bench.call(options_by_model, grid.model, grid.options)
    jobs: list[Job] = []
    skipped: dict[tuple[str, Exam], str] = {}
    for exam in exams:
        for model in grid.model:
            job = Job(model, exam, chosen[model], device)
            if reason := bench.call(_obstacle, job) or _objection(job, bench):
                skipped[model, exam] = reason
            else:
                jobs += [replace(job, exam=replace(exam, seed=seed)) for seed in grid.seed]
    models, tasks = {job.model for job in jobs}, {job.exam.task for job in jobs}
    for (model, exam), reason in skipped.items():
        if model not in models or exam.task not in tasks:
            raise UsageError(reason)
    for reason in dict.fromkeys(skipped.values()):
        say(f"Skipped: {reason}")
    # Tasks last, so that jobs which can share a fit follow each other.
    return sorted(jobs, key=lambda job: (*_data_of(job.exam), grid.model.index(job.model)))


def _data_of(exam: Exam) -> tuple[str, str, int]:
    return exam.dataset or "", exam.train_on or "", exam.seed


def _exams(bench: Workbench, grid: Grid) -> list[Exam]:
    tasks = {name: bench.task(name) for name in grid.task}
    for source in grid.sources():
        source.files(bench.registry)
    data = list(itertools.product(grid.dataset, grid.train_on))
    return [
        Exam(
            task=name,
            dataset=dataset,
            train_on=train_on,
            seed=grid.seed[0],
            split=grid.split,
            limit=grid.limit,
            train_limit=grid.train_limit,
            reading=grid.reading,
        )
        for name, task in tasks.items()
        for dataset, train_on in (data if task.uses_dataset else [(None, None)])
    ]


def options_by_model(
    bench: Workbench, models: Sequence[str], given: Mapping[str, Any]
) -> dict[str, dict[str, Any]]:
    """Each model's checked options, as JSON values. An option that no model takes is an error."""
    classes = {name: bench.registry.find("model", name).load() for name in models}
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
            own[name][option] = given[key]
    return {name: options.as_json(options.parse(cls, own[name])) for name, cls in classes.items()}


def _obstacle(bench: Workbench, job: Job) -> str | None:
    """Why the task rules a job out, if it does."""
    exam = job.exam
    cls: type[Model] = bench.registry.find("model", job.model).load()
    needs = bench.task(exam.task).needs
    if not any(query.offered_by(cls) for query in needs):
        methods = " or ".join(f"{query.method}()" for query in needs)
        return f"{job.model} cannot do {exam.task}, which needs {methods}."
    if exam.source:
        bench.splits(exam.source)  # data that will not load is no reason to skip
    try:
        bench.cases(exam)
    except UsageError as error:
        return str(error)
    return None


def _objection(job: Job, bench: Bench) -> str | None:
    """Why the model declines a job, if it does."""
    try:
        bench.call(Workbench.offer, job)
    except UsageError as error:
        subject = " on ".join(filter(None, [job.exam.task, job.exam.dataset]))
        return f"{job.model} cannot do {subject}: {error}"
    except (Exception, SystemExit):
        return None  # a fault in the model, not in the call: its run will record it
    return None
