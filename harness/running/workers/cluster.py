"""Workers of a dask.distributed cluster. Plugin files and data go out, and records come back."""

import contextlib
import itertools
import logging
import os
import pickle
import sys
import tempfile
import threading
import time
import uuid
import zlib
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass, replace
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import dask
import msgspec
from distributed import Client, KilledWorker, get_worker

from ...errors import UsageError, summarise
from ...results.records import Record
from ...support.environment import choose_device
from ...support.progress import say
from ...support.watching import opened
from ..datasets import Source
from ..jobs import Bench, Job, Kit, Workbench
from ..orders import Keep, Order, batches
from ..runner import failed
from ..sources import is_library, package_data, sources_of
from .local import serve, share
from .process import POLL_SECONDS, Worker

SETTINGS = {"distributed.admin.large-graph-warning-threshold": "1TB"}

# A number for each thread of a dask worker, which decides the GPU that it gets.
_slots: defaultdict[int, int] = defaultdict(itertools.count().__next__)


@dataclass(frozen=True)
class Parcel:
    """The code that a worker cannot be expected to have, and a check on the code that it must."""

    plugins: dict[str, dict[str, bytes]]  # a plugin's path -> its folder's files, by their paths
    classes: tuple[type, ...]
    fingerprints: dict[tuple[str, str], str]  # by model and task
    force: bool
    timeout: float | None

    def unpack(self, folder: Path) -> Kit:
        for plugin, files in self.plugins.items():
            for name, content in files.items():
                path = (folder / plugin).parent / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
        return Kit(
            tuple(folder / plugin for plugin in self.plugins), self.classes, force=self.force
        )


def run_on_cluster(
    orders: list[Order], kit: Kit, planner: Bench, address: str, timeout: float | None, keep: Keep
) -> None:
    parcel, topic = _pack(orders, kit, planner, timeout), f"harness-{uuid.uuid4().hex}"
    todo = batches(orders)
    # Each record is sent as soon as it is made, so that an interruption loses none of a batch.
    arrivals: SimpleQueue[tuple[int, int, str]] = SimpleQueue()
    waiting = {(b, o): order for b, batch in enumerate(todo) for o, order in enumerate(batch)}

    def take(batch: int, place: int, record: Record) -> None:
        if order := waiting.pop((batch, place), None):
            commit = {"commit": order.outline.provenance["commit"]}  # the caller's checkout
            if record != order.stored:
                record = msgspec.structs.replace(record, provenance=record.provenance | commit)
            keep(order, record)

    def take_arrivals() -> None:
        while not arrivals.empty():
            batch, place, text = arrivals.get()
            take(batch, place, msgspec.json.decode(text, type=Record))

    with _connected(address) as client:
        client.subscribe_topic(topic, lambda event: arrivals.put(event[1]))
        # Submitted, not scattered: the scheduler can then restore what a dead worker held.
        data = {
            source: client.submit(bytes, planner.call(_compressed_data, source))
            for source in {order.job.exam.source for order in orders}
        }
        sent = {
            number: client.submit(
                _Batch(batch, parcel, topic, number).run, data[batch[0].job.exam.source], pure=False
            )
            for number, batch in enumerate(todo)
        }
        say(
            f"Runs sent to the cluster: {len(orders)}. Workers connected: {len(client.nthreads())}."
        )
        try:
            while sent:
                time.sleep(POLL_SECONDS)
                take_arrivals()
                for number in [number for number, future in sent.items() if future.done()]:
                    for place, record in enumerate(_results(sent.pop(number), todo[number])):
                        take(number, place, record)
        finally:
            take_arrivals()


def _results(future: Any, batch: list[Order]) -> list[Record]:
    try:
        return list(future.result())
    except KilledWorker:  # its own message holds an address, and records get published
        return [failed(order.outline, "It killed its dask workers.") for order in batch]
    except Exception as error:
        if future.status != "error":
            raise CancelledError from error
        return [failed(order.outline, summarise(error)) for order in batch]


