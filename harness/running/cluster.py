"""Jobs on a dask.distributed cluster. Plugin files and data go out, and records come back."""

import contextlib
import logging
import tempfile
import time
import uuid
import zlib
from collections.abc import Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass, replace
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import dask
import msgspec
from distributed import Client, KilledWorker, get_worker

from ..errors import UsageError, summarise
from ..results.records import Record, failed
from ..support.environment import choose_device
from ..support.progress import say
from .jobs import Job
from .request import Workers
from .reuse.sources import neighbours
from .runner import Result, Runner
from .serving import Keep, batches_of, pickled_data, serve
from .sharing import own_gpu, share
from .workers import Host, host_for

POLL_SECONDS = 0.1


@dataclass(frozen=True)
class _Shipment:
    """The code that a node cannot be expected to have, and a check on the code that it must."""

    workers: Workers
    plugins: dict[str, dict[str, bytes]]  # a plugin's path -> its folder's files, by their paths
    installed: dict[tuple[str, str], str]  # by model and task
    topic: str  # where each record is announced, so that an interruption loses none of a batch


def run_on_cluster(
    jobs: list[Job], scheduler: str, workers: Workers, planner: Host, keep: Keep
) -> None:
    """Carry out every job, and give `keep` each record as soon as it arrives."""
    batches = batches_of(jobs)
    if any(job.scoring.keep_answers for job in jobs):  # those are too large to be announced
        batches = [[job] for job in jobs]
    shipment, waiting = _pack(jobs, workers, planner), dict(enumerate(jobs))
    numbers = {job: number for number, job in waiting.items()}
    arrivals: SimpleQueue[tuple[int, str, bytes | None]] = SimpleQueue()

    def take_arrivals() -> None:
        while not arrivals.empty():
            number, text, answers = arrivals.get()
            if job := waiting.pop(number, None):
                record = msgspec.json.decode(text, type=Record)
                if record != job.stored:  # the caller's checkout is the one that counts
                    record.provenance["commit"] = job.outline.provenance["commit"]
                keep(job, record, answers)

    with _connected(scheduler) as client:
        client.subscribe_topic(shipment.topic, lambda event: arrivals.put(event[1]))
        # Submitted, not scattered: the scheduler can then restore what a dead worker held.
        data = {
            source: client.submit(bytes, zlib.compress(planner.call(pickled_data, [source]), 1))
            for source in {job.problem.source for job in jobs}
        }
        sent = {}
        for batch in batches:
            work = _Batch({numbers[job]: job for job in batch}, shipment).run
            sent[client.submit(work, data[batch[0].problem.source], pure=False)] = batch
        say(f"Runs sent to the cluster: {len(jobs)}. Workers connected: {len(client.nthreads())}.")
        try:
            while sent:
                time.sleep(POLL_SECONDS)
                for future in [future for future in sent if future.done()]:
                    batch = sent.pop(future)
                    for job, (record, answers) in zip(batch, _results(future, batch), strict=True):
                        arrivals.put((numbers[job], record.to_json(), answers))
                take_arrivals()
        finally:
            take_arrivals()


def _results(future: Any, batch: list[Job]) -> list[Result]:
    try:
        return list(future.result())
    except KilledWorker:  # its own message holds an address, and records get published
        cause = "It killed its dask workers."
    except Exception as error:
        if future.status != "error":
            raise CancelledError from error
        cause = summarise(error)
    return [(failed(job.outline, cause), None) for job in batch]


@contextlib.contextmanager
def _connected(address: str) -> Iterator[Client]:
    """Connect quietly, since dask logs a traceback for each task that a lost link ends."""
    with contextlib.ExitStack() as exits:
        for logger in map(logging.getLogger, ("distributed", "distributed.client", "asyncio")):
            exits.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL + 1)
        exits.enter_context(
            dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"})
        )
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


def _pack(jobs: list[Job], workers: Workers, planner: Host) -> _Shipment:
    files = [path.resolve() for path in workers.plugins]
    folders = [path.parent for path in files]
    plugins = {
        f"{folders.index(path.parent)}/{path.name}": planner.call(lambda _, p: neighbours(p), path)
        for path in files
    }
    installed = {pair: planner.call(_installed, *pair) for pair in set(map(_names, jobs))}
    return _Shipment(workers, plugins, installed, f"harness-{uuid.uuid4().hex}")


def _names(job: Job) -> tuple[str, str]:
    return job.entrant.name, job.problem.task


def _installed(runner: Runner, model: str, task: str) -> str:
    return runner.code("model", model).installed + runner.code("task", task).installed


class _Batch:
    """What one dask task does. A plain class, because dask takes lists and data classes apart."""

    def __init__(self, jobs: dict[int, Job], shipment: _Shipment) -> None:
        self.jobs, self.shipment = jobs, shipment

    def run(self, data: bytes) -> list[Result]:
        node, shipment, results = get_worker(), self.shipment, list[Result]()
        task = node.state.tasks[node.get_current_task()]
        device = choose_device(next(iter(self.jobs.values())).entrant.device)
        jobs = [
            replace(one, entrant=replace(one.entrant, device=device)) for one in self.jobs.values()
        ]

        def send(job: Job, record: Record, answers: bytes | None) -> None:
            if answers is None:
                node.log_event(
                    shipment.topic, (list(self.jobs)[len(results)], record.to_json(), None)
                )
            results.append((record, answers))

        with (
            tempfile.TemporaryDirectory() as folder,
            own_gpu(device) as gpu,
            host_for(
                msgspec.structs.replace(shipment.workers, plugins=self._unpack(Path(folder))),
                zlib.decompress(data),
                environment=share(node.state.nthreads) | gpu,
                abandoned=lambda: task.state == "cancelled",
            ) as host,
        ):
            for model, name in map(_names, jobs):
                if host.call(_installed, model, name) != shipment.installed[model, name]:
                    raise UsageError(
                        f"The cluster has other code for {model}, {name} or harness "
                        "than the caller has. Install the same versions on both."
                    )
            serve(jobs, host, send)
        return results

    def _unpack(self, folder: Path) -> list[Path]:
        for plugin, files in self.shipment.plugins.items():
            for name, content in files.items():
                path = (folder / plugin).parent / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
        return [folder / plugin for plugin in self.shipment.plugins]
