import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import harness
from harness_tasks.tables import corruptions

VALUES = np.random.default_rng(1).normal(size=(20_000, 10))
TABLE = harness.Table(VALUES * np.arange(1, 11) + 100)


def slopes(hidden):
    return LogisticRegression(alpha=0.01).fit(TABLE.scales.measured(TABLE.values), hidden).coef_[0]


@pytest.mark.parametrize("rate", [5, 25, 80])
@pytest.mark.parametrize("name", ["dropout", "at_random", "not_at_random"])
def test_the_overall_rate_is_the_one_named(ctx, name, rate):
    observed = getattr(corruptions, name)(TABLE, ctx.rng, rate)
    assert 1 - observed.mean() == pytest.approx(rate / 100, abs=0.004)


def test_at_random_depends_on_columns_that_stay_and_on_no_other(ctx):
    observed = corruptions.at_random(TABLE, ctx.rng, 25)
    staying = observed.all(0)
    found = slopes(~observed[:, staying.argmin()])
    assert staying.sum() == 3
    assert np.linalg.norm(found[staying]) == pytest.approx(1, abs=0.06)
    assert abs(found[~staying]).max() < 0.06


def test_not_at_random_depends_on_the_cell_itself(ctx):
    observed = corruptions.not_at_random(TABLE, ctx.rng, 25)
    assert slopes(~observed[:, 4]) == pytest.approx(np.eye(10)[4], abs=0.06)


def test_own_holes_are_those_of_other_examples(frame):
    (record,) = harness.run("mean", "own-holes", dataset=frame.assign(noise=0.5), keep_answers=True)
    assert harness.read_answers(record).hidden.any(0).tolist() == [True, True, True, False]
    with pytest.raises(harness.UsageError, match="no holes to borrow"):
        harness.run("mean", "own-holes", dataset=frame.dropna(), jobs=0)
