"""Chooses the known values that `fill` checks a model on, in the shapes of the real holes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import UsageError
from .examples import Mask
from .holes import second_holes

FEWEST_EXAMPLES = 20
FEWEST_CHECKED = 5  # values
MOST_CHECKED = 500  # examples
CHECKED_SHARE = 5  # one example in so many, of those that are also trained on
TRIES = 20  # at a hole that covers some known value


def with_own_holes(examples: Any, trained_on: bool) -> tuple[NDArray[np.intp], Mask]:
    """Return some examples' places, and what stays of each once it has another's holes too.

    Those that are `trained_on` appear once, and are a small share, as training loses the values.
    """
    rng, holes = np.random.default_rng(0), second_holes(examples)
    rows = rng.permutation(len(examples))[: CHECKED_SHARE * MOST_CHECKED]
    rows = rows if trained_on else np.resize(rows, min(TRIES * len(rows), MOST_CHECKED))
    some, kept = examples[rows], examples.observed[rows]
    for attempt in range(TRIES):
        # With --train, the input is not learned from, so even one example can be checked,
        # by moving its own hole.
        moved = not trained_on and attempt >= TRIES // 2
        shifts = rng.integers(kept.shape[1:]) * moved
        whole = (kept == some.observed).reshape(len(rows), -1).all(1)
        kept[whole] &= np.roll(holes(some, rng), shifts, range(1, kept.ndim))[whole]
    useful = np.flatnonzero((kept != some.observed).reshape(len(rows), -1).any(1))
    useful = useful[: -(-len(useful) // CHECKED_SHARE)] if trained_on else useful
    if (kept != some.observed)[useful].sum() < FEWEST_CHECKED:
        raise too_little("hardly any example shows what the others lack")
    return rows[useful], kept[useful]


def without(examples: Any, rows: NDArray[np.intp], kept: Mask) -> Any:
    """Return the examples, less what the check hides."""
    observed = examples.observed.copy()
    observed[rows] = kept
    return examples.keep(observed)


def too_little(reason: str) -> UsageError:
    return UsageError(
        f"There is too little to learn from: {reason}. Give more data like it with --train."
    )
