"""The coverage tasks: draw a sample, hide cells, impute, analyse and pool, again and again."""

import itertools
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, ClassVar

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

import harness

from ..metrics import DRAWS, Floats
from ..tables import corruptions
from .estimands import Estimands
from .references import UNIMPUTED
from .scoring import Replication, outcome

REPLICATIONS = 100
SAMPLE_SIZE = 400
MOST_CELLS = 50_000_000  # in all the samples together

Rate = Annotated[int, Meta(ge=1, le=99, description="The percentage of cells that is hidden.")]


@dataclass(frozen=True)
class Study:
    """What the model is not shown.

    Attributes:
        population: The dataset's complete rows.
        samples: (replication, row): the places in it of each sample's rows.
        estimands: What is estimated.
    """

    population: harness.Table
    samples: NDArray[np.intp]
    estimands: Estimands


class Coverage(harness.Task):
    """Subclass this and define `corruption` to make a coverage task.

    Attributes:
        imputations: The number that is pooled in each replication.
        mechanisms: The number of ways to hide cells, which the replications take in turn.
    """

    handles = (harness.Table,)
    needs = (harness.SAMPLE, harness.PREDICT, UNIMPUTED)
    rank_by = "interval"
    imputations: ClassVar[int] = DRAWS
    mechanisms: ClassVar[int] = 1

    @abstractmethod
    def corruption(self, setting: harness.Setting, mechanism: int) -> harness.Corruption:
        """Return the way in which a sample's cells are hidden."""

    def prepare(self, setting: harness.Setting) -> harness.Cases[Study]:
        if setting.train_on != "incomplete":
            raise harness.UsageError("It imputes the rows that it trains on, so they need gaps.")
        population = _population(setting)
        count, size = _sizes(setting, population)
        estimands = Estimands(population, size, np.random.default_rng(0))
        samples, rounds = [], []
        for number in range(count):
            rng = setting.test_rng("replication", number)
            samples.append(rng.integers(len(population), size=size))
            sample = population[samples[-1]]
            shown = sample.keep(self.corruption(setting, number % self.mechanisms)(sample, rng))
            rounds.append(harness.Round(shown, shown))  # as in real use, no model is told how
        if not any(_scored(estimands, one.shown).any() for one in rounds):
            raise harness.UsageError("No estimand loses a cell: nothing can be scored.")
        return harness.Cases(
            train=rounds[0].train,
            shown=rounds[0].shown,
            later=rounds[1:],
            test=Study(population, np.array(samples), estimands),
            examples=count,
            protocol={
                "data": harness.digest(population),
                "test_mask": harness.digest(*samples, *(one.shown.observed for one in rounds)),
                "draws": self.imputations,
                "columns": len(population.columns),
                "sample": size,
            },
        )

    def evaluate(self, cases: harness.Cases[Study], model: harness.Examinee) -> harness.Outcome:
        if "train_task" in cases.protocol:
            raise harness.UsageError("A coverage task trains on its own samples: no --train-task.")
        if not model.offers(UNIMPUTED):
            return self.score(cases, self._imputations(cases, model), model.report)
        study, is_whole = cases.test, model.ask(UNIMPUTED)
        wholes = (study.population[rows] for rows in study.samples)
        tables = wholes if is_whole else (one.shown for one in cases.rounds)
        return self._outcome(cases, ([table] for table in tables))

    def score(
        self,
        cases: harness.Cases[Study],
        chunks: Iterable[harness.Completions],
        report: Callable[..., None],
    ) -> harness.Outcome:
        study, rounds = cases.test, cases.rounds

        def completed() -> Iterator[list[harness.Table]]:
            for number, parts in itertools.groupby(chunks, lambda chunk: chunk.round):
                draws = np.concatenate([_draws(part) for part in parts], 1)
                truth = study.population[study.samples[number]]
                report(partial(_answers, truth, rounds[number].shown, draws, number))
                # A best guess for an integer need not be whole, so the columns go unnamed.
                yield [harness.Table(draw) for draw in draws]

        return self._outcome(cases, completed())

    def _imputations(
        self, cases: harness.Cases[Study], first: harness.Examinee
    ) -> Iterator[harness.Completions]:
        for number, one in first.progress(list(enumerate(cases.rounds)), "replications"):
            # Without `impute`, every imputation has a fit of its own, and none needs this one.
            needs_fit = number > 0 and first.offers(harness.IMPUTE)
            model = first.refit(one.train) if needs_fit else first
            yield harness.Completions(model.impute(one.train, self.imputations), None, number)

    def _outcome(
        self, cases: harness.Cases[Study], completed: Iterable[Sequence[harness.Table]]
    ) -> harness.Outcome:
        """Analyse each replication's tables, pool the results and score them."""
        study, estimands, found = cases.test, cases.test.estimands, []
        for number, (one, tables) in enumerate(zip(cases.rounds, completed, strict=True)):
            analyses = [estimands.estimate(table) for table in tables]
            # A lone table pools as two that agree.
            estimates, variances, freedom = np.stack(analyses * (2 if len(tables) == 1 else 1), 1)
            pooled = harness.pool_estimates(estimates, variances, freedom[0])
            whole = estimands.estimate(study.population[study.samples[number]])[0]
            scored = _scored(estimands, one.shown)
            found.append(Replication(pooled, whole, scored, number % self.mechanisms))
        return outcome(estimands, found)


