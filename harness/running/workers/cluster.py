"""Workers of a dask.distributed cluster. Plugin files and data go out, and records come back."""

import itertools
import multiprocessing
import pickle
import tempfile
import threading
import zlib
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import dask
import msgspec
from distributed import Client, KilledWorker, as_completed, get_worker
from distributed.client import FutureCancelledError

from ...errors import UsageError, summarise
from ...results.records import Record
from ...support.environment import choose_device
from ...support.progress import say
from ..datasets import Source
from ..jobs import Bench, Job, Kit, Workbench
from ..orders import Keep, Order, batches
from ..runner import failed
from ..sources import fingerprint, neighbours
from .local import serve, share
from .process import Worker

# A number for each thread of a dask worker, which decides the GPU that it gets.
_slots: defaultdict[int, int] = defaultdict(itertools.count().__next__)


@dataclass(frozen=True)
class Parcel:
    """The code that a worker cannot be expected to have, and a check on the code that it must."""

    plugins: dict[str, dict[str, bytes]]  # a plugin's path -> its folder's files, by their paths
    classes: tuple[type, ...]
    fingerprints: dict[tuple[str, str], str]  # by model and task

    def unpack(self, folder: Path) -> Kit:
        for plugin, files in self.plugins.items():
            for name, content in files.items():
                path = (folder / plugin).parent / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
        return Kit(tuple(folder / plugin for plugin in self.plugins), self.classes)


def run_on_cluster(orders: list[Order], kit: Kit, planner: Bench, address: str, keep: Keep) -> None:
    parcel = _pack(orders, kit, planner)
    quiet = dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"})
    with quiet, _connect(address) as client:
        # Submitted, not scattered: the scheduler can then restore what a dead worker held.
        data = {
            source: client.submit(bytes, planner.call(_compressed_data, source))
            for source in {order.job.exam.source for order in orders}
        }
        sent = {
            client.submit(
                _Batch(batch, parcel).run, data[batch[0].job.exam.source], pure=False
            ): batch
            for batch in batches(orders)
        }
        say(
            f"Runs sent to the cluster: {len(orders)}. Workers connected: {len(client.nthreads())}."
        )
        for future in as_completed(sent, loop=client.loop):
            batch = sent.pop(future)
            try:
                records = future.result()
            except FutureCancelledError:
                raise UsageError(
                    f"Lost the scheduler at {address}. Finished runs are kept: run this again."
                ) from None
            except KilledWorker:  # its own message holds an address, and records get published
                records = [failed(order.outline, "It killed its dask workers.") for order in batch]
            except Exception as error:
                records = [failed(order.outline, summarise(error)) for order in batch]
            for order, record in zip(batch, records, strict=True):
                commit = {"commit": order.outline.provenance["commit"]}  # the caller's checkout
                if record != order.stored:
                    record = msgspec.structs.replace(record, provenance=record.provenance | commit)
                keep(order, record)


def _connect(address: str) -> Client:
    try:
        return Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot reach a dask scheduler at {address}: {error}") from None


def _pack(orders: list[Order], kit: Kit, planner: Bench) -> Parcel:
    files = [path.resolve() for path in kit.plugins]
    folders = [path.parent for path in files]
    jobs = {(order.job.model, order.job.exam.task): order.job for order in orders}
    return Parcel(
        {f"{folders.index(path.parent)}/{path.name}": neighbours(path) for path in files},
        kit.classes,
        {names: planner.call(_fingerprint, job) for names, job in jobs.items()},
    )


def _compressed_data(bench: Workbench, source: Source | None) -> bytes:
    splits = {source: bench.splits(source)} if source else {}
    return zlib.compress(pickle.dumps(splits), level=1)


def _fingerprint(bench: Workbench, job: Job) -> str:
    find = bench.registry.find
    return fingerprint(find("model", job.model), find("task", job.exam.task))


class _Batch:
    """What one dask task does. A plain class, because dask takes lists and data classes apart."""

    def __init__(self, orders: list[Order], parcel: Parcel) -> None:
        self.orders, self.parcel = orders, parcel

    def run(self, data: bytes) -> list[Record]:
        host = get_worker()
        task = host.state.tasks[host.get_current_task()]
        device = choose_device(self.orders[0].job.device)
        orders = [replace(order, job=replace(order.job, device=device)) for order in self.orders]
        environment = share(_slots[threading.get_ident()], host.state.nthreads, device == "cuda")
        # dask's workers are daemons, which may start no process. Ours end with their parent.
        multiprocessing.current_process().daemon = False
        records: list[Record] = []
        with tempfile.TemporaryDirectory() as folder:
            splits = pickle.loads(zlib.decompress(data))
            kit = replace(self.parcel.unpack(Path(folder)), splits=splits)
            with Worker(kit, environment, lambda: task.state == "cancelled") as worker:
                for job in (order.job for order in orders):
                    self._check_code(job, worker)
                serve(orders, worker, lambda _, record: records.append(record))
        return records

    def _check_code(self, job: Job, worker: Worker) -> None:
        if worker.call(_fingerprint, job) != self.parcel.fingerprints[job.model, job.exam.task]:
            raise UsageError(
                f"The cluster has other code for {job.model}, {job.exam.task} or harness than "
                "the caller has. Install the same versions on both."
            )
