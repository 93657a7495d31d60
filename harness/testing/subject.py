"""The model under test, with the trials that suit it."""

import contextlib
import copy
import logging
import unittest
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ..contract.context import Context
from ..contract.interfaces import Cases, Model, Setting, Task
from ..contract.options import parse
from ..contract.queries import Examinee
from ..data.images import Split
from ..errors import AnswerError, UsageError, origin, summarise
from ..running.datasets import Source
from ..running.jobs import Workbench
from ..running.registry import Entry, Registry
from ..support import seeding
from . import trials
from .trials import IMAGE_QUERIES, Call, Trial

log = logging.getLogger("harness")


class CheckFailed(AssertionError):
    """The model breaks the contract. The message says what to change."""


class NotApplicable(unittest.SkipTest):
    """The check has nothing to test in this model. Test runners report it as skipped."""


@contextlib.contextmanager
def blamed_on(action: str) -> Iterator[None]:
    """Turns whatever the model raises into a failed check that says where."""
    try:
        yield
    except AnswerError as error:
        raise CheckFailed(str(error)) from error
    except (Exception, SystemExit) as error:
        log.debug("%s failed", action, exc_info=True)
        advice = " Copy an input before you write to it." * ("read-only" in str(error))
        raise CheckFailed(
            f"{action} raised {summarise(error)} ({origin(error)}).{advice}"
        ) from error


@dataclass(eq=False)
class Subject:
    """Nothing is loaded until a check needs it, and each trial is fitted once for all checks."""

    model: str | type[Model]
    options: Mapping[str, Any] = field(default_factory=dict)
    plugins: Sequence[Path | str] = ()
    dataset: str | None = None  # in place of the made-up images
    task: str | None = None  # in place of the trials that would be chosen
    device: str = "cpu"
    _fits: dict[Trial, Model] = field(default_factory=dict, init=False, repr=False)

    @property
    def name(self) -> str:
        return self.model if isinstance(self.model, str) else self.model.__name__

    @cached_property
    def cls(self) -> type[Model]:
        return self._entry.load()

    def create(self) -> Model:
        cls = self.cls
        options = parse(cls, self._entry.options | dict(self.options))
        seeding.seed_globals("construct")
        with blamed_on("__init__()"):
            return cls(**options)

    def fit(self, trial: Trial, train: Any = None) -> Model:
        """A new fit, by default on a copy of the data so that one fault cannot cause another."""
        model = self.create()
        if trial.train is not None:
            seeding.seed_globals("fit")
            ctx = Context(seeding.generator("fit"), self.device, corruption=trial.corruption)
            with blamed_on(f"fit() on {trial.name}"):
                model.fit(copy.deepcopy(trial.train) if train is None else train, ctx)
        return model

    def fitted(self, trial: Trial) -> Model:
        if trial not in self._fits:
            self._fits[trial] = self.fit(trial)
        return self._fits[trial]

    def ask(self, model: Model, call: Call, seed: int = 0) -> Any:
        """The checked answer."""
        with blamed_on(str(call)):
            return Examinee(model, seed, self.device).ask(call.query, *call.inputs)

    def calls(self) -> Iterator[tuple[Trial, Model, Call]]:
        """Each call of each trial, with the model that was fitted for it."""
        for trial in self.trials:
            for call in trial.calls:
                yield trial, self.fitted(trial), call

    @cached_property
    def trials(self) -> list[Trial]:
        """Images for an image model; for any other query, the first task that asks it."""
        refusals: list[str] = []
        groups: list[Iterable[Trial]] = []
        if self.task is None and any(query.offered_by(self.cls) for query in IMAGE_QUERIES):
            kinds = [trials.BINARY] if self.dataset else [trials.BINARY, trials.GRADED]
            groups += [self._image_trials(self._splits(kind), refusals) for kind in kinds]
        methods = {query.method for query in IMAGE_QUERIES}
        by_needs: dict[frozenset[str], dict[str, Task]] = {}
        for name, task in self._tasks():
            needs = frozenset(query.method for query in task.needs)
            offered = any(query.offered_by(self.cls) for query in task.needs)
            if self.task and not offered:
                raise UsageError(f"{self.name} cannot do {name}, which needs {_any_of(needs)}.")
            if offered and (self.task or not needs <= {query.method for query in IMAGE_QUERIES}):
                by_needs.setdefault(needs, {})[name] = task
            methods |= needs
        groups += [self._task_trials(tasks, refusals) for tasks in by_needs.values()]
        if not groups:
            raise CheckFailed(f"{self.name} answers no query. Define {_any_of(methods)}.")
        if found := [trial for group in groups if (trial := next(iter(group), None))]:
            return found
        raise UsageError(
            f"{self.name} could not be tried on anything ({refusals[0]}). "
            "Name a dataset or a task that it accepts: --dataset, --task."
        )

    @cached_property
    def _bench(self) -> Workbench:
        return Workbench(Registry(self.plugins))

    @cached_property
    def _entry(self) -> Entry:
        if isinstance(self.model, str):
            return self._bench.registry.find("model", self.model)
        return Entry("model", self.name, self.model, "the class given", module=None)

    def _tasks(self) -> Iterator[tuple[str, Task]]:
        if self.task:
            yield self.task, self._bench.task(self.task)
            return
        for name in self._bench.registry.entries["task"]:
            try:
                task = self._bench.task(name)
            except Exception:  # someone else's broken task is no fault of this model
                log.debug("The task %s is unusable", name, exc_info=True)
            else:
                yield name, task

    def _splits(self, kinds: Any) -> Iterable[tuple[Split, Split]]:
        if self.dataset:
            return [self._bench.splits(Source(self.dataset))]
        return trials.made_up_splits(kinds)

    def _accepts(self, inputs: Any, refusals: list[str]) -> bool:
        model = self.create()
        with blamed_on("accept()"):
            try:
                model.accept(copy.deepcopy(inputs))
            except UsageError as error:
                refusals.append(str(error).removesuffix("."))
                return False
        return True

    def _image_trials(
        self, splits: Iterable[tuple[Split, Split]], refusals: list[str]
    ) -> Iterator[Trial]:
        for train, test in splits:
            trial = trials.image_trial(self.cls, train.images, test.images)
            if self._accepts(trial.train, refusals):
                yield trial

    def _task_trials(self, tasks: dict[str, Task], refusals: list[str]) -> Iterator[Trial]:
        for name, task in tasks.items():
            for train, test in self._splits(trials.BINARY) if task.uses_dataset else [(None, None)]:
                setting = Setting(
                    train,
                    test,
                    None if train is None else "incomplete",
                    limit=trials.EXAMPLES,
                    train_limit=trials.TRAINING_EXAMPLES,
                )
                try:
                    cases = task.prepare(setting)
                except UsageError as error:
                    refusals.append(f"{name}: {error}".removesuffix("."))
                    continue
                if self._accepts(cases.preview if cases.train is None else cases.train, refusals):
                    yield self._record(name, task, cases)

    def _record(self, name: str, task: Task, cases: Cases[Any]) -> Trial:
        trial = Trial(name, cases.train, cases.corruption, [])
        recorder = trials.Recorder(self.fit(trial), self.device)
        with blamed_on(f"The model's run on {name}"):
            task.evaluate(cases, recorder)
        trial.calls.extend(recorder.calls.values())
        return trial


def _any_of(methods: Iterable[str]) -> str:
    return " or ".join(f"{method}()" for method in sorted(methods))
