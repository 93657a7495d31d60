"""Builds and fits models, or takes their fits from the store."""

import contextlib
import functools
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from ..contract import options
from ..contract.context import FitContext, OwnMasks
from ..contract.curves import Log
from ..contract.examples import Corruption, as_given_to
from ..contract.interfaces import Model
from ..support import seeding
from ..support.progress import reporter
from .jobs import Entrant
from .registry import Registry
from .reuse.fits import Fit, Fits
from .reuse.keys import Keys, can_be_stored


@dataclass(frozen=True)
class Lesson:
    """What one fit is given: the training data, its corruption and the seed."""

    train: Any
    corruption: Corruption | None
    seed: int


class Fitter:
    """Makes fitted models.

    Args:
        registry: The plugins.
        copier: Gives a model its own copy of some examples.
        clock: Starts and stops the clock of `--timeout`.
    """

    def __init__(
        self, registry: Registry, copier: Callable[[Any], Any], clock: Callable[[bool], Any]
    ) -> None:
        self.imported: set[str] = set()  # the models that this process has loaded
        self._registry, self._copier = registry, copier
        self._clock, self._timed = clock, False
        self._fits = Fits(lambda: self.timed(False))

    def classes(self, name: str) -> list[Any]:
        """Return a model's class for each kind of data."""
        self.imported.add(name)
        return self._registry.find("model", name).load_all()

    def class_of(self, entrant: Entrant) -> Any:
        return self.classes(entrant.name)[entrant.variant]

    def resolved_options(self, entrant: Entrant) -> dict[str, Any]:
        """Return every option, defaults included, as a record holds them."""
        return options.as_json(options.resolve(self.class_of(entrant), self._options(entrant)))

    def build(self, entrant: Entrant, seed: int) -> Model:
        cls = self.class_of(entrant)
        seeding.seed_globals(seed, "construct")
        return cls(**self._options(entrant))

    def offer(self, entrant: Entrant, examples: Any, seed: int) -> None:
        """Show the model its data. It declines with a `UsageError`."""
        shown = as_given_to(self.class_of(entrant), self._copier(examples))
        with self.timed():
            self.build(entrant, seed).accept(shown)

    def fit(self, entrant: Entrant, lesson: Lesson, keys: Keys, force: bool = False) -> Fit:
        """Return a fitted model of the caller's own, from an earlier fit if the keys allow it."""
        afresh = functools.partial(self.train, entrant, lesson)
        with self.timed():
            if lesson.train is None or not keys.fit.known:
                return afresh()
            if can_be_stored(self.class_of(entrant)):
                blank = functools.partial(self.build, entrant, lesson.seed)
                return self._fits.from_disk(keys, afresh, blank, entrant.name, force)
            return self._fits.from_memory(keys, afresh)

    def train(
        self, entrant: Entrant, lesson: Lesson, copier: Callable[[Any], Any] | None = None
    ) -> Fit:
        """Return a new fit, on a copy of the training data."""
        model = self.build(entrant, lesson.seed)
        if lesson.train is None:
            return Fit(model, 0.0)
        seeding.seed_globals(lesson.seed, "fit")
        ctx = FitContext(
            seeding.generator(lesson.seed, "fit"),
            entrant.device,
            reporter(entrant.name),
            lesson.corruption and OwnMasks(lesson.corruption),
            log := Log(),
        )
        train = as_given_to(model, (copier or self._copier)(lesson.train))
        start = time.perf_counter()
        model.fit(train, ctx)
        seconds = time.perf_counter() - start
        return Fit(model, seconds, log.curves(), lambda: ctx.looked_at_corruption)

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

    def _options(self, entrant: Entrant) -> dict[str, Any]:
        return self._registry.find("model", entrant.name).options | entrant.options
