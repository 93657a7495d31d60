"""A fitted model as a task sees it."""

import copy
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import AnswerError
from ..support import seeding
from ..support.progress import Progress, silent
from .answers import Answers
from .completions import Completions
from .context import Context
from .examples import MOST_PER_CHUNK, Corruption, Examples, as_given_to, chunks_of
from .options import declared
from .queries import IMPUTE, PREDICT, SAMPLE, Query

Fitter = Callable[[Any, Corruption | None, int], object]  # of training data, its corruption, a seed
Report = Callable[[Callable[[], Answers]], None]


class Examinee:
    """A fitted model as a task sees it.

    Args:
        model: The model.
        seed: The run's seed, from which each call gets its generators.
        device: Becomes `ctx.device`.
        progress: Wraps a long loop in a progress bar.
        listener: Gets what the task reports.
        fitter: Makes the models of `refit`. By default they are built with this one's options.
    """

    def __init__(
        self,
        model: object,
        seed: int = 0,
        device: str = "cpu",
        progress: Progress = silent,
        listener: Callable[[Answers], None] | None = None,
        fitter: Fitter | None = None,
    ) -> None:
        self._model, self._seed, self._device, self.progress = model, seed, device, progress
        self._listener, self._fitter = listener, fitter
        self._calls: Counter[str] = Counter()

    def offers(self, query: Query) -> bool:
        """Whether the model answers this query."""
        return query.offered_by(self._model)

    def ask(self, query: Query, *inputs: Any) -> Any:
        """Call the model, and return its checked answer.

        The call has generators of its own, so that it shifts the random numbers of no other. Only
        copies pass either way: a read-only flag does not stop a tensor that shares an array.
        """
        ctx = self._context(*self._next_stream(query.method))
        inputs = tuple(as_given_to(self._model, one) for one in inputs)
        answer = getattr(self._model, query.method)(*copy.deepcopy(inputs), ctx)
        try:
            return copy.deepcopy(query.check(answer, *inputs))
        except AnswerError as error:
            raise AnswerError(f"{query.method}() {error}") from None

    def complete(self, shown: Examples, draws: int, calls: int = 1) -> Completions:
        """Ask for a prediction and for draws, or for whichever of them the model offers.

        The draws are divided evenly among so many independent calls.
        """
        prediction = self.ask(PREDICT, shown) if self.offers(PREDICT) else None
        if not (draws and self.offers(SAMPLE)):
            return Completions(None, prediction)
        drawn = [self.ask(SAMPLE, shown, draws // calls) for _ in range(calls)]
        return Completions(np.concatenate(drawn), prediction)

    def refit(self, train: Examples, corruption: Corruption | None = None) -> "Examinee":
        """Return the same model fitted afresh to other data, with a seed of its own.

        `corruption` becomes `ctx.corruption`, in place of the first fit's.
        """
        seed = int(seeding.generator(*self._next_stream("refit")).integers(2**63))
        model = (self._fitter or self._fitted_alike)(train, corruption, seed)
        return Examinee(model, seed, self._device, self.progress, self._listener, self._fitter)

    def impute(self, train: Examples, count: int, shown: Examples | None = None) -> NDArray[Any]:
        """Return completions of the model's training data, each under parameters of its own.

        They come from its `impute` if it has one, and else from a refit to a bootstrap sample for
        each. Other examples, `shown`, are always completed by such refits.
        """
        if shown is None and self.offers(IMPUTE):
            return self.ask(IMPUTE, train, count)
        shown, found = train if shown is None else shown, []
        train, shown = as_given_to(self._model, train), as_given_to(self._model, shown)
        for _ in self.progress(range(count), "imputing"):
            rng = seeding.generator(*self._next_stream("bootstrap"))
            model = self.refit(train[rng.integers(len(train), size=len(train))])
            found.append([model._one_completion(shown[rows]) for rows, _ in chunks_of(shown)])
        return np.stack([np.concatenate(chunks) for chunks in found])

    def report(self, answers: Callable[[], Answers]) -> None:
        """Offer a chunk's answers to added metrics and `--keep-answers`. Made only if wanted."""
        if self._listener:
            self._listener(answers())

    def chunks(self, examples: int, label: str, size: int = MOST_PER_CHUNK) -> Iterator[slice]:
        """Yield the rows of each call in turn, and show the progress."""
        return self.progress([slice(at, at + size) for at in range(0, examples, size)], label)

    def _one_completion(self, shown: Examples) -> NDArray[Any]:
        return self.ask(SAMPLE, shown, 1)[0] if self.offers(SAMPLE) else self.ask(PREDICT, shown)

    def _next_stream(self, method: str) -> tuple[int, str, int]:
        self._calls[method] += 1
        return self._seed, method, self._calls[method]

    def _context(self, *stream: str | int, corruption: Corruption | None = None) -> Context:
        seeding.seed_globals(*stream)
        return Context(seeding.generator(*stream), self._device, corruption=corruption)

    def _fitted_alike(self, train: Examples, corruption: Corruption | None, seed: int) -> object:
        ctx, cls = self._context(seed, "fit", corruption=corruption), type(self._model)
        model: Any = cls(**{name: getattr(self._model, name) for name in declared(cls)})
        model.fit(copy.deepcopy(as_given_to(model, train)), ctx)
        return model
