"""Small problems to try a model on."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..contract.interfaces import Cases, Model
from ..contract.queries import LOG_PROB, PREDICT, SAMPLE, Examinee, Query
from ..contract.splits import Incomplete, Split
from ..kinds.images.images import Images, Mask
from ..kinds.tables.column import Column
from ..kinds.tables.table import Table
from ..support import seeding

USUAL_QUERIES = (SAMPLE, PREDICT, LOG_PROB)
TRAINING_EXAMPLES = 64
# No other axis of an answer is likely to have this length, so it marks the axis of examples.
EXAMPLES = 7
DRAWS = 4

# (channels, rows, columns), levels. Of each group, the first that a model accepts is used.
BINARY = [((1, 8, 8), 2), ((1, 16, 16), 2), ((1, 28, 28), 2), ((1, 32, 32), 2)]
GRADED = [((3, 6, 10), 4), ((1, 6, 10), 4), ((1, 28, 28), 256), ((3, 32, 32), 256)]
TABLES = [Table]


@dataclass(frozen=True)
class Call:
    query: Query
    inputs: tuple[Any, ...]  # the first is the batch of examples

    def __str__(self) -> str:
        return f"{self.query.method}()"

    def on(self, batch: Any) -> "Call":
        return Call(self.query, (batch, *self.inputs[1:]))


@dataclass(eq=False)
class Trial:
    """Training data, and one call of each query that the fitted model answers."""

    name: str
    cases: Cases[Any]
    calls: list[Call]
    model: Model | None = None  # once it has been fitted


class Recorder(Examinee):
    """Learns what a task asks by listening to it, so that the checks need to know no task."""

    def __init__(self, model: object, device: str) -> None:
        super().__init__(model, device=device)
        self.calls: dict[str, Call] = {}

    def ask(self, query: Query, *inputs: Any) -> Any:
        self.calls.setdefault(query.method, Call(query, inputs))
        return super().ask(query, *inputs)


def usual_trial(model: type, train: Incomplete, test: Incomplete) -> Trial:
    """Scattered holes, and each of the usual queries that a task would ask about such data."""
    rng, is_table = seeding.generator("trial"), isinstance(test, Table)
    train, test = train[:TRAINING_EXAMPLES], test[:EXAMPLES]
    train, test = train.keep(_scatter(train, rng)), test.keep(_scatter(test, rng))
    calls = [
        Call(query, (test, DRAWS) if query is SAMPLE else (test,))
        for query in USUAL_QUERIES
        if query.offered_by(model) and not (is_table and query is LOG_PROB)
    ]
    size = "x".join(map(str, test.values.shape[1:]))
    name = f"a table of {size} columns" if is_table else f"{size} images with {test.form[1]} levels"
    cases = Cases(train=train, corruption=_scatter, test=None, examples=len(test), protocol={})
    return Trial(name, cases, calls)


def made_up_splits(kinds: list[Any]) -> Iterator[tuple[Split, Split]]:
    """Examples of each kind in turn, in which each value says much about the others."""
    for kind in kinds:
        rng, count = seeding.generator("made-up images"), TRAINING_EXAMPLES + EXAMPLES
        split = _mixed_rows(rng, count) if kind is Table else _ramps(kind[0], kind[1], rng, count)
        yield split[:TRAINING_EXAMPLES], split[TRAINING_EXAMPLES:]


def _ramps(shape: tuple[int, int, int], levels: int, rng: np.random.Generator, count: int) -> Split:
    channels, rows, columns = shape
    down, across, offset = rng.normal(size=(3, count, channels, 1, 1))
    ramps = down * np.linspace(-1, 1, rows)[:, None] + across * np.linspace(-1, 1, columns)
    values = (levels * (0.5 + np.tanh(ramps + offset / 2) / 2)).astype(int)
    return Split(Images(values, levels=levels), labels=(down[:, 0, 0, 0] > 0).astype(int))


def _mixed_rows(rng: np.random.Generator, count: int) -> Split:
    first, second, third = rng.normal(size=count) + rng.normal(size=(3, count)) / 2
    columns = {
        Column("number"): first,
        Column("large"): 1000 * np.exp(second),
        Column("integer", "integer"): (10 * third).round(),
        Column("category", "category", ("a", "b", "c")): np.digitize(first, [-0.5, 0.5]),
        Column("constant"): np.full(count, 0.5),
    }
    return Split(Table(np.stack(list(columns.values()), 1), columns=list(columns)))


def _scatter(examples: Incomplete, rng: np.random.Generator) -> Mask:
    """Hide a share of each example's pixels or cells, another share for each."""
    count, *others = examples.values.shape
    shape = (count, 1, *others[1:]) if len(others) > 1 else (count, *others)
    return rng.random(shape) > rng.uniform(0.2, 0.6, (count, *[1] * len(others)))
