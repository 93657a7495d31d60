import numpy as np
import pandas as pd
import pytest
import scoringrules

import harness
from harness.running.registry import Registry
from harness_tasks.series import corruptions

REGISTRY = Registry()
PULL, STEPS = 0.95, 24
COVARIANCE = PULL ** abs(np.subtract.outer(*[np.arange(STEPS)] * 2))


def wandering(runs, seed=0):
    values = np.random.default_rng(seed).multivariate_normal(np.zeros(STEPS), COVARIANCE, runs)
    return harness.Series(values.reshape(-1, 1), starts=np.arange(runs + 1) * STEPS)


def prepared(name, train, test, **others):
    task = REGISTRY.find("task", name).create()
    return task, task.prepare(harness.Setting(harness.Split(train), harness.Split(test), **others))


class Exact:
    def sample(self, series, draws, ctx):
        found = np.tile(series.values.reshape(-1, STEPS), (draws, 1, 1))
        for run, known in enumerate(series.observed.reshape(-1, STEPS)):
            weights = COVARIANCE[:, known] @ np.linalg.inv(COVARIANCE[known][:, known])
            free = ctx.rng.multivariate_normal(np.zeros(STEPS), COVARIANCE, draws)
            found[:, run] = free + (found[:, run] - free)[:, known] @ weights.T
        return found.reshape(draws, -1, 1)


class Shuffled(Exact):
    def sample(self, series, draws, ctx):
        return ctx.rng.permuted(super().sample(series, draws, ctx), axis=0)


def test_the_rank_sees_draws_that_are_right_at_each_step_and_jagged_between():
    task, cases = prepared("outage-50", wandering(10), wandering(200, 1))
    exact, shuffled = (
        task.evaluate(cases, harness.Examinee(model)).metrics for model in (Exact(), Shuffled())
    )
    assert cases.rank_by == "path"
    assert shuffled["energy"].value == pytest.approx(exact["energy"].value)
    excess = np.subtract(shuffled["path"].blocks, exact["path"].blocks)
    assert excess.mean() > 5 * excess.std() / len(excess) ** 0.5
    assert exact["spread"].low < 1 < exact["spread"].high


def test_the_scores_of_one_column_are_an_oracles():
    train, test = wandering(30), wandering(30, 1)
    task, cases = prepared("dropout-30", train, test)
    draws = cases.shown.checked_draws(test.values + np.arange(8).reshape(8, 1, 1) % 4 / 9, 8)
    scores = task.score(cases, [harness.Completions(draws, None)], lambda _: None).metrics
    scales = harness.Table(np.concatenate([train.values, test.values])).scales
    truth, drawn = scales.measured(test.values)[:, 0], scales.measured(draws)[:4, :, 0].T
    hidden = ~cases.shown.observed[:, 0]
    changed = (hidden[1:] | hidden[:-1]) & (test.steps[1:] > 0)
    levels = scoringrules.crps_ensemble(truth, drawn, estimator="nrg")[hidden]
    changes = scoringrules.crps_ensemble(np.diff(truth), np.diff(drawn, axis=0), estimator="nrg")
    assert scores["path"].value == pytest.approx((levels.mean() + changes[changed].mean()) / 2)
    assert scores["mae"].value == pytest.approx(1.5 / 9 / train.values.std())


def test_outages_take_stretches_of_one_column_and_blackouts_of_all(ctx):
    series = harness.Series(np.zeros((100_000, 2)))
    outages, blackouts = (
        ~hide(series, ctx.rng, 20) for hide in (corruptions.outages, corruptions.blackouts)
    )
    assert (outages.mean(), outages.all(1).mean()) == pytest.approx((0.2, 0.04), abs=0.015)
    assert blackouts.all(1).mean() == blackouts.mean() == pytest.approx(0.2, abs=0.02)
    assert outages.sum() / (outages[1:] > outages[:-1]).sum() == pytest.approx(24 / 0.8, rel=0.1)


def test_own_holes_keep_their_length():
    series = wandering(10).keep((np.arange(240) % 80 >= 7)[:, None])
    _, cases = prepared("own-holes", series, wandering(10, 1))
    hidden = ~cases.shown.observed[:, 0]
    assert (hidden.sum(), (hidden > np.roll(hidden, 1)).sum()) == (21, 3)


@pytest.mark.parametrize("name", ["dropout-30", "outage-30", "blackout-30", "own-holes"])
def test_a_hidden_cell_changes_nothing_that_a_model_gets(name):
    holes = (np.arange(240) % 80 >= 7)[:, None]
    parts = wandering(10).keep(holes), wandering(10, 1)
    _, cases = prepared(name, *parts)
    spoilt = [
        part.holding(np.where(given.observed, part.values, 1e9), part.observed)
        for part, given in zip(parts, (cases.train, cases.shown), strict=True)
    ]
    _, again = prepared(name, *spoilt)
    assert max(part.values.max() for part in spoilt) == 1e9
    assert harness.digest(again.rounds[0].train, again.shown) == harness.digest(
        cases.train, cases.shown
    )
    masks = (one.corruption(parts[1], np.random.default_rng(0)) for one in (cases, again))
    assert np.array_equal(*masks)


def test_a_model_of_tables_gets_the_plain_table_and_one_long_run_has_an_interval():
    class OfTables(harness.Model):
        handles = (harness.Table,)

        def accept(self, table):
            assert type(table) is harness.Table

        def fit(self, table, ctx):
            assert ctx.corruption(table[:5], ctx.rng).shape == (5, 1)
            self.accept(table)

        def predict(self, table, ctx):
            self.accept(table)
            return np.zeros((len(table), 1))

    hours = pd.date_range("2020-01-01", periods=2400, freq="h")
    frame = pd.DataFrame({"x": np.sin(np.arange(2400) / 40)}, hours)
    flat, line = harness.run([OfTables, "interpolate"], "outage-20", dataset=frame, jobs=0)
    assert (flat.error, line.error, flat.examples) == (None, None, 1)
    assert line.metrics["path"].high < flat.metrics["path"].low
    with pytest.raises(harness.UsageError, match="does not take Series"):
        harness.run("mean", "coverage-dropout-20", dataset=frame, jobs=0)
