"""Hands jobs to this process, or to workers on this machine."""

import itertools
import threading

from ..support.progress import say
from .datasets import Source
from .jobs import Job
from .request import Workers
from .runner import Runner
from .serving import Keep, batches_of, pickled_data, serve
from .sharing import cores, own_gpu, share
from .workers import Host, host_for


def run_here(jobs: list[Job], workers: Workers, planner: Host, keep: Keep) -> None:
    """Carry out every job, and give `keep` each record as soon as it is made, from any thread."""
    batches = batches_of(jobs)
    count = min(workers.jobs, len(batches))
    # A model may change global settings, such as torch's precision, so no two share a worker.
    if count == 0 or (count == 1 and planner.call(lambda one: len(one.fitter.imported)) == 1):
        serve(itertools.chain(*batches), planner, keep)
    else:
        preloaded = planner.call(_slow_to_read, {job.problem.source for job in jobs})
        planner.close()
        _run_on_workers(batches, workers, preloaded, count, keep)


def _run_on_workers(
    batches: list[list[Job]], workers: Workers, preloaded: bytes, wanted: int, keep: Keep
) -> None:
    """Run on several workers, each of which takes the next batch when it is free."""
    from concurrent.futures import ThreadPoolExecutor, as_completed

    if (count := min(wanted, cores()) if wanted > 1 else 1) < wanted:
        say(f"--jobs {workers.jobs} is lowered to {count}, the number of cores available.")
    device = max(batch[0].entrant.device for batch in batches)  # "cuda", if any has it
    remaining, stop = iter(batches), threading.Event()

    def work() -> None:
        own = itertools.chain.from_iterable(remaining)
        for _, of_one_model in itertools.groupby(own, lambda job: job.entrant.name):
            with own_gpu(device) as gpu:
                settings = {"environment": share(count) | gpu, "abandoned": stop.is_set}
                with host_for(workers, preloaded, **settings) as host:
                    serve(of_one_model, host, keep)

    with ThreadPoolExecutor(count) as threads:
        try:
            for future in as_completed([threads.submit(work) for _ in range(count)]):
                future.result()
        finally:
            stop.set()


def _slow_to_read(runner: Runner, sources: set[Source | None]) -> bytes:
    """Read folders and archives once: decoding their files takes longer than handing them over."""
    paths = {source: source.files(runner.registry) for source in sources if source}
    slow = (one for one, path in paths.items() if path and (path.is_dir() or path.suffix == ".zip"))
    return pickled_data(runner, slow)
