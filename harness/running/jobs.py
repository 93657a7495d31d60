"""A job, and the workbench that turns its names into data and objects."""

import contextlib
import copy
import functools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol, TypeVar

from ..contract.interfaces import Cases, Model, Setting, Task, TrainOn
from ..contract.options import spell
from ..data.images import Split
from ..errors import UsageError, summarise
from ..files.reading import Reading
from ..support import seeding
from ..support.watching import watch
from .datasets import Source
from .fits import Fits
from .keys import Code, Training
from .registry import Entry, Kind, Registry

T = TypeVar("T")
Splits = Mapping[Source, tuple[Split, Split]]


@dataclass(frozen=True, kw_only=True)
class Exam:
    """The part of a job that does not depend on the model."""

    task: str
    dataset: str | None
    train_on: TrainOn | None
    seed: int = 0
    split: Literal["test", "validation"] = "test"
    limit: int | None = None
    train_limit: int | None = None
    reading: Reading = field(default_factory=Reading)

    @property
    def source(self) -> Source | None:
        return Source(self.dataset, self.split, self.reading) if self.dataset else None


@dataclass(frozen=True)
class Job:
    """One run, as plain data that any process can carry out."""

    model: str
    exam: Exam
    options: dict[str, Any] = field(default_factory=dict)
    device: str = "cpu"

    def __str__(self) -> str:
        exam = self.exam
        details = filter(None, [exam.dataset, exam.train_on, f"seed {exam.seed}"])
        row = [self.model, *(f"{name}={spell(value)}" for name, value in self.options.items())]
        return f"{' '.join(row)} on {exam.task} ({', '.join(details)})"


class Bench(Protocol):
    """A workbench, in this process or in another."""

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        """`function(workbench, *arguments)`"""


class Workbench:
    """Builds what jobs need, and keeps the latest dataset, cases and fit for the next job."""

    def __init__(
        self,
        registry: Registry,
        loaded: Splits | None = None,
        force: bool = False,
        clock: Callable[[bool], Any] = bool,
    ) -> None:
        self._clock, self._running = clock, False
        self.registry, self._loaded = registry, loaded or {}
        self.splits = functools.lru_cache(1)(self._load)
        self.cases = functools.lru_cache(1)(self._prepare)
        self.training_digest = functools.lru_cache(1)(self._digest_training)
        self.code = functools.cache(self._code)
        self.fits = Fits(not force, functools.partial(self.timed, False))

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        with watch(), seeding.globals_restored():
            return function(self, *arguments)

    def offer(self, job: Job) -> None:
        """Show the model its kind of data. It declines with a `UsageError`."""
        cases = self.cases(job.exam)
        shown = copy.deepcopy(cases.preview if cases.train is None else cases.train)
        self.registry.find("model", job.model).load()
        with self.timed():
            self.model(job).accept(shown)

    def model(self, job: Job) -> Model:
        entry = self.registry.find("model", job.model)
        seeding.seed_globals(job.exam.seed, "construct")
        return entry.load()(**entry.options | job.options)

    def task(self, name: str) -> Task:
        entry = self.registry.find("task", name)
        try:
            return entry.create()
        except UsageError as error:
            raise UsageError(f"{name}: {error}") from None

    def _load(self, source: Source) -> tuple[Split, Split]:
        return self._loaded.get(source) or source.load(self.registry)

    def _prepare(self, exam: Exam) -> Cases[Any]:
        task = self.task(exam.task)
        train, test = self.splits(exam.source) if exam.source else (None, None)
        setting = Setting(
            train, test, exam.train_on, exam.split, exam.limit, exam.train_limit, exam.seed
        )
        seeding.seed_globals("cases")
        try:
            return task.prepare(setting)
        except Exception as error:
            raise UsageError(f"{exam.task}: {summarise(error)}") from error

    def _digest_training(self, exam: Exam) -> Training:
        return Training.of(self.cases(exam), exam.task, self.code("task", exam.task))

    def _code(self, kind: Kind, name: str) -> Code:
        return Code(self.registry.find(kind, name), self.registry.packages)

    @contextlib.contextmanager
    def timed(self, running: bool = True) -> Iterator[None]:
        before, self._running = self._running, running
        self._clock(running)
        try:
            yield
        finally:
            self._running = before
            self._clock(before)


@dataclass(frozen=True)
class Kit:
    """All that any process needs to set up the same workbench."""

    plugins: tuple[Path, ...] = ()
    classes: tuple[type, ...] = ()  # models handed straight to `harness.run`
    splits: Splits = field(default_factory=dict)  # loaded already, by the caller
    force: bool = False

    def workbench(self, clock: Callable[[bool], Any] = bool) -> Workbench:
        with watch():
            registry = Registry(self.plugins)
        for cls in self.classes:
            registry.add(Entry("model", cls.__name__, cls, "the class given", module=None))
        return Workbench(registry, self.splits, self.force, clock)
