"""Runs a request into a results folder, doing only what is not there yet."""

import dataclasses
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path

import msgspec

from ..errors import UsageError, WorkerError
from ..reports import pages, site
from ..results import answers, editions, private, records
from ..results.editions import Edition
from ..results.records import Record, Seconds
from ..results.versions import outdated
from ..support.folders import locked, writing_to
from ..support.progress import say
from . import suites
from .dispatch import dispatch
from .jobs import Job
from .plan import plan
from .request import Request
from .runner import Runner
from .workers import Place, place_for


def sweep(
    request: Request,
    announce: Callable[[Record], object] = id,
    place: Place | None = None,
    beside_published: bool = False,
) -> tuple[list[Record], list[Record]]:
    """Run a request. Return its records in the order planned, and all that the folder now holds.

    Its own records keep the whole text of their errors, even where the stored ones do not.

    Args:
        request: What to run, and into which folder.
        announce: Gets each record as it is stored, once it is safely on disk.
        place: Where to plan. By default, where the request asks.
        beside_published: Whether a suite's page ranks its rows among the published ones.
    """
    members, request = suites.members_of(request)
    out = request.out
    # Even planning imports plugins, so it happens in a worker, which is then warm.
    with place or place_for(request) as planner:
        try:
            planned: dict[str, list[Job]] = {name: [] for name in members}
            for name, one in suites.expand(members, request, planner):
                planner.call(_check_data_is_elsewhere, one)
                planned[name] += plan(one, planner)
        except WorkerError as error:
            raise UsageError(f"A plugin failed while it was being loaded. {error}") from None
        if not any(planned.values()):
            raise UsageError("Every model declined its data.")
        earlier = outdated(_check_folder(out))
        jobs = _distinct([job for own in planned.values() for job in own], request)
        done: dict[Job, Record] = {}
        lock = threading.Lock()

        def keep(job: Job, record: Record, answered: bytes | None) -> None:
            verb = "Failed:" if record.error else "Reused" if record == job.stored else "Finished"
            if record.run in earlier:  # its code is in use again, so it must count as the latest
                record = msgspec.structs.replace(record, finished=records.now())
            if record.outside:  # reading its answers says nothing of the model's speed
                record = msgspec.structs.replace(record, seconds=Seconds(0, request.seconds or 0))
            with lock:
                stored = _store(record, answered, out)
                done[job] = private.without_pictures(record)
                count = f"[{len(done)}/{len(jobs)}] " if len(jobs) > 1 else ""
                say(f"{count}{verb} {job}" + (f": {record.error}" if record.error else ""))
                for name, error in record.lost.items():
                    say(f"The metric {name} failed, and has no column: {error}")
                announce(stored)

        dispatch(jobs, request, planner, keep)
        made = {
            name: suites.edition(member, request, planned[name], beside_published)
            for name, member in members.items()
            if member.has_page or member.parts
        }
        return [done[job] for job in jobs], publish(out, made)


def publish(out: Path, made: dict[str, Edition]) -> list[Record]:
    """Draw a folder's pages, and return its records."""
    # Read under the lock, so that the last page written has seen every command's records.
    with writing_to(out), locked(out / ".lock", f"Waiting for another command to draw {out}"):
        if made:
            editions.remember(out, made)
        site.publish(everything := records.read_all(out), [out], out, pages.View())
    say(f"Records, pictures and {pages.PAGE} are in {out}")
    for name, edition in made.items():
        if edition.suite.has_page:
            say(f"The page of {name} is {out / edition.page(name)}")
    return everything


def _distinct(jobs: list[Job], request: Request) -> list[Job]:
    """Keep one job for each record's file, and give it the record that is stored there."""
    found: dict[Path, Job] = {}
    for job in jobs:
        assert job.outline
        if (path := records.path_of(job.outline, request.out)) not in found:
            stored = None if request.force else records.find(path)
            kept = bool(stored and answers.are_kept(stored, request.out))
            found[path] = dataclasses.replace(job, stored=stored, answered=kept)
    return list(found.values())


def _store(whole: Record, answered: bytes | None, out: Path) -> Record:
    """Write a record, and return it as it is stored: with nothing that shows private data."""
    record = private.publishable(whole)
    try:
        with writing_to(out):
            private.keep(whole, out)
            records.write(record, out)
            answers.store(answered, record, out)
        return record
    except UsageError:
        say(f"This record was not stored. Save it as a .json file:\n{record.to_json()}")
        raise


def _check_data_is_elsewhere(runner: Runner, request: Request) -> None:
    for dataset in request.dataset:
        if (source := request.source(dataset)).files(runner.registry):
            source.check_apart(request.out)


def _check_folder(out: Path) -> list[Record]:
    """Find out now, not after training, if results cannot be written or read back."""
    with writing_to(out):
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=out, prefix=".", buffering=0) as probe:
            probe.write(b"A full disk still has room for an empty file.")
    editions.read(out)
    pages.check_free(out)
    return records.read_all(out)
