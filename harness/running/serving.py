"""What running on this machine and on a cluster share: batches of jobs, served by one host."""

import pickle
from collections import defaultdict
from collections.abc import Callable, Iterable

from ..errors import UsageError, WorkerError
from ..results.records import Record, failed
from .datasets import Source
from .jobs import Job
from .runner import Runner
from .workers import Host

Keep = Callable[[Job, Record, bytes | None], None]  # a job, with the two parts of its `Result`


def batches_of(jobs: list[Job]) -> list[list[Job]]:
    """Group the jobs that share a fit, for one worker. A model's batches are adjacent."""
    groups = defaultdict(list)
    for job in jobs:
        groups[job.fit or job].append(job)
    models = list(dict.fromkeys(job.entrant.name for job in jobs))
    return sorted(groups.values(), key=lambda batch: models.index(batch[0].entrant.name))


def serve(jobs: Iterable[Job], host: Host, keep: Keep) -> None:
    """Run jobs in turn. Each gives a record, whatever becomes of its worker."""
    for job in jobs:
        try:
            if job.error:
                raise WorkerError(job.error)
            record, answers = host.call(Runner.run, job)
        except (UsageError, WorkerError) as error:
            record, answers = failed(job.outline, str(error)), None
        keep(job, record, answers)
        if record.error and job.entrant.device == "cuda":
            host.close()  # after one CUDA error, every later call in that process fails


def pickled_data(runner: Runner, sources: Iterable[Source | None]) -> bytes:
    """Read datasets, for another runner to take as `preloaded`."""
    return pickle.dumps({source: runner.preparer.data(source) for source in sources if source})
