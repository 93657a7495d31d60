"""The model under test, with the trials that suit it."""

import contextlib
import copy
import unittest
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, Self

from ..contract.cases import Cases, Setting
from ..contract.examinee import Examinee
from ..contract.examples import as_given_to
from ..contract.interfaces import Model, Task, check_handled
from ..contract.splits import Split
from ..errors import AnswerError, UsageError, explain
from ..running.entrants import entrants_of, lacking, options_by_model, the_one
from ..running.fitting import Lesson
from ..running.jobs import Entrant
from ..running.readers import Readers, kinds_in
from ..running.request import CHECK, Checking, Models, Plugins, Request, names_in
from ..running.runner import Runner
from ..support.environment import choose_device
from ..support.progress import log, reporter
from ..support.seeding import globals_restored
from . import trials
from .trials import USUAL_QUERIES, Call, Trial

Splits = list[tuple[Split, Split]]  # alternatives, of which the first that suits is used


class CheckFailed(AssertionError):
    """The model breaks the contract. The message says what to change."""


class NotApplicable(unittest.SkipTest):
    """The check has nothing to test in this model. Test runners report it as skipped."""


@contextlib.contextmanager
def blamed_on(action: str) -> Iterator[None]:
    """Turn whatever the model raises into a failed check that says where."""
    try:
        with globals_restored():
            yield
    except AnswerError as error:
        raise CheckFailed(str(error)) from error
    except (Exception, SystemExit) as error:
        log.debug("%s failed", action, exc_info=True)
        advice = " Copy an input before you write to it." if "read-only" in str(error) else ""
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
        request = Request([Models, Checking, Plugins], **given).single()
        self._models, self._asked = request.part(Models), request.part(Checking)
        self._plugins = request.part(Plugins)

    @classmethod
    def on(cls, runner: Runner, models: Models, asked: Checking) -> Self:
        """Return the subject for a runner that has the plugins already."""
        subject = cls.__new__(cls)
        vars(subject).update(runner=runner, _models=models, _asked=asked)
        return subject

    @property
    def name(self) -> str:
        return self._models.model[0]

    @cached_property
    def runner(self) -> Runner:
        return Runner(self._plugins)

    @cached_property
    def entrants(self) -> list[Entrant]:
        """The model for each kind of data, with its options."""
        Readers(self.runner.registry, self._asked.reading).check(names_in(CHECK))
        name, device = self.name, choose_device(self._models.device)
        choices = options_by_model(self.runner, [name], self._models.options)[name]
        variants = range(len(self._classes))
        return [the_one(entrants_of(self.runner, name, choices, device, one)) for one in variants]

    def create(self, entrant: Entrant) -> Model:
        """Return a new instance, which is not fitted."""
        with blamed_on("__init__()"):
            return self.runner.fitter.build(entrant, 0)

    def fit(
        self, trial: Trial, copier: Callable[[Any], Any] = copy.deepcopy, seed: int = 0
    ) -> Model:
        """Return a new fit, on what `copier` makes of the training data."""
        self.create(trial.entrant)
        with blamed_on(f"fit() on {trial.name}"):
            lesson = Lesson(trial.cases.train, trial.cases.corruption, seed)
            return self.runner.fitter.train(trial.entrant, lesson, copier).model

    def fitted(self, trial: Trial) -> Model:
        """Return the one fit that all checks of a trial share."""
        trial.model = trial.model or self.fit(trial)
        return trial.model

    def ask(self, model: Model, call: Call, seed: int = 0) -> Any:
        """Return the model's checked answer to a call."""
        with blamed_on(str(call)):
            examinee = Examinee(model, seed, self.entrants[0].device, reporter(self.name))
            return examinee.ask(call.query, *call.inputs)

    def calls(self) -> Iterator[tuple[Trial, Model, Call]]:
        """Yield each call of each trial, with the model that was fitted for it."""
        for trial in self.trials:
            for call in trial.calls:
                yield trial, self.fitted(trial), call

    @cached_property
    def trials(self) -> list[Trial]:
        """Each kind of data for the usual queries. For any other, the first task that asks it."""
        refusals: list[str] = []
        groups: list[Iterable[Trial]] = []
        usual, named = {query.method for query in USUAL_QUERIES}, bool(self._asked.task)
        if not (named or lacking(self._classes, self.name, "", USUAL_QUERIES)):
            groups += [self._usual_trials(splits, refusals) for splits in self._data]
        methods, by_needs = set(usual), dict[frozenset[str], dict[str, Task]]()
        for name, task in self._tasks():
            needs = frozenset(query.method for query in task.needs)
            if (reason := lacking(self._classes, self.name, name, task.needs)) and named:
                raise UsageError(reason)
            unusual = [query for query in task.needs if query.method not in usual]
            if named or not lacking(self._classes, self.name, name, unusual):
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
    def _classes(self) -> list[Any]:
        return self.runner.fitter.classes(self.name)

    @cached_property
    def _data(self) -> list[Splits]:
        """The dataset that was named, or else each kind's groups of made-up data."""
        for dataset in self._asked.dataset:
            data = self.runner.preparer.introduce(self._asked.source(dataset))
            return [[(data.train, data.test)]]
        kinds = kinds_in(self.runner.registry)
        return [group for kind in kinds for group in trials.made_up_splits(kind.examples)]

    def _tasks(self) -> Iterator[tuple[str, Task]]:
        for name in self._asked.task or self.runner.registry.entries["task"]:
            try:
                yield name, self.runner.preparer.task(name)
            except Exception:  # someone else's broken task is no fault of this model
                if self._asked.task:
                    raise
                log.debug("The task %s is unusable", name, exc_info=True)

    def _taker(self, cases: Cases[Any], refusals: list[str]) -> Entrant | None:
        """Return the entrant that accepts these cases, or else note why there is none."""
        entrants = self.entrants
        try:
            entrant = entrants[check_handled(self._classes, cases.specimen)]
        except UsageError as error:
            refusals.append(str(error).removesuffix("."))
            return None
        self.create(entrant)
        with blamed_on("accept()"):
            try:
                self.runner.fitter.offer(entrant, cases.specimen, 0)
            except UsageError as error:
                refusals.insert(0, str(error).removesuffix("."))
                return None
        return entrant

    def _usual_trials(self, splits: Splits, refusals: list[str]) -> Iterator[Trial]:
        for train, test in splits:
            cases = trials.usual_cases(train.examples, test.examples)
            if entrant := self._taker(cases, refusals):
                cls = self._classes[entrant.variant]
                if (plain := as_given_to(cls, train.examples)) is not train.examples:
                    if not self._asked.dataset:
                        continue  # the plain kind has made-up data of its own
                    cases = trials.usual_cases(plain, as_given_to(cls, test.examples))
                name = f"{cases.shown.noun} of {cases.shown.describe()}"
                if calls := trials.usual_calls(cls, cases.shown):
                    yield Trial(name, entrant, cases, calls)

    def _task_trials(self, tasks: dict[str, Task], refusals: list[str]) -> Iterator[Trial]:
        limits: Any = {"limit": trials.EXAMPLES, "train_limit": trials.TRAINING_EXAMPLES}
        for name, task in tasks.items():
            settings = [Setting(train_on=None, **limits)]
            if task.uses_dataset:
                settings = [Setting(*pair, **limits) for splits in self._data for pair in splits]
            for setting in settings:
                try:
                    cases = self.runner.preparer.cases_of(name, setting)
                except UsageError as error:
                    refusals.append(str(error).removesuffix("."))
                    continue
                if entrant := self._taker(cases, refusals):
                    yield self._record(Trial(name, entrant, cases, []), task)

    def _record(self, trial: Trial, task: Task) -> Trial:
        recorder = trials.Recorder(self.fit(trial), trial.entrant.device)
        with blamed_on(f"The model's run on {trial.name}"):
            task.evaluate(trial.cases, recorder)
        trial.calls.extend(recorder.calls.values())
        return trial


def _any_of(methods: Iterable[str]) -> str:
    return " or ".join(f"{method}()" for method in sorted(methods))
