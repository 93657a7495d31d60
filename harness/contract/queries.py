"""Queries: how a task asks a model something and gets a checked answer."""

import copy
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import AnswerError
from ..support import seeding
from ..support.progress import Progress, silent
from .answers import Answers
from .checks import checked_array
from .context import Context
from .splits import Incomplete

CHUNK = 500  # examples per call, so that memory does not grow with the test set
VALUES_PER_CHUNK = 2**21


def chunk_size(images: Incomplete) -> int:
    """How many examples to ask about in one call: 500, or fewer where draws would fill the memory.

    Args:
        images: Any batch of the right shape, or a table.
    """
    return int(np.clip(VALUES_PER_CHUNK // images.values[0].size, 1, CHUNK))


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


class Examinee:
    """A fitted model as a task sees it.

    Args:
        model: The model.
        seed: The run's seed, from which each call gets its generators.
        device: Becomes `ctx.device`.
        progress: Reports the progress of `chunks`.
        listener: Gets what the task reports.
    """

    def __init__(
        self,
        model: object,
        seed: int = 0,
        device: str = "cpu",
        progress: Progress = silent,
        listener: Callable[[Answers], None] | None = None,
    ) -> None:
        self._listener = listener
        self._model, self._seed, self._device, self._progress = model, seed, device, progress
        self._calls: Counter[str] = Counter()

    def offers(self, query: Query) -> bool:
        """Whether the model answers this query."""
        return query.offered_by(self._model)

    def ask(self, query: Query, *inputs: Any) -> Any:
        """Call the model, and return its checked answer.

        The call has generators of its own, so that it shifts the random numbers of no other. Only
        copies pass either way: a read-only flag does not stop a tensor that shares an array.
        """
        self._calls[query.method] += 1
        stream = (self._seed, query.method, self._calls[query.method])
        seeding.seed_globals(*stream)
        ctx = Context(seeding.generator(*stream), self._device)
        answer = getattr(self._model, query.method)(*copy.deepcopy(inputs), ctx)
        try:
            return copy.deepcopy(query.check(answer, *inputs))
        except AnswerError as error:
            raise AnswerError(f"{query.method}() {error}") from None

    def report(self, answers: Callable[[], Answers]) -> None:
        """Offer a chunk's answers to added metrics and `--keep-answers`. Made only if wanted."""
        if self._listener:
            self._listener(answers())

    def chunks(self, examples: int, label: str, size: int = CHUNK) -> Iterator[slice]:
        """The rows of each call in turn, reporting progress."""
        return self._progress([slice(at, at + size) for at in range(0, examples, size)], label)


def _check_sample(answer: Any, examples: Incomplete, draws: int) -> NDArray[Any]:
    return examples.checked_draws(answer, draws)


def _check_predict(answer: Any, examples: Incomplete) -> NDArray[np.float64]:
    return examples.checked_prediction(answer)


def _check_log_prob(answer: Any, examples: Incomplete) -> NDArray[np.float64]:
    return checked_array(answer, (len(examples),), high=0)


SAMPLE = Query("sample", _check_sample)
PREDICT = Query("predict", _check_predict)
LOG_PROB = Query("log_prob", _check_log_prob)
LOG_LIKELIHOOD = Query("log_likelihood", _check_log_prob)  # need not be normalised over images
