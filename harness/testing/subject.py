"""The model under test, with the trials that suit it."""

import contextlib
import copy
import unittest
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

from ..contract.interfaces import Cases, Model, Setting, Task, check_handled
from ..contract.splits import Split
from ..errors import AnswerError, UsageError, explain
from ..running.datasets import Source
from ..running.jobs import Job
from ..running.plan import lacking, lone_job
from ..running.request import CHECK, Request
from ..running.reuse.fits import Fit
from ..running.runner import Runner
from ..support.progress import log
from ..support.seeding import globals_restored
from . import trials
from .trials import USUAL_QUERIES, Call, Trial

KEYWORDS = tuple(name for name in CHECK if name not in ("jobs", "timeout"))


class CheckFailed(AssertionError):
    """The model breaks the contract. The message says what to change."""


class NotApplicable(unittest.SkipTest):
    """The check has nothing to test in this model. Test runners report it as skipped."""


@contextlib.contextmanager
def blamed_on(action: str) -> Iterator[None]:
    """Turns whatever the model raises into a failed check that says where."""
    try:
        with globals_restored():
            yield
    except AnswerError as error:
        raise CheckFailed(str(error)) from error
    except (Exception, SystemExit) as error:
        log.debug("%s failed", action, exc_info=True)
        advice = " Copy an input before you write to it." * ("read-only" in str(error))
        raise CheckFailed(f"{action} raised {explain(error)}.{advice}") from error


