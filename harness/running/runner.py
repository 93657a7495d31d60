"""The runner: builds, fits, stores and examines a model, for every command."""

import contextlib
import copy
import dataclasses
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from ..contract import options
from ..contract.context import FitContext, OwnMasks
from ..contract.curves import Log
from ..contract.holes import second_holes
from ..contract.interfaces import Cases, Model, Setting, Task, check_handled
from ..contract.queries import Examinee
from ..errors import UsageError, explain, summarise
from ..results.records import Record, Seconds, failed, now, one_line
from ..support import seeding
from ..support.environment import provenance
from ..support.hashing import digest
from ..support.progress import log, reporter, say
from .datasets import Data, Source
from .jobs import Job
from .lending import Lent, is_worth_lending
from .listener import Listener
from .registry import Kind, Registry
from .request import Request
from .reuse.fits import Fit, Fits
from .reuse.keys import Code, Keys, Training, can_be_stored, of_metric

T = TypeVar("T")
Loaded = Mapping[Source, Data]
Result = tuple[Record, bytes | None]  # with the file of its answers, if they are to be kept


class Runner:
    """Carries out jobs in this process, and keeps the latest data, cases and fit for the next.

    Args:
        request: For its plugins and classes, and `force`.
        loaded: Datasets that the caller has read already.
        clock: Starts and stops the clock of `--timeout`.
    """

    def __init__(
        self, request: Request, loaded: Loaded | None = None, clock: Callable[[bool], Any] = bool
    ) -> None:
        self.request = request
        self.registry = Registry(request.plugins, request.classes)
        self.loaded = dict(loaded or {})
        self.models: set[str] = set()  # those that this process has imported
        self._said: set[str] = set()
        self._fits = Fits(not request.force, lambda: self.timed(False))
        self._clock, self._timed = clock, False
        self._latest: dict[Any, tuple[Any, Any]] = {}

    def run(self, job: Job) -> Result:
        """Carry a job out, unless its stored record stands and has all that is asked for."""
        keys, outline, asked = self.keys(job), self.outline(job), job.request
        added = {name: of_metric(self.code("metric", name)) for name in asked.metric}
        earlier = job.stored if job.stored and keys.stand_for(job.stored) else None
        if earlier and (job.answered or not asked.keep_answers):
            current = (earlier.added.get(name, "") == key.value() for name, key in added.items())
            if all(current):
                return earlier, None
        say(f"Running {job}")
        listener = Listener({name: key.code.cls for name, key in added.items()}, asked.keep_answers)
        try:
            record = self._examine(job, outline, listener)
            keys.remember()
            for key in added.values():
                key.remember()
            scores = listener.scores(record.metrics)
            versions = {name: added[name].value() or "" for name in scores}
            if earlier:  # the columns that were added to it before stay
                versions |= {name: one for name, one in earlier.added.items() if name not in added}
                scores |= {name: earlier.metrics[name] for name in versions.keys() - scores.keys()}
            errors = {name: one_line(error) for name, error in listener.errors.items()}
            record = replace(record, metrics=record.metrics | scores, added=versions, lost=errors)
            record = replace(record, key=keys.of_run(), code=keys.code(), finished=now())
            # A record that cannot be read back, with a NaN in it say, would block its folder.
            return msgspec.json.decode(record.to_json(), type=Record), listener.kept()
        except (Exception, SystemExit) as error:
            log.debug("%s failed", job, exc_info=True)
            return failed(replace(outline, code=keys.code()), explain(error)), None

    def _examine(self, job: Job, outline: Record, listener: Listener) -> Record:
        self.offer(job)
        fit = self.fit(job)
        model = self.examinee(job, fit, listener if listener.wanted else None)
        cases, start = self.cases(job), time.perf_counter()
        with self.timed():
            outcome = self.task(outline.task).evaluate(cases, model)
        seconds = Seconds(round(fit.seconds, 3), round(time.perf_counter() - start, 3))
        found: Any = {"metrics": outcome.metrics, "figures": outcome.figures, "curves": fit.curves}
        return replace(outline, status="ok", seconds=seconds, **found)

    def outline(self, job: Job) -> Record:
        """All of a job's record that is known before it runs."""
        assert job.task
        task, cases = self.task(job.task), self.cases(job)
        data = self.data(job.source) if job.source else None
        return Record(
            model=job.model,
            options=options.as_json(job.options),
            resolved_options=self._resolved_options(job),
            task=job.task,
            dataset=job.source.name(self.registry) if job.source else None,
            train_on=job.train_on,
            seed=job.seed,
            examples=cases.examples,
            repeats=data.repeats(cases.examples, job.request.train_limit) if data else 0,
            private=bool(data and not data.public),
            outside=getattr(self.model_class(job.model), "made_outside", False),
            reference=getattr(self.model_class(job.model), "reference", False) is True,
            status="failed",
            rank_by=cases.rank_by or task.rank_by,
            protocol=options.as_json(
                {
                    "task_version": task.version,
                    "split": job.request.split,
                    "examples": cases.examples,
                    "train_limit": job.request.train_limit,
                    **cases.protocol,
                }
            ),
            provenance=provenance(job.request.device),
            code=self.keys(job).code(),
        )

    def offer(self, job: Job, cases: Cases[Any] | None = None) -> None:
        """Show the model its kind of data. It declines with a `UsageError`."""
        cases = cases or self.cases(job)
        shown = self._own(cases.preview if cases.train is None else cases.train)
        self.model_class(job.model)
        with self.timed():
            check_handled(model := self.build(job), shown)
            model.accept(shown)

    def fit(self, job: Job) -> Fit:
        """A fitted model of the job's own, from an earlier fit where the keys allow it."""
        cases, keys = self.cases(job), self.keys(job)
        with self.timed():
            if cases.train is None or not keys.fit.known:
                return self.train(job, cases)
            if can_be_stored(self.model_class(job.model)):
                return self._fits.from_disk(
                    keys, lambda: self.train(job, cases), lambda: self.build(job), job.model
                )
            return self._fits.from_memory(keys, lambda: self.train(job, cases))

    def train(self, job: Job, cases: Cases[Any], copier: Callable[[Any], Any] | None = None) -> Fit:
        """A new fit, on a copy of the training data."""
        model = self.build(job)
        if cases.train is None:
            return Fit(model, 0.0)
        seeding.seed_globals(job.seed, "fit")
        rng, corruption = seeding.generator(job.seed, "fit"), cases.corruption
        ctx = FitContext(
            rng,
            job.request.device,
            reporter(job.model),
            corruption and OwnMasks(corruption),
            curves := Log(),
        )
        train, start = (copier or self._own)(cases.train), time.perf_counter()
        model.fit(train, ctx)
        return Fit(
            model, time.perf_counter() - start, curves.curves(), lambda: ctx.looked_at_corruption
        )

    def examinee(self, job: Job, fit: Fit, listener: Listener | None = None) -> Examinee:
        return Examinee(fit.model, job.seed, job.request.device, reporter(job.model), listener)

    def build(self, job: Job) -> Model:
        cls, entry = self.model_class(job.model), self.registry.find("model", job.model)
        seeding.seed_globals(job.seed, "construct")
        return cls(**entry.options | job.options)

    def model_class(self, name: str) -> Any:
        self.models.add(name)
        return self.registry.find("model", name).load()

    def task(self, name: str) -> Task:
        entry = self.registry.find("task", name)
        try:
            return entry.create()
        except UsageError as error:
            raise UsageError(f"{name}: {error}") from None

    def data(self, source: Source) -> Data:
        return self.loaded.get(source) or self._kept(
            "data", source, lambda: source.load(self.registry)
        )

    def introduce(self, source: Source) -> None:
        """Read a dataset, and say once what was read."""
        if (summary := self.data(source).summary) not in self._said:
            self._said.add(summary)
            say(summary)

    def cases(self, job: Job) -> Cases[Any]:
        cases: Cases[Any] | Lent = self._kept("cases", job.cases, lambda: self._prepare(job))
        if isinstance(cases, Lent):
            self._latest["cases"] = job.cases, (cases := cases.restored())
        return cases

    def code(self, kind: Kind, name: str) -> Code:
        entry = self.registry.find(kind, name)
        return self._kept((kind, name), None, lambda: Code(entry, self.registry.packages))

    def keys(self, job: Job) -> Keys:
        cases, task = self.cases(job), self.code("task", job.task) if job.task else None

        def digests() -> tuple[Training, str]:
            # The task's protocol may leave out some of what it scores against.
            data = job.source and self.data(job.source)
            scored = digest(
                options.as_json(cases.protocol), data and (data.train.labels, data.test)
            )
            trainer = self.code("task", job.train_task) if job.train_task else task
            return Training.of(cases, trainer), scored

        known = self._kept("digests", job.cases, digests)
        return Keys.of(
            job, self._resolved_options(job), self.code("model", job.model), task, *known
        )

    @contextlib.contextmanager
    def timed(self, running: bool = True) -> Iterator[None]:
        """Count this block against `--timeout`, or leave it out."""
        before, self._timed = self._timed, running
        self._clock(running)
        try:
            yield
        finally:
            self._timed = before
            self._clock(before)

    def _own(self, examples: Any) -> Any:
        """A copy for a model. Of large training data, the copy is the one that is kept, on disk."""
        key, kept = self._latest.get("cases", (None, None))
        data = [*self.loaded.values(), *self._latest.get("data", ())[1:]]
        held = [part.examples for one in data for part in (one.train, one.test)]
        if isinstance(kept, Cases) and kept.train is examples and is_worth_lending(kept, held):
            with contextlib.suppress(OSError):  # with a full disk, memory has to do
                self._latest["cases"] = key, Lent(kept)
                return examples
        return copy.deepcopy(examples)

    def _prepare(self, job: Job) -> Cases[Any]:
        data = self.data(job.source) if job.source else None
        train, test = (data.train, data.test) if data else (None, None)
        if job.task is None:
            assert train
            known, holes = train.examples, second_holes(train.examples)
            return Cases(train=known, corruption=holes, test=None, examples=0, protocol={})
        asked = job.request
        setting = Setting(
            train, test, job.train_on, asked.split, asked.limit, asked.train_limit, job.seed
        )
        cases = self._cases_of(job.task, setting)
        if job.train_task:
            other, version = (
                self._cases_of(job.train_task, setting),
                self.task(job.train_task).version,
            )
            protocol = cases.protocol | {
                "train_task": job.train_task,
                "train_task_version": version,
            }
            fields: Any = {"train": other.train, "corruption": other.corruption}
            return dataclasses.replace(cases, protocol=protocol, **fields)
        return cases

    def _cases_of(self, name: str, setting: Setting) -> Cases[Any]:
        task = self.task(name)
        seeding.seed_globals("cases")
        try:
            if setting.train:
                check_handled(task, setting.train.examples)
            return task.prepare(setting)
        except Exception as error:
            raise UsageError(f"{name}: {summarise(error)}") from error

    def _resolved_options(self, job: Job) -> dict[str, Any]:
        named = self.registry.find("model", job.model).options
        return options.as_json(options.resolve(self.model_class(job.model), named | job.options))

    def _kept(self, slot: Any, key: Any, make: Callable[[], T]) -> T:
        """The slot's value, made anew if it was for another key. The old one is let go first."""
        if slot not in self._latest or self._latest[slot][0] != key:
            self._latest.pop(slot, None)
            self._latest[slot] = key, make()
        return self._latest[slot][1]
