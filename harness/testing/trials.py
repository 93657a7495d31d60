"""Small problems to try a model on."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..contract.interfaces import Cases, Model
from ..contract.queries import LOG_PROB, PREDICT, SAMPLE, Examinee, Query
from ..data.images import Images, Mask, Split
from ..support import seeding

IMAGE_QUERIES = (SAMPLE, PREDICT, LOG_PROB)
TRAINING_EXAMPLES = 64
# No other axis of an answer is likely to have this length, so it marks the axis of examples.
EXAMPLES = 7
DRAWS = 4

# (channels, rows, columns), levels. Of each group, the first that a model accepts is used.
BINARY = [((1, 8, 8), 2), ((1, 16, 16), 2), ((1, 28, 28), 2), ((1, 32, 32), 2)]
GRADED = [((3, 6, 10), 4), ((1, 6, 10), 4), ((1, 28, 28), 256), ((3, 32, 32), 256)]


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


def image_trial(model: type, train: Images, test: Images) -> Trial:
    rng = seeding.generator("trial")
    train, test = train[:TRAINING_EXAMPLES], test[:EXAMPLES]
    train, test = train.keep(_scatter(train, rng)), test.keep(_scatter(test, rng))
    calls = [
        Call(query, (test, DRAWS) if query is SAMPLE else (test,))
        for query in IMAGE_QUERIES
        if query.offered_by(model)
    ]
    size = "x".join(map(str, test.values.shape[1:]))
    cases = Cases(train=train, corruption=_scatter, test=None, examples=len(test), protocol={})
    return Trial(f"{size} images with {test.levels} levels", cases, calls)


def made_up_splits(kinds: list[tuple[tuple[int, int, int], int]]) -> Iterator[tuple[Split, Split]]:
    """Ramps of random direction, of each kind in turn: each pixel says much about the others."""
    for (channels, rows, columns), levels in kinds:
        rng = seeding.generator("made-up images")
        count = TRAINING_EXAMPLES + EXAMPLES
        down, across, offset = rng.normal(size=(3, count, channels, 1, 1))
        ramps = down * np.linspace(-1, 1, rows)[:, None] + across * np.linspace(-1, 1, columns)
        values = (levels * (0.5 + np.tanh(ramps + offset / 2) / 2)).astype(int)
        split = Split(Images(values, levels=levels), labels=(down[:, 0, 0, 0] > 0).astype(int))
        yield split[:TRAINING_EXAMPLES], split[TRAINING_EXAMPLES:]


def _scatter(images: Images, rng: np.random.Generator) -> Mask:
    """Hide a share of each image's pixels, another share for each."""
    count, _, rows, columns = images.values.shape
    return rng.random((count, 1, rows, columns)) > rng.uniform(0.2, 0.6, (count, 1, 1, 1))
