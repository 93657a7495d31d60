"""Small problems to try a model on."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..contract.cases import Cases
from ..contract.examinee import Examinee
from ..contract.examples import Examples, Mask
from ..contract.interfaces import Model
from ..contract.queries import LOG_PROB, PREDICT, SAMPLE, Query
from ..contract.splits import Split
from ..running.jobs import Entrant
from ..support import seeding

USUAL_QUERIES = (SAMPLE, PREDICT, LOG_PROB)
TRAINING_EXAMPLES = 64
# No other axis of an answer is likely to have this length, so it marks the axis of examples.
EXAMPLES = 7
DRAWS = 4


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
    entrant: Entrant  # the model's class for this kind of data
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


def made_up_splits(kind: type[Examples]) -> list[list[tuple[Split, Split]]]:
    """Return a kind's groups of made-up data, each with its training and its test part."""
    groups = kind.made_up(TRAINING_EXAMPLES + EXAMPLES, seeding.generator("made-up examples"))
    return [
        [(one[:TRAINING_EXAMPLES], one[TRAINING_EXAMPLES:]) for one in group] for group in groups
    ]


def usual_cases(train: Examples, test: Examples) -> Cases[None]:
    """Return a few training and test examples, all with holes."""
    rng, train, test = seeding.generator("trial"), train[:TRAINING_EXAMPLES], test[:EXAMPLES]
    train, shown = train.keep(_holes(train, rng)), test.keep(_holes(test, rng))
    return Cases(
        train=train, corruption=_holes, shown=shown, test=None, examples=len(test), protocol={}
    )


def usual_calls(model: type, shown: Examples) -> list[Call]:
    """Return each of the usual queries that a task would ask this model about such data."""
    return [
        Call(query, (shown, DRAWS) if query is SAMPLE else (shown,))
        for query in USUAL_QUERIES
        if query.offered_by(model) and (query is not LOG_PROB or shown.choices)
    ]


def _holes(examples: Examples, rng: np.random.Generator) -> Mask:
    return examples.assorted_holes(rng)
