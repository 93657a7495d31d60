"""Turns a problem into its cases, and keeps the latest data and cases for the next job."""

import contextlib
import copy
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..contract import options
from ..contract.cases import Cases, Setting
from ..contract.examples import as_given_to
from ..contract.interfaces import Task, check_handled
from ..errors import UsageError, summarise
from ..results.records import Record
from ..support import seeding
from ..support.environment import provenance
from ..support.latest import Latest
from ..support.progress import say
from .datasets import Data, Source
from .jobs import Problem
from .lending import Lent, is_worth_lending
from .registry import Registry


class Preparer:
    """Reads data and has tasks make their cases.

    Args:
        registry: The plugins.
        preloaded: Datasets that the caller has read already.
    """

    def __init__(self, registry: Registry, preloaded: Mapping[Source, Data]) -> None:
        self._registry, self._preloaded = registry, preloaded
        self._data, self._cases = Latest[Data](), Latest[Cases[Any] | Lent]()
        self._said: set[str] = set()

    def task(self, name: str) -> Task:
        entry = self._registry.find("task", name)
        try:
            return entry.create()
        except UsageError as error:
            raise UsageError(f"{name}: {error}") from None

    def data(self, source: Source) -> Data:
        if source in self._preloaded:
            return self._preloaded[source]
        return self._data.get(source, lambda: source.load(self._registry))

    def introduce(self, source: Source) -> Data:
        """Read a dataset, and say once what was read."""
        if (data := self.data(source)).summary not in self._said:
            self._said.add(data.summary)
            say(data.summary)
        return data

    def cases(self, problem: Problem) -> Cases[Any]:
        cases = self._cases.get(problem, lambda: self._prepare(problem))
        if isinstance(cases, Lent):
            self._cases.value = cases = cases.restored()
        return cases

    def copy_for_model(self, examples: Any) -> Any:
        """Return a copy. Large training data is lent instead, and our copy waits on disk."""
        kept, datasets = self._cases.value, [*self._preloaded.values(), self._data.value]
        held = [part.examples for one in datasets if one for part in (one.train, one.test)]
        if isinstance(kept, Cases) and kept.train is examples and is_worth_lending(kept, held):
            with contextlib.suppress(OSError):  # with a full disk, memory has to do
                self._cases.value = Lent(kept)
                return examples
        return copy.deepcopy(examples)

    def outline(self, problem: Problem, cases: Cases[Any], model: str, device: str) -> Record:
        """Return a failed record of a model without options, with all that the problem decides."""
        task, data = self.task(problem.task), problem.source and self.data(problem.source)
        protocol = {
            "task_version": task.version,
            "split": problem.split,
            "examples": cases.examples,
            "train_limit": problem.train_limit,
        }
        return Record(
            model=model,
            options={},
            resolved_options={},
            task=problem.task,
            dataset=problem.source.name(self._registry) if problem.source else None,
            noun=data.test.examples.noun if data else "",
            train_on=problem.train_on,
            seed=problem.seed,
            examples=cases.examples,
            repeats=data.repeats(cases.examples, problem.train_limit) if data else 0,
            private=bool(data and not data.public),
            status="failed",
            rank_by=cases.rank_by or task.rank_by,
            protocol=options.as_json(protocol | cases.protocol),
            provenance=provenance(device),
        )

    def cases_of(self, name: str, setting: Setting) -> Cases[Any]:
        """Have a task make its cases. Whatever goes wrong there is a `UsageError`."""
        task = self.task(name)
        seeding.seed_globals("cases")
        try:
            if setting.train:
                check_handled([task], examples := setting.train.examples)
                if as_given_to(task, examples) is not examples:
                    raise UsageError(f"It does not take {type(examples).__name__}.")
            return task.prepare(setting)
        except Exception as error:
            raise UsageError(f"{name}: {summarise(error)}") from error

    def _prepare(self, problem: Problem) -> Cases[Any]:
        limits = problem.limit, problem.train_limit
        setting = Setting(None, None, problem.train_on, problem.split, *limits, problem.seed)
        if problem.source:
            data = self.data(problem.source)
            # In sample, complete training data or another task's would show what is to be scored.
            hides_alike = problem.train_on == "incomplete" and not problem.train_task
            whole = data.whole if hides_alike else None
            setting = replace(setting, train=data.train, test=data.test, whole=whole)
        cases = self.cases_of(problem.task, setting)
        if not problem.train_task:
            return cases
        other, version = (
            self.cases_of(problem.train_task, setting),
            self.task(problem.train_task).version,
        )
        protocol = cases.protocol | {
            "train_task": problem.train_task,
            "train_task_version": version,
        }
        return replace(cases, protocol=protocol, train=other.train, corruption=other.corruption)
