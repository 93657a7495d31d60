"""Corruptions of tables. Rates are whole percentages of all the cells.

Each takes its scales from the rows that it is given and keeps none, so a model that is handed one
learns nothing of hidden cells from it.
"""

import numpy as np
from numpy.typing import NDArray

import harness

STAYING = 0.3  # the share of the columns that `at_random` never hides


def dropout(table: harness.Table, rng: np.random.Generator, rate: int) -> harness.Mask:
    return rng.random(table.values.shape) >= rate / 100


def at_random(
    table: harness.Table, rng: np.random.Generator, rate: int, seed: int = 0, turn: int = 0
) -> harness.Mask:
    """Cells vanish with a chance that is logistic in columns that always stay.

    As in Muzellec, Josse, Boyer and Cuturi, "Missing Data Imputation using Optimal Transport".
    The mechanism follows from `seed` and `turn` alone, so all parts of a table share it. Each turn
    has new weights, and lets the next columns stay.
    """
    width = len(table.columns)
    count = min(max(round(STAYING * width), 1), (width * (100 - rate) - 1) // 100)
    if count < 1:
        raise harness.UsageError(f"One of {width} columns must stay, so {rate}% cannot be hidden.")
    order = _interleaved(table.categorical, np.random.default_rng(seed))
    staying, others = np.split(np.roll(order, -turn * count), [count])
    weights = np.random.default_rng([seed, turn]).standard_normal((count, len(others)))
    logits = _standardised(table)[:, staying] @ weights
    chances = np.zeros(table.values.shape)
    chances[:, others] = _chances(logits / logits.std(0).clip(1e-9), rate * width / len(others))
    return rng.random(chances.shape) >= chances


def not_at_random(table: harness.Table, rng: np.random.Generator, rate: int) -> harness.Mask:
    """A cell vanishes with a chance that is logistic in its own value: the higher, the likelier."""
    return rng.random(table.values.shape) >= _chances(_standardised(table), rate)


def _interleaved(categorical: harness.Mask, rng: np.random.Generator) -> NDArray[np.intp]:
    """Order the columns at random, with numbers and categories each spread evenly.

    So the columns that stay are never all the categories, which would then go unscored.
    """
    places = np.zeros(len(categorical))
    for sort in categorical, ~categorical:
        places[sort] = (rng.permutation(sort.sum()) + 1) / sort.sum()
    return places.argsort(kind="stable")


def _standardised(table: harness.Table) -> NDArray[np.float64]:
    return table.scales.measured(table.values) * table.observed


def _chances(logits: NDArray[np.float64], rate: float) -> NDArray[np.float64]:
    """The logistic function, shifted for each column so that its mean is the rate."""
    from scipy.special import expit  # `harness list` loads this module

    shifts = np.zeros(logits.shape[1])
    for _ in range(50):  # Newton's method, in steps that cannot overshoot far
        chances = expit(logits + shifts)
        if abs(excess := chances.mean(0) - rate / 100).max() < 1e-9:
            break
        shifts -= (excess / (chances * (1 - chances)).mean(0)).clip(-1, 1)
    return chances
