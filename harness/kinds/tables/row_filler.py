"""Asks a model about new rows, so that a row's best guess does not depend on the other rows."""

import numpy as np

from ...contract.examinee import Examinee
from ...contract.examples import chunks_of
from ...contract.queries import PREDICT
from ...support import seeding
from ...support.hashing import digest
from .scales import Floats
from .table import Table

DRAWS = 32  # that make the best guess of a model without `predict`
TRIAL_ROWS = 100
TOLERANCE = 1e-4  # standard deviations. Sums in single precision vary a little with the batch.


class RowFiller:
    """Completes rows with a model's best guess, or with one draw.

    A model whose best guess is random, or looks at the whole batch, is asked about each row alone.

    Args:
        model: A fitted model.
        train: The rows that it learned from, which are not kept.
        seed: Decides every answer, together with the rows that are asked about.
        draw: True for a draw.
    """

    def __init__(self, model: object, train: Table, seed: int, draw: bool) -> None:
        self.model, self._seed, self._draw = model, seed, draw
        self._takes_batches = draw or (PREDICT.offered_by(model) and self._ignores_batch(train))

    def __call__(self, shown: Table) -> Floats:
        """Return the (row, column) values, with every hidden cell answered."""
        with seeding.globals_restored():
            if self._takes_batches:
                return self._together(shown)
            _, first, index = np.unique(shown.identities(), return_index=True, return_inverse=True)
            return np.concatenate([self._together(shown[[row]]) for row in first])[index]

    def _together(self, shown: Table) -> Floats:
        # With one seed for all calls, rows that come one at a time would share their noise.
        model = Examinee(self.model, int(digest(self._seed, shown.identities()), 16))
        chunks = (shown[rows] for rows, _ in chunks_of(shown))
        return np.concatenate([answer(model, chunk, self._draw) for chunk in chunks])

    def _ignores_batch(self, train: Table) -> bool:
        """Return whether some rows get the same answers in two batches, under different seeds."""
        rng = seeding.generator(self._seed, "trial")
        rows = train[rng.integers(len(train), size=TRIAL_ROWS)]
        shown, some = rows.keep(rng.random(rows.values.shape) < 0.5), np.s_[::-2]
        differences = abs(self._together(shown)[some] - self._together(shown[some]))
        return bool((differences <= TOLERANCE * train.scales.deviations).all())


def answer(model: Examinee, shown: Table, draw: bool) -> Floats:
    """Return the model's best guess, or one draw."""
    if model.offers(PREDICT) and not draw:
        return model.ask(PREDICT, shown)
    draws = model.complete(shown, 1 if draw else DRAWS).draws
    assert draws is not None
    return shown.typical(draws)
