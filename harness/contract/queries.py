"""Queries: the questions that a task can ask a model, each with a check of its answer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .checks import checked_array
from .examples import Examples


@dataclass(frozen=True)
class Query:
    """A question that a task asks: a method `method(*inputs, ctx)` that a model may define.

    Attributes:
        method: The method's name.
        check: `check(answer, *inputs)` returns the answer as it is scored, or raises `AnswerError`.
    """

    method: str
    check: Callable[..., Any]

    def offered_by(self, model: object) -> bool:
        """Whether a model, or its class, defines the method."""
        return callable(getattr(model, self.method, None))


def _check_sample(answer: Any, examples: Examples, draws: int) -> NDArray[Any]:
    return examples.checked_draws(answer, draws)


def _check_predict(answer: Any, examples: Examples) -> NDArray[np.float64]:
    return examples.checked_prediction(answer)


def _check_log_prob(answer: Any, examples: Examples) -> NDArray[np.float64]:
    return checked_array(answer, (len(examples),), high=0)


SAMPLE = Query("sample", _check_sample)
PREDICT = Query("predict", _check_predict)
IMPUTE = Query("impute", _check_sample)
LOG_PROB = Query("log_prob", _check_log_prob)
LOG_LIKELIHOOD = Query("log_likelihood", _check_log_prob)  # need not be normalised over images
