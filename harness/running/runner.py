"""Carries out one job: fit, examine, record."""

import copy
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from ..contract import options
from ..contract.context import FitContext, OwnMasks
from ..contract.queries import Examinee
from ..errors import AnswerError, origin, summarise
from ..results.records import Record, Seconds
from ..support import seeding
from ..support.environment import provenance
from ..support.progress import log, reporter
from .datasets import public_name
from .fits import Fit, can_be_stored
from .jobs import Job, Workbench
from .keys import Keys, keys_of


class Runner:
    def __init__(self, bench: Workbench) -> None:
        self.bench = bench

    def outline(self, job: Job) -> Record:
        """All of a job's record that is known before it runs, but for its `key`."""
        exam, task = job.exam, self.bench.task(job.exam.task)
        cases = self.bench.cases(exam)
        protocol = {
            "task_version": task.version,
            "split": exam.split,
            "examples": cases.examples,
            "train_limit": exam.train_limit,
            **cases.protocol,
        }
        return Record(
            model=job.model,
            options=options.as_json(job.options),
            resolved_options=self._resolved_options(job),
            task=exam.task,
            dataset=exam.dataset and public_name(exam.dataset, self.bench.registry),
            train_on=exam.train_on,
            seed=exam.seed,
            examples=cases.examples,
            status="failed",
            rank_by=task.rank_by,
            protocol=options.as_json(protocol),
            provenance=provenance(job.device),
        )

    def describe(self, job: Job) -> Record:
        """The outline, with a digest of all that could change the result as its `key`."""
        keys = self.keys(job)
        return replace(self.outline(job), key=keys.of_run(), code=keys.code(job.exam.task))

    def keys(self, job: Job) -> Keys:
        exam, data = job.exam, None
        if exam.source:  # in case the task's protocol leaves out some of what it scores against
            train, test = self.bench.splits(exam.source)
            data = train.labels, test
        codes = self.bench.code("model", job.model), self.bench.code("task", exam.task)
        chosen = self._resolved_options(job), self.fit_options(job)
        training, scoring = self.bench.training_digest(exam), (self.outline(job).protocol, data)
        return keys_of(*codes, *chosen, exam.seed, job.device, training, scoring)

    def fit(self, job: Job) -> Fit:
        cases, keys = self.bench.cases(job.exam), self.keys(job)

        def fit() -> Fit:
            model, stream = self.bench.model(job), (job.exam.seed, "fit")
            if cases.train is None:
                return Fit(model, 0.0)
            seeding.seed_globals(*stream)
            corruption = cases.corruption and OwnMasks(cases.corruption)
            ctx = FitContext(
                seeding.generator(*stream), job.device, reporter(job.model), corruption
            )
            train, start = copy.deepcopy(cases.train), time.perf_counter()
            model.fit(train, ctx)
            return Fit(model, time.perf_counter() - start, lambda: ctx.looked_at_corruption)

        if cases.train is None or not keys.fit.known:
            return fit()
        if can_be_stored(self.bench.registry.find("model", job.model).load()):
            return self.bench.fits.from_disk(keys, fit, lambda: self.bench.model(job), job.model)
        return self.bench.fits.from_memory(keys, fit)

    def run(self, job: Job, described: Record) -> Record:
        """Whatever the model raises ends up in the record."""
        try:
            self.bench.offer(job)
            fit = self.fit(job)
            start = time.perf_counter()
            examinee = Examinee(fit.model, job.exam.seed, job.device, reporter(job.model))
            outcome = self.bench.task(job.exam.task).evaluate(self.bench.cases(job.exam), examinee)
            self.keys(job).remember()
            record = replace(
                self.describe(job),
                status="ok",
                metrics=outcome.metrics,
                figures=outcome.figures,
                seconds=Seconds(round(fit.seconds, 3), round(time.perf_counter() - start, 3)),
                finished=now(),
            )
            # A record that cannot be read back, with a NaN in it say, would block its folder.
            return msgspec.json.decode(record.to_json(), type=Record)
        except (Exception, SystemExit) as error:
            log.debug("%s failed", job, exc_info=True)
            return failed(described, _explain(error))

    def fit_options(self, job: Job) -> dict[str, Any]:
        """A fit that is kept in memory is a copy of the whole model, so there they all count."""
        cls = self.bench.registry.find("model", job.model).load()
        unread = cls.query_options if can_be_stored(cls) else ()
        return {k: value for k, value in self._resolved_options(job).items() if k not in unread}

    def _resolved_options(self, job: Job) -> dict[str, Any]:
        model = self.bench.registry.find("model", job.model)
        return options.as_json(options.resolve(model.load(), model.options | job.options))


def failed(described: Record, error: str) -> Record:
    """The message loses its local paths, and any characters that JSON cannot hold."""
    for folder, stand_in in (Path.cwd(), "."), (Path.home(), "~"):
        if folder != folder.parent:
            error = error.replace(str(folder), stand_in)
    error = "".join(char if char.isprintable() else " " for char in error)
    return replace(described, status="failed", error=error, finished=now())


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def _explain(error: BaseException) -> str:
    """The error and the last line of plugin code that it came through."""
    if isinstance(error, AnswerError):
        return summarise(error)
    return f"{summarise(error)} ({origin(error)})"
