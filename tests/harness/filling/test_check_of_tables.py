"""What `fill` claims of a table is true, column by column, or it stops."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import norm

import harness
from harness.filling.calibrating import Calibration
from harness.filling.checking import Check


@pytest.fixture
def truth(ctx):
    values = ctx.rng.normal(size=(1000, 1)) + ctx.rng.normal(size=(1000, 4)) / 2
    return pd.DataFrame(values, columns=list("abcd"))


@pytest.fixture
def holed(truth, ctx):
    return truth.mask(ctx.rng.random(truth.shape) < 0.1)


def fill(frame, model="gaussian", **keywords):
    return harness.fill(frame, model, jobs=0, **keywords)


def claimed_and_true(made, holed, truth, name, printed):
    gaps = holed[name].isna()
    claim = float(re.search(rf"(?m)^{name} .* ± (\S+)", printed)[1])
    assert np.sqrt(np.mean(made["uncertainty"][name][gaps] ** 2)) == pytest.approx(claim, rel=0.01)
    return claim, np.sqrt(np.mean((made["completed"] - truth)[name][gaps] ** 2))


def test_a_column_that_is_mostly_missing_has_its_own_error(truth, holed, ctx, capsys):
    truth["d"] = ctx.rng.normal(size=1000)
    holed["d"] = truth["d"].mask(ctx.rng.random(1000) < 0.9)
    made, printed = fill(holed), capsys.readouterr().err
    for name in "a", "d":
        claim, error = claimed_and_true(made, holed, truth, name, printed)
        assert claim == pytest.approx(error, rel=0.25)
    assert re.search(r"(?m)^a .* [345]\d% less error", printed)
    assert re.search(r"(?m)^d .* (the same|\d% (less|more)) error", printed)


def test_gaps_in_the_tail_of_a_skewed_column_are_checked_there(truth, ctx, capsys):
    truth["a"] = np.exp(truth["a"] / 1.5)
    holed = truth.assign(a=truth["a"].mask(ctx.rng.random(1000) < expit(2 * truth["b"] - 1)))
    made = fill(holed)
    claim, error = claimed_and_true(made, holed, truth, "a", capsys.readouterr().err)
    assert 1 / 1.5 < claim / error < 1.5
    covered = (abs(made["completed"] - truth) <= 2 * made["uncertainty"])["a"][holed["a"].isna()]
    assert 0.9 <= covered.mean() <= 0.98


def test_one_new_row_is_checked_on_rows_that_were_held_out(truth, capsys):
    new = truth[:1].assign(a=np.nan)
    made = fill(new, train=truth[1:][truth.columns[::-1]])
    claim, _ = claimed_and_true(made, new, truth[:1], "a", capsys.readouterr().err)
    assert claim == pytest.approx(0.57, rel=0.4)
    assert made["completed"]["a"][0] == pytest.approx(0.92 * new.mean(axis=1)[0], abs=0.15)


@pytest.mark.parametrize("overlap", ["none", "the same rows", "their complete form"])
def test_a_model_never_learns_the_cells_that_check_it(truth, holed, overlap, capsys):
    class Parrot(harness.Model):
        handles = (harness.Table,)

        def fit(self, train, ctx):
            self.train = train

        def predict(self, table, ctx):
            equal = (table.values[:, None] == self.train.values) & table.observed[:, None]
            return self.train.values[equal.sum(2).argmax(1)] * equal.any((1, 2))[:, None]

    train = {"none": None, "the same rows": holed, "their complete form": truth}[overlap]
    fill(holed, Parrot, train=train)
    claims = re.findall(r"± (\S+)", capsys.readouterr().err)
    assert list(map(float, claims)) == pytest.approx([1.12] * 4, rel=0.25)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda one: one.assign(b=170 + 10 * one["b"]), r"b is about .* here, and from 1\d\d.* to"),
        (lambda one: one.assign(c=np.nan), "--train has no value of c"),
        (lambda one: one.assign(a=-one["a"]), r"clearly worse than mean in a \(.* error\)"),
    ],
)
def test_training_rows_that_are_unlike_the_input_stop_it(truth, holed, change, cause):
    holed[:400].to_csv("new.csv", index=False)
    change(truth[400:]).to_csv("old.csv", index=False)
    with pytest.raises(harness.UsageError, match=cause):
        harness.fill("new.csv", "gaussian", "new/out", train="old.csv", jobs=0)
    assert not Path("new").exists()


def test_a_stop_spares_the_users_folder_and_words_a_floor_without_error(holed):
    class Contrary(harness.Model):
        handles = (harness.Table,)

        def predict(self, table, ctx):
            return np.where(table.categorical, 1, table.values)

    holed["e"] = pd.Series(["no"] * 999 + ["yes"]).mask(holed["a"].isna() & (holed.index < 999))
    holed.to_csv("t.csv", index=False)
    Path("out").mkdir()
    with pytest.raises(harness.UsageError, match=r"in e \(errors where the floor has none\)"):
        harness.fill("t.csv", Contrary, "out", jobs=0)
    assert list(Path("out").iterdir()) == []


def test_a_floor_that_is_also_chosen_is_checked_once(holed, monkeypatch):
    checks, of = [], Check.of
    monkeypatch.setattr(Check, "of", lambda *given: checks.append(of(*given)) or checks[-1])
    fill(holed, ["mean", "gaussian"])
    assert len(checks) == 2


def test_a_wild_cell_changes_neither_the_choice_nor_any_uncertainty(holed, capsys):
    clean = fill(holed, ["mean", "gaussian"])
    holed.loc[holed["a"].first_valid_index(), "a"] = 999
    dirty = fill(holed, ["mean", "gaussian"])
    assert capsys.readouterr().err.count("Filling with gaussian, which did best") == 2
    assert dirty["uncertainty"].sum().tolist() == pytest.approx(
        clean["uncertainty"].sum(), rel=0.15
    )
    assert abs(dirty["completed"] - clean["completed"])[list("bcd")].max(axis=None) < 1


def test_the_proper_score_chooses_and_not_the_error(holed, capsys):
    class Sure(harness.Model):
        handles = (harness.Table,)

        def predict(self, table, ctx):
            known = table.observed.sum(1, keepdims=True)
            return (table.values.sum(1, keepdims=True) / (known + 0.25)).repeat(4, 1)

    fill(holed, [Sure, "mice"])
    assert "Filling with mice" in capsys.readouterr().err


def test_no_gap_has_the_uncertainty_of_a_known_cell(ctx):
    first = ctx.rng.integers(2, size=600)
    second = np.where(ctx.rng.random(600) < 0.04, 1 - first, first)
    truth = pd.DataFrame({"a": first, "b": second, "c": first}).map(["no", "yes"].__getitem__)
    holed = truth.assign(
        b=truth["b"].mask(np.arange(600) % 3 == 0),
        c=truth["c"].shift(0).mask(np.arange(600) % 7 == 0),
    )
    chances = fill(holed, "mice")["uncertainty"]
    assert ((chances > 0) == holed.isna()).all(axis=None)
    assert chances["b"][holed["b"].isna()].mean() == pytest.approx(0.04, abs=0.025)


def test_a_category_that_was_never_wrong_in_the_check_may_still_be(holed, capsys):
    holed["e"] = np.where(holed.index % 2, "odd", "even")
    holed["f"] = holed["e"].mask(holed.index % 7 == 0)
    chances = fill(holed, "mice")["uncertainty"]["f"][::7]
    checked = int(re.search(r"(?m)^f +143 +(\d+)", capsys.readouterr().err)[1])
    assert chances.min() == pytest.approx(0.5 / checked, rel=0.3)  # the floor is wrong in half


def test_an_error_that_a_few_cells_decide_is_called_rough(holed, ctx, capsys):
    holed["d"] += 15 * (ctx.rng.random(1000) < 0.02)
    fill(holed)
    printed = capsys.readouterr().err
    assert re.findall(r"(?m)^(\w) .* roughly ±", printed) == ["d"]
    assert "a few cells decide the error" in printed


@pytest.mark.parametrize("gaps", [10, 20, 200])
def test_rough_means_that_luck_gives_a_factor_of_one_and_a_half_once_in_twenty(ctx, gaps):
    squares = ctx.rng.normal(size=(2000, 200 + gaps)) ** 2
    ratios = squares[:, :200].mean(1) / squares[:, 200:].mean(1)
    check = Check(np.zeros(200, int), *[norm.ppf((np.arange(200) + 0.5) / 200) ** 2] * 4)
    assert check.is_rough(0, gaps) == (np.mean(abs(np.log(ratios)) > 2 * np.log(1.5)) > 0.05)


def test_a_small_check_widens_the_uncertainty():
    def expected(count):
        check = Check(np.zeros(count, int), *np.ones((4, count)))
        return Calibration.of(check, None, 1).expected(np.zeros(1, int), np.ones(1))[0]

    assert [expected(count) for count in (1, 10, 4000)] == pytest.approx([2, 1.4, 1], abs=0.01)


def test_a_column_with_few_known_cells_is_said_to_be_unchecked(holed, capsys):
    holed.loc[8:, "d"] = np.nan
    made = fill(holed)
    assert re.search(r"(?m)^d .* too little could be checked", capsys.readouterr().err)
    assert (made["uncertainty"]["d"][8:] > 0).all()


@pytest.mark.parametrize("taught", [False, True])
def test_each_draw_has_parameters_of_its_own(truth, taught):
    holed = truth.assign(d=truth["d"].where(truth.index < 30))
    made = fill(
        holed[30:] if taught else holed, "mean", draws=20, train=truth[:30] if taught else None
    )
    means = [made[f"draw-{n}"]["d"][-970:].mean() for n in range(1, 21)]
    assert np.std(means) == pytest.approx(truth["d"][:30].std() / 30**0.5, rel=0.4)