class Subject:
    """A model under test. Nothing is loaded until a check needs it, and a trial is fitted once.

    Args:
        model: A name, or a subclass of `Model`.
        options: The model's options.
        keywords: `plugins`; `device`, which is "cpu" by default; `task`, whose calls are then
            checked; and `dataset` with the options for reading it, in place of made-up examples.
    """

    def __init__(
        self, model: str | type[Model], options: Mapping[str, Any] | None = None, **keywords: Any
    ) -> None:
        given = {"model": model, "options": options, "device": "cpu"} | keywords
        self.request = Request.of(KEYWORDS, **given).single()

    @classmethod
    def on(cls, runner: Runner) -> Self:
        """The model of a runner's own request."""
        subject = cls.__new__(cls)
        vars(subject).update(request=runner.request, runner=runner)
        return subject

    @property
    def name(self) -> str:
        return self.request.model[0]

    @property
    def cls(self) -> type[Model]:
        return self.runner.model_class(self.name)

    @cached_property
    def runner(self) -> Runner:
        return Runner(self.request)

    @cached_property
    def job(self) -> Job:
        return lone_job(self.runner, self.request)

    def create(self) -> Model:
        job = self.job
        with blamed_on("__init__()"):
            return self.runner.build(job)

    def fit(self, trial: Trial, copier: Callable[[Any], Any] = copy.deepcopy) -> Model:
        """A new fit, on what `copier` makes of the training data."""
        self.create()
        with blamed_on(f"fit() on {trial.name}"):
            return self.runner.train(self.job, trial.cases, copier).model

    def fitted(self, trial: Trial) -> Model:
        trial.model = trial.model or self.fit(trial)
        return trial.model

    def ask(self, model: Model, call: Call, seed: int = 0) -> Any:
        """The checked answer."""
        with blamed_on(str(call)):
            examinee = self.runner.examinee(replace(self.job, seed=seed), Fit(model, 0))
            return examinee.ask(call.query, *call.inputs)

    def calls(self) -> Iterator[tuple[Trial, Model, Call]]:
        """Each call of each trial, with the model that was fitted for it."""
        for trial in self.trials:
            for call in trial.calls:
                yield trial, self.fitted(trial), call

    @cached_property
    def trials(self) -> list[Trial]:
        """Images and tables for the usual queries; for any other, the first task that asks it."""
        refusals: list[str] = []
        groups: list[Iterable[Trial]] = []
        if self._task is None and any(query.offered_by(self.cls) for query in USUAL_QUERIES):
            kinds = (
                [trials.BINARY] if self._dataset else [trials.BINARY, trials.GRADED, trials.TABLES]
            )
            groups += [self._usual_trials(self._splits(kind), refusals) for kind in kinds]
        methods = {query.method for query in USUAL_QUERIES}
        by_needs: dict[frozenset[str], dict[str, Task]] = {}
        for name, task in self._tasks():
            needs = frozenset(query.method for query in task.needs)
            if (reason := lacking(self.runner, self.name, name, task.needs)) and self._task:
                raise UsageError(reason)
            if not reason and (
                self._task or not needs <= {query.method for query in USUAL_QUERIES}
            ):
                by_needs.setdefault(needs, {})[name] = task
            methods |= needs
        groups += [self._task_trials(tasks, refusals) for tasks in by_needs.values()]
        if not groups:
            raise CheckFailed(f"{self.name} answers no query. Define {_any_of(methods)}.")
        if found := [trial for group in groups if (trial := next(iter(group), None))]:
            return found
        raise UsageError(
            f"{self.name} could not be tried on anything ({[*refusals, 'no query fits'][0]}). "
            "Name a dataset or a task that it accepts: --dataset, --task."
        )

    @property
    def _task(self) -> str | None:
        return next(iter(self.request.task), None)

    @property
    def _dataset(self) -> str | None:
        return self.request.given(["dataset"]).get("dataset", [None])[0]

    def _tasks(self) -> Iterator[tuple[str, Task]]:
        for name in self.request.task or self.runner.registry.entries["task"]:
            try:
                yield name, self.runner.task(name)
            except Exception:  # someone else's broken task is no fault of this model
                if self._task:
                    raise
                log.debug("The task %s is unusable", name, exc_info=True)

    def _splits(self, kinds: Any) -> Iterable[tuple[Split, Split]]:
        if self._dataset:
            self.runner.introduce(source := Source(self._dataset, reading=self.request.reading))
            return [(self.runner.data(source).train, self.runner.data(source).test)]
        return trials.made_up_splits(kinds)

    def _accepts(self, cases: Cases[Any], refusals: list[str]) -> bool:
        self.create()
        with blamed_on("accept()"):
            try:
                self.runner.offer(self.job, cases)
            except UsageError as error:
                refusals.append(str(error).removesuffix("."))
                return False
        return True

    def _usual_trials(
        self, splits: Iterable[tuple[Split, Split]], refusals: list[str]
    ) -> Iterator[Trial]:
        for train, test in splits:
            trial = trials.usual_trial(self.cls, train.examples, test.examples)
            if trial.calls and self._accepts(trial.cases, refusals):
                yield trial

    def _task_trials(self, tasks: dict[str, Task], refusals: list[str]) -> Iterator[Trial]:
        for name, task in tasks.items():
            made_up = self._splits(trials.BINARY + trials.TABLES)
            for train, test in made_up if task.uses_dataset else [(None, None)]:
                limits: Any = {"limit": trials.EXAMPLES, "train_limit": trials.TRAINING_EXAMPLES}
                try:
                    if train:
                        check_handled(task, train.examples)
                    cases = task.prepare(
                        Setting(train, test, "incomplete" if train else None, **limits)
                    )
                except UsageError as error:
                    refusals.append(f"{name}: {error}".removesuffix("."))
                    continue
                if self._accepts(cases, refusals):
                    yield self._record(Trial(name, cases, []), task)

    def _record(self, trial: Trial, task: Task) -> Trial:
        recorder = trials.Recorder(self.fit(trial), self.job.request.device)
        with blamed_on(f"The model's run on {trial.name}"):
            task.evaluate(trial.cases, recorder)
        trial.calls.extend(recorder.calls.values())
        return trial


def _any_of(methods: Iterable[str]) -> str:
    return " or ".join(f"{method}()" for method in sorted(methods))
