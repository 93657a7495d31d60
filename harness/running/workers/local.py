"""Several workers on this machine."""

import itertools
import os
import threading
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed

from loky import cpu_count

from ...support.environment import gpus
from ...support.progress import say
from ..jobs import Kit
from ..orders import Keep, Order, batches, carry_out
from .process import Worker

THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


def run_locally(
    orders: list[Order], kit: Kit, wanted: int, timeout: float | None, keep: Keep
) -> None:
    """Each worker takes the next batch when it is free."""
    todo = batches(orders)
    count = min(wanted, len(todo), cpu_count())
    if count < min(wanted, len(todo)):
        say(f"--jobs {wanted} is lowered to {count}, the number of cores available.")
    on_gpu = any(order.job.device == "cuda" for order in orders)
    remaining, stop = iter(todo), threading.Event()

    def work(index: int) -> None:
        own = itertools.chain.from_iterable(remaining)
        # A model may change global settings, such as torch's precision, so none follows another.
        for _, of_one_model in itertools.groupby(own, lambda order: order.job.model):
            with Worker(kit.workbench, timeout, share(index, count, on_gpu), stop.is_set) as worker:
                serve(of_one_model, worker, keep)

    with ThreadPoolExecutor(count) as threads:
        try:
            for future in as_completed([threads.submit(work, index) for index in range(count)]):
                future.result()
        finally:
            stop.set()


def serve(orders: Iterable[Order], worker: Worker, keep: Keep) -> None:
    for order in orders:
        record = carry_out(order, worker)
        keep(order, record)
        if record.error and order.job.device == "cuda":
            worker.close()  # after one CUDA error, every later call in that process fails


def share(index: int, count: int, on_gpu: bool) -> dict[str, str]:
    """The environment that keeps one of `count` workers to its part of the machine."""
    if count == 1:
        return {}
    limits = [os.environ.get(name, "") for name in THREAD_LIMITS]
    threads = min([cpu_count() // count, *map(int, filter(str.isdecimal, limits))])
    environment = dict.fromkeys(THREAD_LIMITS, str(max(threads, 1)))
    environment["TERM"] = "dumb"  # progress bars would draw over each other
    if on_gpu:
        visible = os.environ.get("CUDA_VISIBLE_DEVICES")
        devices = visible.split(",") if visible else list(map(str, range(gpus())))
        environment["CUDA_VISIBLE_DEVICES"] = devices[index % len(devices)]
    return environment
