import numpy as np
import pytest
from scipy import stats

import harness
from harness.results.statistics import over_seeds, significant, telling_gap, worse_by

LOSS = harness.Metric("")


def test_a_mean_has_students_interval(ctx):
    values = ctx.rng.normal(size=250)
    score = LOSS.mean(values)
    assert (score.low, score.high) == pytest.approx(
        stats.ttest_1samp(values, 0).confidence_interval()
    )


def test_one_example_has_no_interval():
    assert LOSS.mean([1.0]).low is None


def test_a_pooled_interval_covers_the_truth_95_times_in_100(ctx):
    scores = [LOSS.pooled(np.std, ctx.rng.normal(size=120)) for _ in range(200)]
    assert 0.9 <= np.mean([score.low < 1 < score.high for score in scores]) <= 0.99


@pytest.mark.parametrize(
    ("direction", "target", "sign"),
    [("lower", None, 1), ("higher", None, -1), ("nearest", 9.0, -1)],
)
def test_rows_are_compared_by_a_paired_t_test(ctx, direction, target, sign):
    first = ctx.rng.normal(size=80)
    second = first + ctx.rng.normal(0.02, 0.1, 80)
    metric = harness.Metric("", direction, target)
    difference = worse_by([metric.mean(second)], [metric.mean(first)])
    assert difference.value == pytest.approx(sign * (second - first).mean())
    assert difference.p_value() == pytest.approx(stats.ttest_rel(second, first).pvalue, rel=1e-3)


def test_seeds_that_disagree_widen_the_interval(ctx):
    values, shifts = ctx.rng.normal(0, 1e-3, 100), [0.0, 1.0, 3.0]
    interval = over_seeds([LOSS.mean(values + shift) for shift in shifts]).interval()
    assert interval == pytest.approx(stats.ttest_1samp(shifts, 0).confidence_interval(), abs=1e-3)


def test_holms_method_stops_at_the_first_test_that_fails():
    assert significant([0.04, 0.001, 0.03, 0.015]) == [False, True, False, True]


@pytest.mark.parametrize("spread", [0.02, 0.1, 0.2])
def test_equal_rows_seldom_lose_their_tie_through_the_luck_of_three_seeds(ctx, spread):
    examples = ctx.rng.exponential(size=100)
    ahead = [LOSS.mean(examples)]
    rows = ([LOSS.mean(examples * ctx.rng.normal(1, spread)) for _ in range(3)] for _ in range(300))
    behind = (row for row in rows if worse_by(row, ahead).value > 0)
    assert sum(telling_gap(row, ahead).p_value() <= 0.05 for row in behind) <= 0.05 * 300
