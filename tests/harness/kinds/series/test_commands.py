"""Each command, on a series."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import harness
from harness.cli import commands

ORDER = ["--time", "when", "--by", "site"]


def command(*arguments):
    done = CliRunner().invoke(commands, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


@pytest.fixture
def truth():
    """Three sites' slow waves, a count that follows them, and a meter that only rises."""
    rng, hours = np.random.default_rng(0), np.tile(np.arange(200), 3)
    sites = np.arange(3).repeat(200)
    wave = 10 * sites + 3 * np.sin(hours / 9 + sites) + rng.normal(0, 0.05, 600)
    return pd.DataFrame(
        {
            "when": pd.Timestamp("2024-03-01") + pd.to_timedelta(hours, "h"),
            "site": np.array(["north", "east", "west"])[sites],
            "wave": wave.round(2),
            "count": rng.poisson(5 + np.sin(hours / 9 + sites)),
            "meter": (sites * 50 + rng.uniform(0.5, 1.5, (3, 200)).cumsum(1).ravel()).round(1),
        }
    )


@pytest.fixture
def holed(truth):
    """In a random order, without two rows, and saved as own.csv."""
    rng, rows = np.random.default_rng(1), truth.copy()
    rows.loc[rng.random(600) < 0.1, "wave"] = np.nan
    rows.loc[50:59, "count"] = rows.loc[590:, "meter"] = np.nan
    rows = rows.drop(index=[20, 21]).sample(frac=1, random_state=0)
    rows.to_csv("own.csv", index=False)
    return rows


def assert_is_filled(filled, holed, truth):
    gaps = holed.isna()
    assert filled.notna().all(axis=None)
    assert filled.mask(gaps)[["wave", "count", "meter"]].equals(holed[["wave", "count", "meter"]])
    assert (filled.wave - truth.wave)[gaps.wave[gaps.wave].index].abs().max() < 0.5
    assert (filled["count"] % 1 == 0).all()
    assert filled.meter[599] == pytest.approx(truth.meter[599], abs=4)  # 10 above any known value


def test_fill_writes_each_row_where_it_was(holed, truth):
    command(
        "fill", "own.csv", *ORDER, "--model", "gaussian", "--draws", 2, "--out", "out", "--jobs", 0
    )
    filled = pd.read_csv("out/completed/own.csv").set_axis(holed.index)
    assert_is_filled(filled, holed, truth)
    assert filled.site.equals(holed.site)
    assert len(pd.read_csv("out/draws.csv")) == 3 * len(holed)
    assert "600 steps, of which 2 have no row" in Path("out/report.html").read_text("utf-8")


def test_fill_takes_a_time_index_and_other_data_to_learn_from(holed, truth):
    own, taught = (rows.set_index(["site", "when"]) for rows in (holed, truth))
    filled = harness.fill(own, "gaussian", train=taught, draws=2, jobs=0)["completed"]
    assert filled.index.equals(own.index)
    assert abs(filled.wave - taught.wave).max() < 0.5


@pytest.mark.parametrize("is_a_series", [True, False])
def test_by_default_the_check_decides_whether_the_order_matters(
    holed, truth, is_a_series, monkeypatch, capfd
):
    monkeypatch.setattr("harness.kinds.tables.filling.FillableTable.models", ("gaussian",))
    if not is_a_series:
        holed["when"] = np.random.default_rng(0).permutation(pd.date_range("2024", periods=598))
        holed["site"] = "north"
    filled = harness.fill(holed, draws=2, jobs=0)["completed"]
    way = "series (--time when --by site)" if is_a_series else "table"
    assert f"Taking it as a {way}." in " ".join(capfd.readouterr().err.split())
    if is_a_series:
        assert_is_filled(filled, holed, truth)


def test_one_column_with_times_can_only_be_a_series(holed, truth):
    own = holed.loc[holed.site == "east", ["when", "wave"]]
    filled = harness.fill(own, "interpolate", jobs=0)["completed"]
    assert (filled.wave - truth.wave).abs().max() < 0.5


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        (
            {"year": 2000 + np.arange(48) // 12, "month": np.arange(48) % 12 + 1},
            "--time year --time month",
        ),
        (
            {"patient id": np.arange(48) // 4, "visit": np.arange(48) % 4},
            "--time visit --by 'patient id'",
        ),
        ({"subject": np.arange(48) // 4}, "--by subject"),
        ({"year": 2000 + np.arange(48) % 3}, None),
    ],
)
def test_run_says_which_options_would_make_a_series(columns, options, capfd):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(48, 2)), columns=["x", "y"])
    harness.run("mean", "dropout-50", dataset=rows.assign(**columns), split="holdout", jobs=0)
    said = " ".join(capfd.readouterr().err.split())
    assert f". {options} would take it as a series" in said if options else "series" not in said


