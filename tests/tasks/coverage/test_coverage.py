"""The coverage tasks: their figures against theory and the literature, and their ways in."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scoringrules
from scipy import stats

import harness
import harness.testing
from harness.contract.splits import Split
from harness_tasks.coverage import Coverage
from harness_tasks.coverage.references import CompleteCases, WholeSample
from harness_tasks.coverage.task import AtRandom, Dropout


def line(rows=20_000):
    rng = np.random.default_rng(0)
    x = rng.normal(size=rows)
    return pd.DataFrame({"x": x, "y": x / 2 + rng.normal(size=rows)})


def cases_of(task, frame, **limits):
    return task.prepare(harness.Setting(whole=Split(harness.read_table(frame)), **limits))


def outcome_of(task, cases, model):
    model.fit(cases.train, harness.Context())
    return task.evaluate(cases, harness.Examinee(model))


class HalfOfY(Coverage):
    imputations = 5

    def corruption(self, setting, mechanism):
        return lambda table, rng: rng.random((len(table), 2)) >= [0, 0.5]


class OneFit(harness.Model):
    """Regresses y on x, and draws from that one line. It has no `impute`, so it is refitted."""

    def fit(self, train, ctx):
        x, y = train.values[train.observed[:, 1]].T
        self.line, self.unscaled = np.polyfit(x, y, 1, cov="unscaled")
        self.squares, self.freedom = np.square(y - np.polyval(self.line, x)).sum(), len(y) - 2

    def parameters(self, rng):
        return self.line, (self.squares / self.freedom) ** 0.5

    def sample(self, table, draws, ctx):
        x, found = table.values[:, 0], []
        for line, deviation in (self.parameters(ctx.rng) for _ in range(draws)):
            found.append(np.c_[x, ctx.rng.normal(np.polyval(line, x), deviation)])
        return found


class SharedFit(OneFit):
    impute = OneFit.sample


class BestGuess(SharedFit):
    def parameters(self, rng):
        return self.line, 0


class Bayesian(SharedFit):
    def parameters(self, rng):
        variance = self.squares / rng.chisquare(self.freedom)
        return rng.multivariate_normal(self.line, variance * self.unscaled), variance**0.5


@pytest.fixture(scope="module")
def half_of_y():
    return cases_of(HalfOfY(), line(), limit=600, train_limit=60)


@pytest.mark.parametrize(
    ("model", "published"),
    [(BestGuess, 0.652), (SharedFit, 0.908), (OneFit, 0.941), (Bayesian, 0.951)],
)
def test_it_reproduces_the_table_of_van_buuren(half_of_y, model, published):
    """Chapter 3 of "Flexible Imputation of Missing Data": the slope of y on x, half of y hidden."""
    _, (_, found) = outcome_of(HalfOfY(), half_of_y, model()).figures["estimands"].panels["slopes"]
    assert found == pytest.approx(published, abs=2.5 * (published * (1 - published) / 600) ** 0.5)


def test_the_scores_of_a_mean_are_those_of_its_t_interval():
    frame = pd.DataFrame({"x": np.random.default_rng(0).uniform(size=1000), "constant": 1.5})
    cases = cases_of(task := Dropout(), frame, limit=100, train_limit=100)
    known = [one.shown.to_pandas().x.dropna() for one in cases.rounds]
    low, high = np.array([stats.ttest_1samp(x, 0).confidence_interval() for x in known]).T
    truth, unit = frame.x.mean(), 3.92 * frame.x.std() / 10
    expected = {
        "interval": scoringrules.interval_score(np.full(100, truth), low, high, 0.05).mean() / unit,
        "coverage": np.mean((low < truth) & (truth < high)),
        "width": (high - low).mean() / unit,
    }
    scores = outcome_of(task, cases, CompleteCases()).metrics
    assert {name: scores[name].value for name in expected} == pytest.approx(expected, rel=0.003)


def test_complete_cases_are_biased_only_where_gaps_follow_the_data():
    def scores(task, model):
        cases = cases_of(task, line(), limit=100, train_limit=400)
        return {name: one.value for name, one in outcome_of(task, cases, model).metrics.items()}

    whole, by_chance = scores(AtRandom(), WholeSample()), scores(Dropout(), CompleteCases())
    assert (whole["bias"], whole["width"]) == pytest.approx((0, 1), abs=0.02)
    assert (whole["coverage"], by_chance["coverage"]) == pytest.approx((0.95, 0.95), abs=0.035)
    at_random = scores(AtRandom(), CompleteCases())
    assert by_chance["bias"] < 0.2
    assert at_random["bias"] > 2
    assert at_random["coverage_means"] < 0.5


def test_bias_is_in_standard_errors_of_the_whole_sample(half_of_y):
    class Shifted(Bayesian):
        def parameters(self, rng):
            return self.line + np.array([0, 1]), super().parameters(rng)[1]

    cases = cases_of(task := HalfOfY(), line().assign(y=lambda f: f.y - f.x / 2), limit=40)
    # Half of y moves by 1, which is 10 errors for its mean. The slopes, half the weight, stay 0.
    found = outcome_of(task, cases, Shifted()).metrics["bias"]
    assert found.value == pytest.approx(10 / 2**0.5, rel=0.05)


def test_one_wild_cell_in_the_data_or_in_an_answer_changes_little():
    class Wild(Bayesian):
        def impute(self, train, count, ctx):
            draws = np.array(self.sample(train, count, ctx))
            draws[0, train.observed[:, 1].argmin(), 1] = 1e300
            return draws

    def interval(frame, model):
        cases = cases_of(HalfOfY(), frame, limit=30)
        return outcome_of(HalfOfY(), cases, model).metrics["interval"].value

    frame, wild = line(500), line(500)
    wild.loc[3, "y"] = 99_999
    assert interval(frame, Wild()) == pytest.approx(interval(frame, Bayesian()), rel=0.05)
    assert interval(wild, WholeSample()) == pytest.approx(interval(frame, WholeSample()), rel=0.05)


def test_a_replication_is_the_same_for_every_seed_and_limit_but_not_for_validation():
    def third(**setting):
        return harness.digest(cases_of(AtRandom(), line(500), **setting).rounds[2].train)

    assert third(limit=3) == third(limit=9, seed=1) != third(limit=3, split="validation")


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"train_limit": 400}, "complete rows, which is too few"),
        ({"train_limit": 10}, "no column varies enough"),
        ({"train_limit": 60, "limit": 10**9}, "more than 50,000,000 cells"),
        ({"train_limit": 60, "train_on": "complete"}, "need gaps"),
    ],
)
def test_a_study_that_cannot_be_made_is_refused(frame, keywords, message):
    with pytest.raises(harness.UsageError, match=message):
        harness.run("mean", "coverage-mar-30", dataset=frame, jobs=0, **keywords)


def test_checking_a_model_runs_no_replications():
    trials = harness.testing.Subject("mean", dataset="penguins").trials
    assert [trial.name[:7] for trial in trials] == ["rows of"]


def test_outside_answers_score_as_a_plugins_do_and_join_its_board(cli):
    asked = "--task coverage-mar-30 --dataset penguins --limit 6 --train-limit 100".split()  # noqa: SIM905
    models = "--model mean --model whole-sample --model complete-cases".split()  # noqa: SIM905
    assert cli("run", *models, *asked, "--keep-answers", "--jobs", 2).returncode == 0
    assert cli("cases", *asked, "--out", "cases").returncode == 0
    (ours,) = (record for record in harness.read_records("results") if record.model == "mean")
    kept = harness.read_answers(ours)
    for number in range(6):
        (folder := Path(f"answers/round-{number + 1}")).mkdir(parents=True)
        for draw, values in enumerate(kept.draws[:, kept.examples == number], 1):
            table = harness.Table(values, columns=kept.columns)
            table.to_pandas().to_csv(folder / f"draw-{draw}.csv", index=False)
    scored = cli("score", "cases", "answers", "--name", "copy")
    assert scored.returncode == 0, scored.stderr
    (copy,) = (record for record in harness.read_records("results") if record.outside)
    assert copy.board == ours.board
    assert copy.metrics["interval"].value == pytest.approx(ours.metrics["interval"].value)
    page = Path("results/leaderboard.md").read_text("utf-8")
    assert (page.count("| reference "), page.count("| 1 †")) == (2, 1)
    assert len(list(Path("results/figures").glob("*estimands*.png"))) == 1
