"""What a model of tables is given, and the verdicts that follow."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

import harness
from harness.results import gate
from harness_plugins.gaussian.tables import TableGaussian


def given(task, data, **keywords):
    """What each fit gets, and what it is then asked to complete."""
    fits = []

    class Spy(harness.Model):
        handles = (harness.Table,)

        def fit(self, train, ctx):
            fits.append(seen := {"train": train, "random": ctx.rng.random(), "shown": []})
            seen["mask"] = ctx.corruption(train, ctx.rng)

        def predict(self, table, ctx):
            fits[-1]["shown"].append(table)
            return table.values

    (record,) = harness.run(Spy, task, dataset=data, force=True, **keywords)
    assert record.error is None
    return fits, record


def energies(models, task, data, **keywords):
    records = harness.run(models, task, dataset=data, jobs=0, **keywords)
    return [record.metrics["energy"].value for record in records]


def linear(rows, columns, rng):
    return pd.DataFrame(
        rng.normal(size=(rows, 1)) + rng.normal(size=(rows, columns)) / 2
    ).add_prefix("x")


@pytest.mark.parametrize(("rows", "masks"), [(100, 5), (7000, 3), (21_000, 1)])
def test_masks_are_added_until_enough_cells_are_scored(ctx, rows, masks):
    fits, record = given("dropout-25", linear(rows, 4, ctx.rng))
    assert (len(fits), record.protocol["masks"], record.examples) == (masks, masks, rows)
    assert len({fit["random"] for fit in fits}) == masks
    assert len({harness.digest(fit["train"].observed) for fit in fits}) == masks
    for fit in fits:
        assert harness.digest(fit["shown"][0]) == harness.digest(fit["train"][:500])


def test_the_cases_are_the_same_for_every_seed_and_limit_and_others_for_validation(frame):
    def masks(**keywords):
        fits, _ = given("mar-25", frame, **keywords)
        return harness.digest([fit["shown"][0].observed[:30] for fit in fits])

    assert masks() == masks(seed=1) == masks(limit=30) == masks(train_limit=40)
    assert masks() != masks(split="validation")


@pytest.mark.parametrize(
    "keywords", [{"split": "holdout"}, {"train_on": "complete"}, {"train_task": "dropout-10"}]
)
def test_rows_are_held_out_where_training_would_show_the_hidden_cells(ctx, keywords):
    ((fit,), record) = given("dropout-25", linear(120, 4, ctx.rng), **keywords)
    (shown,) = fit["shown"]
    assert (len(fit["train"]), len(shown), record.protocol["in_sample"]) == (100, 20, False)
    assert not np.isin(shown.values[shown.observed], fit["train"].values).any()


def test_holdout_is_refused_where_a_test_part_is_held_out_already():
    with pytest.raises(harness.UsageError, match="held out already"):
        harness.run("mean", "strokes", split="holdout", jobs=0)


@pytest.mark.parametrize("split", ["test", "holdout"])
@pytest.mark.parametrize("task", ["dropout-25", "mar-25", "own-holes"])
def test_a_hidden_cell_set_to_1e9_changes_nothing_that_a_model_gets(frame, task, split):
    frame = frame.assign(noise=np.arange(120) * 1.5 % 17 + np.arange(120) / 1000)
    (before, *_), _ = given(task, frame, split=split)
    changed, count = frame.copy(), 0
    for table in before["train"], *before["shown"]:
        named = table[table.observed[:, 3]]  # the rows that can be told by their noise
        rows = np.array([frame.index[frame["noise"] == one][0] for one in named.values[:, 3]])
        for at in 0, 1:
            hidden = rows[~named.observed[:, at] & frame.iloc[rows, at].notna()]
            changed.iloc[hidden, at], count = 1e9 + hidden, count + len(hidden)
    assert count > 5
    (after, *_), _ = given(task, changed, split=split)
    assert harness.digest(after) == harness.digest(before)


@pytest.mark.parametrize("split", ["test", "holdout"])
def test_correlated_answers_of_yes_or_no_can_be_learned(ctx, split):
    answers = linear(1200, 4, ctx.rng).map(lambda value: "yes" if value > 0 else "no")
    floor, gaussian = energies(["mean", "gaussian"], "dropout-25", answers, split=split)
    assert gaussian < 0.75 * floor


def test_a_limit_takes_a_random_part_of_a_sorted_table():
    floor, gaussian = energies(["mean", "gaussian"], "dropout-25", "penguins", train_limit=100)
    assert gaussian < 0.7 * floor


@pytest.mark.parametrize("parts", [1, 2])
def test_the_order_of_the_rows_says_nothing_of_a_sorted_column(ctx, parts):
    Path("data").mkdir()
    for name in ["train", "test"][:parts]:
        linear(400, 3, ctx.rng).sort_values("x0").to_csv(f"data/{name}.csv", index=False)
    (fit, *_), _ = given("dropout-25", "data")
    for table in fit["train"], *fit["shown"]:
        known = table.values[table.observed[:, 0], 0]
        assert abs(np.corrcoef(known[:-1], known[1:])[0, 1]) < 0.2


def test_each_mask_has_a_mechanism_of_its_own_and_every_column_is_scored(ctx):
    fits, _ = given("mar-25", linear(300, 10, ctx.rng))
    staying = np.array([fit["train"].observed.all(0) for fit in fits])
    assert len(np.unique(staying, axis=0)) == 5
    assert not staying.all(0).any()
    assert [fit["mask"].all(0).tolist() for fit in fits] == staying.tolist()


@pytest.mark.parametrize("split", ["test", "validation"])
def test_a_lone_mechanism_hides_categories_too(split):
    (fit,), _ = given("mar-25", "diamonds", split=split, train_limit=500)
    assert (~fit["train"].observed[:, fit["train"].categorical]).any(0).sum() >= 2


@pytest.mark.parametrize("wild", [999, 1e9])
def test_no_wild_cell_changes_a_rank_or_hides_a_broken_column(ctx, wild):
    class Broken(TableGaussian):
        def sample(self, table, draws, ctx):
            return super().sample(table, draws, ctx) + 3 * (np.arange(4) == 0)

    clean = linear(200, 4, ctx.rng)
    dirty = clean.copy()
    dirty.iloc[17, 0] = wild
    models = ["gaussian", "mice", "mean", Broken]
    usual = energies(models, "dropout-25", clean, out="clean")
    records = harness.run(models, "dropout-25", dataset=dirty)
    found = [record.metrics["energy"].value for record in records]
    assert np.argsort(found).tolist() == np.argsort(usual).tolist()
    assert found == pytest.approx(usual, rel=0.12)
    renamed = replace(records[3], model="gaussian")
    assert gate.exit_code(gate.judge(records[:1], [renamed])) == 1
