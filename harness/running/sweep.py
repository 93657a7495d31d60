"""Runs grids and suites into a results folder, doing only what is not there yet."""

import contextlib
import sys
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec

from ..contract.interfaces import Model
from ..errors import UsageError, WorkerError
from ..reports import pages
from ..results import editions, records
from ..results.editions import Edition
from ..results.records import Record
from ..results.versions import outdated
from ..support.folders import check_apart, locked, writing_to
from ..support.progress import say
from . import suites
from .datasets import Source
from .jobs import Bench, Job, Kit, Splits, Workbench
from .orders import Order, batches, carry_out, place
from .planning import Grid, listed, plan
from .runner import now
from .suites import Suite


@dataclass(frozen=True, kw_only=True)
class Sweep:
    """What to run, where and how."""

    given: Mapping[str, Any]  # the fields of a grid that the caller set
    suite: str | Path | None = None
    kit: Kit
    out: Path = Path("results")
    force: bool = False
    jobs: int = 1  # worker processes; 0 for none
    scheduler: str | None = None
    timeout: float | None = None

    def __post_init__(self) -> None:
        if self.suite is None and not {"model", "task"} <= self.given.keys():
            raise UsageError("Give --model and --task, or a --suite. `harness list` has the names.")
        if self.jobs < 0 or not (self.timeout is None or self.timeout > 0):
            raise UsageError("--jobs must be 0 or more, and --timeout more than 0.")
        if self.scheduler and self.jobs != 1:
            raise UsageError("Give --jobs or --scheduler: a cluster has its own number of workers.")
        if self.timeout and not self.jobs:
            raise UsageError("--timeout needs a worker to stop, and --jobs 0 has none.")
        if self.scheduler and not find_spec("distributed"):
            raise UsageError("--scheduler needs dask: pip install 'dask[distributed]'")


def run(
    model: str | type[Model] | Sequence[str | type[Model]] | None = None,
    task: str | Sequence[str] | None = None,
    *,
    dataset: Path | str | Sequence[Path | str] | None = None,
    train_on: str | Sequence[str] | None = None,
    seed: int | Sequence[int] | None = None,
    options: Mapping[str, Any] | None = None,
    limit: int | None = None,
    train_limit: int | None = None,
    split: str | None = None,
    levels: int | None = None,
    resize: int | str | tuple[int, int] | None = None,
    layout: str | None = None,
    value_range: str | tuple[float, float] | None = None,
    device: str | None = None,
    suite: str | Path | None = None,
    plugins: Path | str | Sequence[Path | str] = (),
    out: Path | str = "results",
    force: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
) -> list[Record]:
    """Do what `harness run` does, and return a record for each run.

    A mistake in the call raises `UsageError` before any work starts. A model that fails gives a
    record whose `status` is "failed". Models run in a worker process, unless `jobs` is 0. That is
    the default for a class given as `model`, which may rely on this process's state.
    """
    models = [] if model is None else listed(model)
    classes = tuple(one for one in models if isinstance(one, type))
    if jobs is None:
        jobs = 0 if classes and timeout is None and scheduler is None else 1
    given = {
        "model": [getattr(one, "__name__", one) for one in models] or None,
        "task": task,
        "dataset": dataset,
        "train_on": train_on,
        "seed": seed,
        "options": options,
        "limit": limit,
        "train_limit": train_limit,
        "split": split,
        "levels": levels,
        "resize": resize,
        "layout": layout,
        "value_range": value_range,
        "device": device,
    }
    sweep = Sweep(
        given={name: value for name, value in given.items() if value is not None},
        suite=suite,
        kit=Kit(tuple(map(Path, listed(plugins))), classes),
        out=Path(out),
        force=force,
        jobs=jobs,
        scheduler=scheduler,
        timeout=timeout,
    )
    with contextlib.redirect_stdout(sys.stderr):
        return execute(sweep)[0]