def test_an_imputer_takes_new_steps_in_any_order(holed, truth):
    imputer = harness.Imputer(schema={"time": "when", "by": "site"}).fit(holed)
    assert_is_filled(filled := imputer.transform(holed), holed, truth)
    east = holed[holed.site == "east"][::-1]
    assert imputer.transform(east).equals(filled.loc[east.index])
    assert harness.Imputer(schema=imputer.schema_).fit_transform(holed).equals(filled)


def test_a_new_model_is_checked_and_run_on_a_series(holed):
    command("new", "mine")
    plugin = ["--plugin", "mine/mine_plugin.py", "--model", "mine", "--dataset", "own.csv", *ORDER]
    command("check", *plugin, "--jobs", 0)
    command("run", *plugin, "--task", "outage-20", "--jobs", 0)
    assert [(one.status, one.rank_by) for one in harness.read_records("results")] == [
        ("ok", "path")
    ]


def test_answers_from_outside_score_as_the_same_model_does_and_are_compared(holed):
    asked = ["--task", "outage-30", "--dataset", "own.csv", *ORDER]
    command("cases", *asked, "--out", "cases")
    assert json.loads(Path("cases/cases.json").read_text())["dated"]
    test = pd.read_csv("cases/test.csv")
    assert (np.diff(test[".time"][test[".run"] == 1]) == 3600).all()
    Path("answers").mkdir()
    lines = test.groupby(".run").transform(lambda one: one.interpolate(limit_direction="both"))
    lines.to_csv("answers/prediction.csv", index=False)
    command("score", "cases", "answers", "--name", "pandas", "--out", "theirs")
    command("run", "--model", "interpolate", *asked, "--keep-answers", "--out", "ours", "--jobs", 0)
    (ours,), (theirs,) = harness.read_records("ours"), harness.read_records("theirs")
    assert theirs.metrics["path"].value == pytest.approx(ours.metrics["path"].value)
    kept = harness.read_answers(ours, "ours")
    assert (kept.kind, kept.truth.shape, set(kept.examples)) == ("series", (99, 3), {0, 1, 2})
    command("run", "--model", "interpolate", *asked, "--out", "again", "--jobs", 0)
    assert "outage-30" in command("compare", "ours", "again")


def test_smooth_draws_from_outside_are_not_taken_for_dependent_ones(ctx):
    from harness.running.independence import halves_are_apart

    shown = harness.Series(np.full((20_000, 1), np.nan), starts=np.arange(21) * 1000)
    walks = (ctx.rng.normal(size=(8, 20, 1000)).cumsum(2).reshape(8, -1, 1) for _ in range(3))
    assert not any(halves_are_apart(shown, draws) for draws in walks)
    assert halves_are_apart(shown, np.sort(ctx.rng.normal(size=(8, 20_000, 1)), 0))


def test_a_suite_takes_the_options_and_a_cluster_gives_the_same_score(holed):
    distributed = pytest.importorskip("distributed")
    Path("mine.toml").write_text(
        '[[runs]]\nmodel = "interpolate"\ntask = "blackout-20"\ndataset = "own.csv"\n'
        'time = "when"\nby = "site"\nwindow = 11'
    )
    command("run", "--suite", "mine.toml", "--jobs", 0)
    (here,) = harness.read_records("results")
    settings = {
        "n_workers": 1,
        "threads_per_worker": 1,
        "processes": False,
        "dashboard_address": None,
    }
    with distributed.LocalCluster(**settings, protocol="tcp", host="127.0.0.1") as cluster:
        asked = {"dataset": "own.csv", "time": "when", "by": "site", "window": 11}
        (there,) = harness.run(
            "interpolate", "blackout-20", scheduler=cluster.scheduler_address, out="far", **asked
        )
    assert (here.examples, there.metrics) == (9, here.metrics)
