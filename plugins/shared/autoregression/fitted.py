"""A fitted Gaussian of a series, in the data's own units."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file
from scipy.special import ndtr, ndtri

import harness

from ..slots import Floats, Slots, as_draws
from .calendar import MOST_ENTRIES, Calendar
from .coding import Coding
from .learning import Learner
from .process import Conditional, Process

FILE = "autoregression.safetensors"
MOST_SLOTS = 400
MOST_ROWS, PIECE = 30_000, 3000  # that are learned from, and of those in one stretch
NODES = ndtri((np.arange(16) + 0.5) / 16)  # at which a mean on a bent scale is taken
NODES /= NODES.std()


@dataclass(frozen=True)
class Guess:
    """The Gaussian's view of a series. The arrays are by (row, slot)."""

    series: harness.Series
    known: harness.Mask
    means: Floats
    deviations: Floats


@dataclass(frozen=True)
class Marginals:
    """A distribution for each hidden slot, in the order of a mask's entries.

    Attributes:
        means: Returns a number's mean in its own units, and a category's weight.
        scores: Turns a standard normal value for each slot into a draw on the Gaussian's scale.
    """

    means: Callable[[], Floats]
    scores: Callable[[Floats], Floats]


@dataclass(frozen=True)
class Autoregression:
    """Completes a series by exact draws of the Gaussian, or by other marginals that it joins."""

    coding: Coding
    process: Process

    @staticmethod
    def accept(train: harness.Series) -> None:
        if (count := len(Slots.of(train.table).columns)) > MOST_SLOTS:
            raise harness.UsageError(
                f"It is limited to {MOST_SLOTS} numbers and categories together, and this has "
                f"{count:,}."
            )

    @classmethod
    def fitted(cls, train: harness.Series, ctx: harness.Context) -> Self:
        coding = Coding.of(train)
        known = train.observed[:, coding.slots.columns]
        learner = _learner(coding, Calendar.of(train, known), train, ctx.rng)
        process = learner.fitted(ctx)
        if not learner.has_levels and (~known).sum() * known.shape[1] <= MOST_ENTRIES:
            precision = learner.drift_precision(process, ctx.rng)
            process = replace(process, level_precision=precision, settled=train.times[[0, -1]])
        return cls(coding, process)

    def conditioned(self, series: harness.Series) -> tuple[Guess, Conditional]:
        values, known = self.coding.encode(series)
        conditional = Conditional(self.process, series, values, known)
        return Guess(series, known, conditional.mean(), conditional.deviations()), conditional

    def imputations(
        self, train: harness.Series, count: int, ctx: harness.Context
    ) -> Iterator[Floats]:
        """Yield draws of the training data's slots, each from a bootstrap fit of its own."""
        learner = _learner(self.coding, self.process.calendar, train, ctx.rng)
        slots = self.coding.encode(train)
        for _ in ctx.progress(range(count), "imputing"):
            process = learner.resampled(self.process, ctx.rng)
            yield Conditional(process, train, *slots).draw(ctx.rng)[0]

    def marginals(self, guess: Guess) -> Marginals:
        """Return the Gaussian's own."""
        centres, deviations = guess.means[~guess.known], guess.deviations[~guess.known]
        columns = self.coding.slots.columns[(~guess.known).nonzero()[1]]

        def means() -> Floats:
            nodes = NODES if (self.coding.bends[2] < 1).any() else [0]
            total = sum(self.coding.restored(centres + n * deviations, columns) for n in nodes)
            return np.where(self.coding.sizes[columns] > 0, centres, total / len(nodes))

        return Marginals(means, lambda normal: centres + normal * deviations)

    def predict(self, guess: Guess, marginals: Marginals) -> Floats:
        """Return each number's mean, and each likeliest category."""
        means, slots = _spread(marginals.means(), guess), self.coding.slots
        values = means[:, slots.starts]
        for at, span in slots.spans().items():
            values[:, at] = means[:, span].argmax(1)
        return self.coding.finished(values, guess.series)

    def completed(self, guess: Guess, marginals: Marginals, draws: Iterable[Floats]) -> Floats:
        """Return the Gaussian's draws with these marginals, as (draw, row, column).

        A category follows its weights. The draw of its commonest slot chooses among them, so that
        it stays alike from step to step.
        """
        hidden, slots, found = ~guess.known, self.coding.slots, []
        weights = _spread(marginals.means(), guess).clip(1e-9) if slots.spans() else guess.means
        columns = slots.columns[hidden.nonzero()[1]]
        for draw in draws:
            normal = (draw - guess.means)[hidden] / guess.deviations[hidden]
            values = _spread(self.coding.restored(marginals.scores(normal), columns), guess)
            values = values[:, slots.starts]
            for at, span in slots.spans().items():
                lead = self.coding.commonest[at]
                uniform = ndtr(-_spread(normal, guess)[:, span.start + lead, None])
                totals = np.roll(weights[:, span], -lead, 1).cumsum(1)
                values[:, at] = ((totals < uniform * totals[:, -1:]).sum(1) + lead) % slots.sizes[
                    at
                ]
            found.append(as_draws(self.coding.finished(values, guess.series), guess.series))
        return np.stack(found)

    def save(self, folder: Path) -> None:
        state = vars(self.coding) | vars(self.process.calendar)
        state |= {one.name: getattr(self.process, one.name) for one in fields(Process)[1:]}
        save_file({name: np.ascontiguousarray(one) for name, one in state.items()}, folder / FILE)

    @classmethod
    def load(cls, folder: Path) -> Self:
        state = load_file(folder / FILE)

        def taken(kind: Any) -> Any:
            return kind(*(state.pop(one.name) for one in fields(kind)))

        return cls(taken(Coding), Process(taken(Calendar), **state))


def _spread(values: NDArray[Any], guess: Guess) -> Floats:
    """Return a value for each hidden slot by (row, slot), with 0 for the known ones."""
    whole = np.zeros(guess.known.shape)
    whole[~guess.known] = values
    return whole


def sample_of(train: harness.Series, rng: np.random.Generator) -> harness.Series:
    """Return the series, or random stretches of it if it is longer than a fit needs."""
    if len(train.values) <= MOST_ROWS:
        return train
    pieces = train.in_runs_of(PIECE)
    order = rng.permutation(len(pieces))
    return pieces[order[pieces.lengths[order].cumsum() <= MOST_ROWS]]


def _learner(
    coding: Coding, calendar: Calendar, train: harness.Series, rng: np.random.Generator
) -> Learner:
    sample = sample_of(train, rng)
    return Learner(calendar, sample, *coding.encode(sample), has_levels=len(train) > 1)