def execute(
    sweep: Sweep, announce: Callable[[Record], None] = lambda record: None
) -> tuple[list[Record], list[Record]]:
    """Each run's record in the order planned, and all the records that are now in the folder.

    `announce` gets a record once it is safely on disk.
    """
    from .workers.local import run_locally, serve
    from .workers.process import Worker

    suite = suites.load(sweep.suite) if sweep.suite else Suite(runs=[dict(sweep.given)])
    members = suite.members(Path(sweep.suite or "").stem)
    kit = replace(
        sweep.kit, plugins=(*sweep.kit.plugins, *map(Path, suite.plugins)), force=sweep.force
    )
    with Worker(kit.workbench, sweep.timeout) as worker:
        # Even planning imports plugins, so it happens in the worker, which is then warm.
        planner = worker if sweep.jobs else kit.workbench()
        jobs, orders = _plan(sweep, members, planner)
        ledger = _Ledger(sweep.out, len(orders), announce)
        in_turn = [order for batch in batches(orders) for order in batch]
        imported = {model for member in members.values() for model in member.models()}
        if sweep.scheduler:
            from .workers.cluster import run_on_cluster

            run_on_cluster(orders, kit, planner, sweep.scheduler, sweep.timeout, ledger.keep)
        elif not sweep.jobs:
            for order in in_turn:
                ledger.keep(order, carry_out(order, planner))
        elif len(imported) == 1 and 1 in (sweep.jobs, len(batches(orders))):
            serve(in_turn, worker, ledger.keep)
        else:
            sources = {order.job.exam.source for order in orders}
            kit = replace(kit, splits=worker.call(_loaded_folders, sources))
            worker.close()
            run_locally(orders, kit, sweep.jobs, sweep.timeout, ledger.keep)
        done = [ledger.records[id(order)] for order in orders]
        made = {
            name: Edition(
                suites.without_paths(member),
                suites.changes(sweep.given),
                frozenset((o.outline.board, o.outline.row) for o in orders if o.job in jobs[name]),
            )
            for name, member in members.items()
            if member.has_page or member.parts
        }
        return done, _publish(sweep.out, made)


def _plan(
    sweep: Sweep, members: dict[str, Suite], planner: Bench
) -> tuple[dict[str, list[Job]], list[Order]]:
    """Each member's jobs, and an order for each distinct one."""
    try:
        if sweep.suite:
            grids = suites.grids(members, sweep.given, planner)
        else:
            grids = {name: member.entries() for name, member in members.items()}
        jobs = {
            name: [job for grid in own for job in _jobs(grid, sweep, planner)]
            for name, own in grids.items()
        }
        _check_folder(sweep.out)
        every = [job for own in jobs.values() for job in own]
        return jobs, place(every, planner, sweep.out, sweep.force)
    except WorkerError as error:
        raise UsageError(f"A plugin failed while it was being loaded. {error}") from None


def _jobs(grid: Grid, sweep: Sweep, planner: Bench) -> list[Job]:
    planner.call(_check_data_is_elsewhere, grid, sweep.out)
    if not sweep.scheduler:
        return plan(grid, planner)
    # The devices that count are the cluster's, so each of its workers chooses for itself.
    jobs = plan(msgspec.structs.replace(grid, device="cpu"), planner)
    return [replace(job, device=grid.device) for job in jobs]


def _check_data_is_elsewhere(bench: Workbench, grid: Grid, out: Path) -> None:
    for source in grid.sources():
        if path := source.files(bench.registry):
            check_apart(path, out)


def _loaded_folders(bench: Workbench, sources: set[Source | None]) -> Splits:
    """Decoding pictures takes far longer than handing them to each worker."""
    return {
        source: bench.splits(source)
        for source in filter(None, sources)
        if (path := source.files(bench.registry)) and path.is_dir()
    }


class _Ledger:
    """Writes and announces records as they arrive, from any thread."""

    def __init__(self, out: Path, expected: int, announce: Callable[[Record], None]) -> None:
        self._out, self._expected, self._announce = out, expected, announce
        self._lock, self._outdated = threading.Lock(), outdated(records.read_all(out))
        self.records: dict[int, Record] = {}  # by the identity of the order

    def keep(self, order: Order, record: Record) -> None:
        verb = "Reused" if record == order.stored else "Finished"
        if record.run in self._outdated:  # its code is back, and is the latest again
            record = msgspec.structs.replace(record, finished=now())
        with self._lock:
            try:
                with writing_to(self._out):
                    records.write(record, self._out)
            except UsageError:
                say(f"This record was not stored. Save it as a .json file:\n{record.to_json()}")
                raise
            self.records[id(order)] = record
            count = f"[{len(self.records)}/{self._expected}] " if self._expected > 1 else ""
            if record.status == "failed":
                say(f"{count}Failed: {order.job}: {record.error}")
            else:
                say(f"{count}{verb} {order.job}")
            self._announce(record)


def _check_folder(out: Path) -> None:
    """Find out now, not after training, if results cannot be written or read back."""
    with writing_to(out):
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=out, prefix=".", buffering=0) as probe:
            probe.write(b"A full disk still has room for an empty file.")
    records.read_all(out)
    editions.read(out)
    pages.check_free(out)


def _publish(out: Path, made: dict[str, Edition]) -> list[Record]:
    # Read under the lock, so that the last page written has seen every command's records.
    with writing_to(out), locked(out / ".lock", f"Waiting for another command to draw {out}"):
        if made:
            editions.remember(out, made)
        pages.publish(everything := records.read_all(out), out)
    say(f"Records, pictures and {pages.PAGE} are in {out}")
    for name, edition in made.items():
        if edition.suite.has_page:
            say(f"The page of {name} is {out / edition.page(name)}")
    return everything
