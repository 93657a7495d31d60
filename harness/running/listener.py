"""Listens to the answers that a task reports: to add users' metrics, and to keep them."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..contract.answers import Answers
from ..contract.checks import checked_array
from ..contract.metrics import DIRECTIONS, Metric, Score
from ..errors import UsageError, explain
from ..results.answers import encode
from ..support.progress import log


class Listener:
    """Collects answers, chunk by chunk. A metric that fails costs only its own column."""

    def __init__(self, metrics: Mapping[str, Callable[..., Any]], keep: bool, kind: str) -> None:
        self.errors: dict[str, str] = {}
        self._metrics, self._keep, self._kind = metrics, keep, kind
        self._kept: list[Answers] = []
        self._examples: list[NDArray[Any]] = []
        self._values: dict[str, list[NDArray[Any]]] = {name: [] for name in metrics}

    @property
    def wanted(self) -> bool:
        return self._keep or bool(self._metrics)

    def __call__(self, answers: Answers) -> None:
        self._examples.append(answers.examples)
        scored, scores = answers.hidden.reshape(len(answers.hidden), -1).any(1), {}
        for name in self._values.keys() - self.errors.keys():
            try:
                values = np.asarray(self._metrics[name](*_arguments(answers)), float)
                if values.shape == scored.shape:
                    values = np.where(scored, values, 0)
                scores[name] = np.where(scored, checked_array(values, scored.shape), np.nan)
                self._values[name].append(scores[name])
            except (Exception, SystemExit) as error:
                log.debug("The metric %s failed", name, exc_info=True)
                self.errors[name] = explain(error)
        if self._keep:
            self._kept.append(replace(answers, kind=self._kind, scores=scores | answers.scores))

    def scores(self, taken: Mapping[str, Score]) -> dict[str, Score]:
        """Return the added columns. An example that was asked about repeatedly has its mean."""
        found = {}
        for name, chunks in self._values.items():
            if name in taken:
                self.errors[name] = "The task has a metric of that name."
            if chunks and name not in self.errors:
                values, examples = np.concatenate(chunks), np.concatenate(self._examples)
                counts = np.bincount(examples, ~np.isnan(values))
                means = np.bincount(examples, np.nan_to_num(values)) / counts.clip(1)
                found[name] = column(name, self._metrics[name]).mean(means, counts > 0)
        return found

    def kept(self) -> bytes | None:
        return encode(self._kept) if self._kept else None


def column(name: str, function: Any) -> Metric:
    """Make a metric's column from its function's docstring, `direction` and `target`."""
    direction: Any = getattr(function, "direction", "lower")
    if direction not in DIRECTIONS:
        raise UsageError(f"The direction of the metric {name} must be {' or '.join(DIRECTIONS)}.")
    meaning = (inspect.getdoc(function) or name).partition("\n")[0]
    return Metric(meaning, direction, getattr(function, "target", None))


def _arguments(answers: Answers) -> tuple[NDArray[Any], ...]:
    """Return new arrays for a metric, which differ from the truth only where it is scored."""
    white = max(answers.levels - 1, 1)  # a table keeps its own units
    truth, draws = answers.truth / white, answers.draws
    drawn = np.asarray(answers.prediction)[None] if draws is None else draws / white
    mean = drawn.mean(0) if answers.prediction is None else answers.prediction
    completions = (np.where(answers.hidden, one, truth) for one in (drawn, mean))
    return truth, answers.hidden.copy(), *completions