class Dropout(Coverage):
    """Pooled intervals from samples of a table, with cells missing completely at random."""

    rate: Rate = 30

    def corruption(self, setting: harness.Setting, mechanism: int) -> harness.Corruption:
        return partial(corruptions.dropout, rate=self.rate)


class AtRandom(Coverage):
    """Pooled intervals from samples of a table, whose cells vanish by the columns that stay."""

    mechanisms = 5
    rate: Rate = 30

    def corruption(self, setting: harness.Setting, mechanism: int) -> harness.Corruption:
        seed = int(setting.test_rng("mechanism").integers(2**63))
        return partial(corruptions.at_random, rate=self.rate, seed=seed, turn=mechanism)


def _population(setting: harness.Setting) -> harness.Table:
    """Return the complete rows of the dataset, or of its training part if a test part is apart."""
    split = setting.train if setting.whole is None else setting.whole
    assert split is not None and isinstance(split.examples, harness.Table)  # noqa: PT018
    return split.examples[split.examples.observed.all(1)]


def _sizes(setting: harness.Setting, population: harness.Table) -> tuple[int, int]:
    """Return the number of replications, and of rows in each."""
    count, size = setting.limit or REPLICATIONS, setting.train_limit or SAMPLE_SIZE
    if size > len(population):
        raise harness.UsageError(
            f"Its population is the table's {len(population):,} complete rows, which is too few "
            f"for samples of {size:,}. Give a smaller --train-limit, or --ignore the columns that "
            "have the most gaps."
        )
    if count * size * len(population.columns) > MOST_CELLS:
        raise harness.UsageError(
            f"{count:,} samples of {size:,} rows have more than {MOST_CELLS:,} cells. "
            "Give a smaller --limit or --train-limit."
        )
    return count, size


def _scored(estimands: Estimands, shown: harness.Table) -> harness.Mask:
    return estimands.columns @ ~shown.observed.all(0)


def _draws(answers: harness.Completions) -> Floats:
    return np.asarray(answers.prediction)[None] if answers.draws is None else answers.draws


def _answers(
    truth: harness.Table, shown: harness.Table, draws: Floats, number: int
) -> harness.Answers:
    return harness.Answers(
        truth=truth.values,
        observed=shown.observed,
        hidden=~shown.observed,
        columns=truth.columns,
        draws=draws,
        prediction=shown.typical(draws),
        examples=np.full(len(truth), number),
        scores={},
    )
