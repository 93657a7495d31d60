"""Runs a request into a results folder, doing only what is not there yet."""

import dataclasses
import threading
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import msgspec

from ..errors import UsageError, WorkerError
from ..results import answers, private, records
from ..results.records import Record
from ..results.suites import Suite
from ..results.versions import outdated
from ..support.progress import say
from . import storing, suites
from .dispatch import run_here
from .jobs import Job
from .plan import plan
from .request import Models, Problems, Request, Scoring, Sweep, Workers
from .runner import Runner
from .serving import Keep
from .workers import Host, host_for


def sweep(
    request: Request, announce: Callable[[Record], object] = id, beside_published: bool = False
) -> tuple[list[Record], list[Record]]:
    """Run a request. Return its records in the order planned, and all that the folder now holds.

    Its own records keep the whole text of their errors, even where the stored ones do not.

    Args:
        request: What to run, and into which folder.
        announce: Gets each record as it is stored, once it is safely on disk.
        beside_published: Whether a suite's page ranks its rows among the published ones.
    """
    asked = request.part(Sweep)
    members, workers = suites.members_of(asked.suite, request.part(Workers))
    _check_cluster(asked, workers)
    # Even planning imports plugins, so it happens in a worker, which is then warm.
    with host_for(workers) as planner:
        try:
            planned = _plan(request, members, planner)
            made = suites.editions(members, request, planned, planner, beside_published)
        except WorkerError as error:
            raise UsageError(f"A plugin failed while it was being loaded. {error}") from None
        earlier = outdated(storing.check_folder(asked.out))
        jobs = _distinct([job for own in planned.values() for job in own], asked)
        done: dict[Job, Record] = {}
        lock = threading.Lock()

        def keep(job: Job, record: Record, answered: bytes | None) -> None:
            verb = "Failed:" if record.error else "Reused" if record == job.stored else "Finished"
            if record.run in earlier:  # its code is in use again, so it must count as the latest
                record = msgspec.structs.replace(record, finished=records.now())
            with lock:
                stored = storing.store(record, answered, asked.out)
                done[job] = private.without_pictures(record)
                count = f"[{len(done)}/{len(jobs)}] " if len(jobs) > 1 else ""
                say(f"{count}{verb} {job}" + (f": {record.error}" if record.error else ""))
                announce(stored)

        _carry_out(jobs, asked.scheduler, workers, planner, keep)
        return [done[job] for job in jobs], storing.publish(asked.out, made, workers)


def _check_cluster(asked: Sweep, workers: Workers) -> None:
    if asked.scheduler and workers.jobs != 1:
        raise UsageError("Give --jobs or --scheduler: a cluster has its own number of workers.")
    if asked.scheduler and not find_spec("distributed"):
        raise UsageError("--scheduler needs dask: pip install 'dask[distributed]'.")


def _plan(request: Request, members: dict[str, Suite], planner: Host) -> dict[str, list[Job]]:
    """Return the jobs of each suite that is run. Without a suite, its name is empty."""
    asked, planned = request.part(Sweep), {name: list[Job]() for name in members}
    grids = suites.expand(members, request, planner) if asked.suite else [("", request)]
    for name, grid in grids:
        planner.call(_check_data_is_elsewhere, problems := grid.part(Problems), asked.out)
        planned[name] += plan(
            grid.part(Models),
            problems,
            grid.part(Scoring),
            planner,
            in_suite=bool(asked.suite),
            on_cluster=bool(asked.scheduler),
        )
    if not any(planned.values()):
        raise UsageError("Every model declined its data.")
    return planned


def _check_data_is_elsewhere(runner: Runner, problems: Problems, out: Path) -> None:
    for source in map(problems.source, problems.dataset):
        if source.files(runner.registry):
            source.check_apart(runner.registry, out)


def _distinct(jobs: list[Job], asked: Sweep) -> list[Job]:
    """Keep one job for each record's file, and give it the record that is stored there."""
    found: dict[Path, Job] = {}
    for job in jobs:
        if (path := records.path_of(job.outline, asked.out)) not in found:
            stored = None if asked.force else records.find(path)
            kept = bool(stored and answers.are_kept(stored, asked.out))
            found[path] = dataclasses.replace(job, force=asked.force, stored=stored, answered=kept)
    return list(found.values())


def _carry_out(
    jobs: list[Job], scheduler: str | None, workers: Workers, planner: Host, keep: Keep
) -> None:
    if scheduler:
        from .cluster import run_on_cluster  # it loads dask

        run_on_cluster(jobs, scheduler, workers, planner, keep)
    else:
        run_here(jobs, workers, planner, keep)
