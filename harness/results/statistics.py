"""Scores over several seeds, and paired tests between them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..contract.metrics import ALPHA, Estimate, Score

LEAST_SEED_FREEDOM = 4
USUAL_SEED_SPREAD = 0.02  # of a score: the most that is assumed without evidence
DOUBT = 0.002  # the chance that a few seeds rule out the spread that they really have
LARGE_FOR_A_SEED = 0.12  # of a score: one seed varies more than the mean of several

_Variance = tuple[float, float]  # with its degrees of freedom


def over_seeds(scores: Sequence[Score]) -> Estimate:
    """The mean of a row's seeds, uncertain through the choice of both examples and seeds."""
    return _combine(_mean_value(scores), _mean_blocks(scores), _seed_variances([scores]))


def mean_and_margin(scores: Sequence[Score]) -> tuple[float, float | None]:
    """The mean of a row's seeds, and half its 95% interval if there is one."""
    value, high = scores[0].value, scores[0].high
    if len(scores) > 1:
        estimate = over_seeds(scores)
        value, high = estimate.value, estimate.interval()[1]
    return value, None if high is None else high - value


def worse_by(
    scores: Sequence[Score], reference: Sequence[Score], same_model: bool = False
) -> Estimate:
    """How much worse one row is than another that met the same examples: a paired comparison.

    Two versions of the `same_model` are taken to share one spread between seeds.
    """
    (loss, blocks), (reference_loss, reference_blocks) = _losses(scores), _losses(reference)
    paired = blocks - reference_blocks if len(blocks) == len(reference_blocks) else np.empty(0)
    seeds = (_pooled_seed_variance if same_model else _seed_variances)([scores, reference])
    return _combine(loss - reference_loss, paired, seeds)


def telling_gap(scores: Sequence[Score], ahead: Sequence[Score]) -> Estimate:
    """The paired comparison that decides whether a row ties with one ahead of it.

    A few erratic seeds leave their mean so uncertain that it would tie with anything. So where
    every seed is far behind, it is enough that each one alone can be told from the other row.
    """
    gap = worse_by(scores, ahead)
    if len(scores) > 1:
        each = [worse_by([one], ahead) for one in scores]
        if min(one.value for one in each) > LARGE_FOR_A_SEED * abs(_mean_value(ahead)):
            return min(gap, max(each, key=Estimate.p_value), key=Estimate.p_value)
    return gap


def significant(p_values: Sequence[float], alpha: float = ALPHA) -> list[bool]:
    """Which tests reject by Holm's method: the chance of any false alarm is at most `alpha`."""
    rejected = [False] * len(p_values)
    for rank, index in enumerate(np.argsort(p_values)):
        if p_values[index] > alpha / (len(p_values) - rank):
            break
        rejected[index] = True
    return rejected


def _mean_value(scores: Sequence[Score]) -> float:
    return sum(score.value for score in scores) / len(scores)


def _mean_blocks(scores: Sequence[Score]) -> NDArray[Any]:
    if len({len(score.blocks) for score in scores}) > 1:
        return np.empty(0)
    return np.mean([score.blocks for score in scores], axis=0)


def _losses(scores: Sequence[Score]) -> tuple[float, NDArray[Any]]:
    """A row's loss, and its blocks with the sign of the loss's slope."""
    score, value = scores[0], _mean_value(scores)
    falling = score.direction == "higher" or (score.target is not None and value < score.target)
    return score.loss(value), _mean_blocks(scores) * (-1 if falling else 1)


def _variance_of_mean(sample: Any) -> _Variance:
    return float(np.var(sample, ddof=1)) / len(sample), len(sample) - 1


def _seed_variances(rows: list[Sequence[Score]]) -> list[_Variance]:
    return [_variance_of_mean([score.value for score in row]) for row in rows if len(row) > 1]


def _pooled_seed_variance(rows: list[Sequence[Score]]) -> list[_Variance]:
    """A row with a single seed is then as uncertain as the other shows it to be.

    Two seeds often fall close together by chance. So the spread is taken to be the largest, up to
    the usual one, that they cannot rule out (Berger and Boos, 1994). That guards against a low
    estimate as the tails of t do, and does not let a second seed hide what one shows plainly.
    """
    from scipy.special import chdtri

    if not (freedom := sum(len(row) - 1 for row in rows)):
        return []
    squares = sum((score.value - _mean_value(row)) ** 2 for row in rows for score in row)
    usual = (USUAL_SEED_SPREAD * _mean_value(rows[-1])) ** 2
    assumed = min(squares / float(chdtri(freedom, 1 - DOUBT)), usual)
    share = sum(1 / len(row) for row in rows)
    if assumed > squares / freedom:
        return [(assumed * share, math.inf)]
    return [(squares / freedom * share, max(freedom, LEAST_SEED_FREEDOM))]


def _combine(value: float, blocks: NDArray[Any], seeds: list[_Variance]) -> Estimate:
    """Add the variance over examples to those over seeds (Welch and Satterthwaite)."""
    if len(blocks) < 2:
        return Estimate(value, 0.0, 0)
    parts = [_variance_of_mean(blocks), *seeds]
    variance = sum(part for part, _ in parts)
    if not variance:
        return Estimate(value, 0.0, len(blocks) - 1)
    doubt = sum((part / variance) ** 2 / count for part, count in parts)
    return Estimate(value, variance**0.5, 1 / doubt if doubt else math.inf)
