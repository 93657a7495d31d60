import numpy as np

import harness
from harness.kinds.series.folds import own_folds


def test_the_check_hides_whole_outages_in_the_columns_that_have_them(ctx):
    gaps = (abs(np.arange(3000) - 500) < 20)[:, None] & [True, True, False]
    series = harness.Series(ctx.rng.normal(size=gaps.shape), ~gaps)
    (fold,) = own_folds(series, gaps)
    (check,) = fold.checks
    hidden = check.wanted[:, 0]
    assert check.wanted.any(0).tolist() == [True, True, False]
    assert 0.15 < hidden.mean() < 0.22
    assert hidden.sum() / (hidden[1:] > hidden[:-1]).sum() > 30
    assert not (fold.train.observed & check.wanted).any()
    assert np.array_equal(check.truth, series.values[check.wanted])


def test_patients_who_drop_out_are_checked_on_the_last_visits_of_others(ctx):
    series = harness.Series(ctx.rng.normal(size=(600, 1)), starts=np.arange(101) * 6)
    gaps = ((series.steps >= 4) & (series.runs % 5 == 0))[:, None]
    (fold,) = own_folds(series.keep(~gaps), gaps)
    assert set(series.steps[fold.checks[0].wanted[:, 0]]) == {4, 5}
