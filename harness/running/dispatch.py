"""Hands jobs to this process, to workers on this machine or to a cluster."""

import contextlib
import getpass
import itertools
import os
import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ..errors import UsageError, WorkerError
from ..results.records import Record, failed
from ..support.environment import gpus
from ..support.folders import slug
from ..support.progress import say
from .datasets import Source
from .jobs import Job
from .request import Request
from .runner import Loaded, Runner
from .workers import Place, place_for

Keep = Callable[[Job, Record, bytes | None], None]  # a job, with the two parts of its `Result`

THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


def dispatch(jobs: list[Job], request: Request, planner: Place, keep: Keep) -> None:
    """Carry out every job, and give `keep` each record as soon as it is made, from any thread."""
    batches = _batches(jobs)
    count = min(request.jobs, len(batches))
    if request.scheduler:
        from .cluster import run_on_cluster

        run_on_cluster(batches, request, planner, keep)
    # A model may change global settings, such as torch's precision, so no two share a worker.
    elif count == 0 or (count == 1 and planner.call(lambda runner: len(runner.models)) == 1):
        serve(itertools.chain(*batches), planner, keep)
    else:
        loaded = planner.call(_slow_to_read, {job.source for job in jobs})
        planner.close()
        _run_locally(batches, request, loaded, count, keep)


def serve(jobs: Iterable[Job], place: Place, keep: Keep) -> None:
    """Run jobs in turn. Each gives a record, whatever becomes of its worker."""
    for job in jobs:
        assert job.outline
        try:
            if job.error:
                raise WorkerError(job.error)
            record, answers = place.call(Runner.run, job)
        except (UsageError, WorkerError) as error:
            record, answers = failed(job.outline, str(error)), None
        keep(job, record, answers)
        if record.error and job.request.device == "cuda":
            place.close()  # after one CUDA error, every later call in that process fails


def share(count: int) -> dict[str, str]:
    """The environment that keeps one of `count` workers to its part of the cores."""
    if count == 1:
        return {}
    limits = [os.environ.get(name, "") for name in THREAD_LIMITS]
    threads = min([cores() // count, *map(int, filter(str.isdecimal, limits))])
    environment = dict.fromkeys(THREAD_LIMITS, str(max(threads, 1)))
    return environment | {"TERM": "dumb"}  # progress bars would draw over each other


@contextlib.contextmanager
def own_gpu(device: str) -> Iterator[dict[str, str]]:
    """The environment that gives a worker the visible GPU that the fewest others have taken.

    Workers on one node may belong to different processes, so each holds a lock on its place.
    """
    from filelock import FileLock, Timeout

    if device != "cuda":
        yield {}
        return
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    devices = visible.split(",") if visible else list(map(str, range(gpus())))
    for turn, name in ((turn, name) for turn in itertools.count() for name in devices):
        path = Path(tempfile.gettempdir(), f"harness-gpu-{slug(getpass.getuser(), name)}-{turn}")
        try:
            lock = FileLock(path).acquire(blocking=False)
        except Timeout:
            continue
        with lock:
            yield {"CUDA_VISIBLE_DEVICES": name}
        return


def cores() -> int:
    """How many cores this process may use, within any limit of its container."""
    from joblib import cpu_count

    return int(cpu_count())


def _batches(jobs: list[Job]) -> list[list[Job]]:
    """Group the jobs that share a fit, for one worker. A model's batches are adjacent."""
    groups = defaultdict(list)
    for job in jobs:
        groups[job.fit or job].append(job)
    models = list(dict.fromkeys(job.model for job in jobs))
    return sorted(groups.values(), key=lambda batch: models.index(batch[0].model))


def _run_locally(
    batches: list[list[Job]], request: Request, loaded: Loaded, wanted: int, keep: Keep
) -> None:
    """Run on several workers, each of which takes the next batch when it is free."""
    from concurrent.futures import ThreadPoolExecutor, as_completed

    if (count := min(wanted, cores()) if wanted > 1 else 1) < wanted:
        say(f"--jobs {request.jobs} is lowered to {count}, the number of cores available.")
    device = max(batch[0].request.device for batch in batches)  # "cuda", if any has it
    remaining, stop = iter(batches), threading.Event()

    def work() -> None:
        own = itertools.chain.from_iterable(remaining)
        for _, of_one_model in itertools.groupby(own, lambda job: job.model):
            with (
                own_gpu(device) as gpu,
                place_for(
                    request, loaded, environment=share(count) | gpu, abandoned=stop.is_set
                ) as place,
            ):
                serve(of_one_model, place, keep)

    with ThreadPoolExecutor(count) as threads:
        try:
            for future in as_completed([threads.submit(work) for _ in range(count)]):
                future.result()
        finally:
            stop.set()


def _slow_to_read(runner: Runner, sources: set[Source | None]) -> Loaded:
    """Read the folders of pictures once: decoding takes far longer than handing them over."""
    return {
        source: runner.data(source)
        for source in filter(None, sources)
        if (path := source.files(runner.registry)) and (path.is_dir() or path.suffix == ".zip")
    }