@contextlib.contextmanager
def _connected(address: str) -> Iterator[Client]:
    """dask logs a traceback for each of its own tasks that a lost connection ends."""
    with contextlib.ExitStack() as exits:
        for logger in map(logging.getLogger, ("distributed", "distributed.client", "asyncio")):
            exits.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL + 1)
        exits.enter_context(dask.config.set(SETTINGS))
        try:
            client = exits.enter_context(Client(address, set_as_default=False))
        except (OSError, ValueError) as error:
            raise UsageError(f"Cannot reach a dask scheduler at {address}: {error}") from None
        try:
            yield client
        except Exception as error:
            if client.status == "running" and not isinstance(error, CancelledError | OSError):
                raise
            raise UsageError(
                f"Lost the scheduler at {address}. Finished runs are kept: run this again."
            ) from None


def _pack(orders: list[Order], kit: Kit, planner: Bench, timeout: float | None) -> Parcel:
    files = [path.resolve() for path in kit.plugins]
    folders = [path.parent for path in files]
    jobs = {(order.job.model, order.job.exam.task): order.job for order in orders}
    return Parcel(
        {f"{folders.index(p.parent)}/{p.name}": planner.call(_neighbours, p) for p in files},
        kit.classes,
        {names: planner.call(_fingerprint, job) for names, job in jobs.items()},
        kit.force,
        timeout,
    )


def _neighbours(bench: Workbench, plugin: Path) -> dict[str, bytes]:
    """A plugin file, and the files beside it that it imports, names or has read."""
    names = (
        name for name, m in list(sys.modules.items()) if vars(m).get("__file__") == str(plugin)
    )
    found = sources_of(names, ())
    files = {plugin, *found.modules.values(), *package_data(found.modules.values())}
    files |= found.mentioned | {Path(name) for one in files for name in opened.get(str(one), ())}
    return {
        path.relative_to(plugin.parent).as_posix(): path.read_bytes()
        for path in map(Path, map(os.path.normpath, files))
        if path.is_relative_to(plugin.parent) and path.is_file() and not is_library(path)
    }


def _compressed_data(bench: Workbench, source: Source | None) -> bytes:
    splits = {source: bench.splits(source)} if source else {}
    return zlib.compress(pickle.dumps(splits), level=1)


def _fingerprint(bench: Workbench, job: Job) -> str:
    return bench.code("model", job.model).installed + bench.code("task", job.exam.task).installed


class _Batch:
    """What one dask task does. A plain class, because dask takes lists and data classes apart."""

    def __init__(self, orders: list[Order], parcel: Parcel, topic: str, number: int) -> None:
        self.orders, self.parcel, self.topic, self.number = orders, parcel, topic, number

    def run(self, data: bytes) -> list[Record]:
        host = get_worker()
        task = host.state.tasks[host.get_current_task()]
        device = choose_device(self.orders[0].job.device)
        orders = [replace(order, job=replace(order.job, device=device)) for order in self.orders]
        environment = share(_slots[threading.get_ident()], host.state.nthreads, device == "cuda")
        records: list[Record] = []

        def send(order: Order, record: Record) -> None:
            host.log_event(self.topic, (self.number, len(records), record.to_json()))
            records.append(record)

        with tempfile.TemporaryDirectory() as folder:
            splits = pickle.loads(zlib.decompress(data))
            kit = replace(self.parcel.unpack(Path(folder)), splits=splits)
            with Worker(
                kit.workbench, self.parcel.timeout, environment, lambda: task.state == "cancelled"
            ) as worker:
                for job in (order.job for order in orders):
                    self._check_code(job, worker)
                serve(orders, worker, send)
        return records

    def _check_code(self, job: Job, worker: Worker) -> None:
        if worker.call(_fingerprint, job) != self.parcel.fingerprints[job.model, job.exam.task]:
            raise UsageError(
                f"The cluster has other code for {job.model}, {job.exam.task} or harness than "
                "the caller has. Install the same versions on both."
            )
