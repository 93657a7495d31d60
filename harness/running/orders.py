"""Orders: jobs made ready to hand to a worker, which gives a record whatever becomes of it."""

import dataclasses
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import msgspec

from ..errors import UsageError, WorkerError
from ..results import records
from ..results.records import Record
from ..support.hashing import digest
from ..support.progress import say
from .jobs import Bench, Job, Workbench
from .runner import Runner, failed


@dataclasses.dataclass(frozen=True)
class Order:
    job: Job
    outline: Record  # becomes the record if the worker is lost
    stored: Record | None  # an earlier result, which stands if the worker arrives at its key
    fit: str | None  # the same for orders that can share a fit


Keep = Callable[[Order, Record], None]


def place(jobs: list[Job], bench: Bench, out: Path, force: bool) -> list[Order]:
    """An order for each distinct run, in the order of the jobs."""
    outlines = {}
    # A protocol is the same for every seed, so the cases of one seed serve for all.
    exams = [dataclasses.replace(job.exam, seed=jobs[0].exam.seed) for job in jobs]
    # The workbench keeps one dataset and one set of cases, so equal ones follow each other.
    for index in sorted(range(len(jobs)), key=lambda at: repr((exams[at].source, exams[at]))):
        outlines[index] = bench.call(_outline, dataclasses.replace(jobs[index], exam=exams[index]))
    orders: dict[Path, Order] = {}
    for index, job in enumerate(jobs):
        outline, training = outlines[index]
        outline = msgspec.structs.replace(outline, seed=job.exam.seed)
        path = records.path_of(outline, out)
        fit = training and digest(job.model, training, job.exam.seed, job.device, job.exam.source)
        stored = None if force else records.find(path)
        orders.setdefault(path, Order(job, outline, stored, fit))
    return list(orders.values())


def batches(orders: list[Order]) -> list[list[Order]]:
    """Orders that share a fit stay together, for one worker. A model's batches are adjacent."""
    groups = defaultdict(list)
    for index, order in enumerate(orders):
        groups[order.fit or index].append(order)
    models = list(dict.fromkeys(order.job.model for order in orders))
    return sorted(groups.values(), key=lambda batch: models.index(batch[0].job.model))


def carry_out(order: Order, bench: Bench) -> Record:
    described, stored = order.outline, order.stored
    try:
        # A call of its own, so that imports and loading data do not count against the timeout.
        described = bench.call(_describe, order.job)
        if stored and stored.status == "ok" and stored.key and stored.key == described.key:
            return stored
        say(f"Running {order.job}")
        return bench.call(_run, order.job, described)
    except (UsageError, WorkerError) as error:
        return failed(described, str(error))


def _outline(bench: Workbench, job: Job) -> tuple[Record, str | None]:
    """With a digest of what the fit is given, where there is one."""
    runner = Runner(bench)
    training = bench.cases(job.exam).train is not None and bench.training_digest(job.exam).data
    return runner.outline(job), digest(training, runner.fit_options(job)) if training else None


def _describe(bench: Workbench, job: Job) -> Record:
    return Runner(bench).describe(job)


def _run(bench: Workbench, job: Job, described: Record) -> Record:
    with bench.timed():
        return Runner(bench).run(job, described)
