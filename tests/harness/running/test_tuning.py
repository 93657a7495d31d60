"""Grids, another training task, added metrics, kept answers and curves."""

from pathlib import Path

import numpy as np
import pytest

import harness
from harness.results.boards import boards

METRICS = '''
def worst(truth, hidden, draws, prediction):
    """The largest error of the first draw."""
    return (abs(draws[0] - truth) * hidden).max((1, 2, 3))

def broken(truth, hidden, draws, prediction):
    draws[:] = truth[:] = 0
    raise RuntimeError("no luck")

@harness.hookimpl
def harness_metrics():
    return {"worst": worst, "broken": broken}
'''


def test_a_repeated_option_makes_a_grid_and_a_default_is_shown_once(cli, command):
    cli(*command("--model coin"))
    done = cli(*command("--model coin --set p=0.1 --set p=.5 --set p=0.10"))
    (board,) = boards(harness.read_records("results"))
    assert sorted(row.name for row in board.rows("patch")) == ["coin", "coin p=0.1"], done.stderr


def test_a_suite_makes_a_grid(plugins):
    grid = "model = 'faulty'\noptions = { fault = ['a', 'b'], message = ['c', 'd'] }"
    Path("grid.toml").write_text(f"[[runs]]\ntask = 'strokes'\ndataset = 'toy'\n{grid}")
    found = harness.run(suite="grid.toml", plugins=plugins, jobs=0)
    assert ["".join(record.options.values()) for record in found] == ["ac", "ad", "bc", "bd"]


def test_another_training_task_gives_its_holes_and_a_board_of_its_own(run):
    plain, crossed = run("supervised", train_task=["inpaint-3x3", "half-image"], keep_answers=True)
    assert plain.board != crossed.board
    assert plain.protocol["test_mask"] == crossed.protocol["test_mask"]
    for record, share in (plain, 1 - 9 / 64), (crossed, 1 / 2):
        answers = harness.read_answers(record)
        assert answers.prediction[answers.hidden] == pytest.approx(share)


def test_a_model_that_declines_is_named_and_the_others_run(run, capsys):
    found = run(["faulty", "coin"], options={"fault": "decline"})
    assert [(record.model, record.status) for record in found] == [("coin", "ok")]
    assert "Skipped: faulty cannot do inpaint-3x3 on toy: it wants" in capsys.readouterr().err


def test_adding_a_metric_keeps_the_fit_the_board_and_other_added_columns(run, plugin, diary):
    extra = [plugin(METRICS)]
    (first,) = run("stored", extra=extra, metric="psnr")
    (second,) = run("stored", extra=extra, metric="worst", keep_answers=True)
    assert (diary.count("fit"), second.board) == (1, first.board)
    assert second.metrics.items() > first.metrics.items()
    answers = harness.read_answers(second)
    errors = (abs(answers.prediction - answers.truth) * answers.hidden).max((1, 2, 3))
    assert answers.scores["worst"] == pytest.approx(errors)
    assert second.metrics["worst"].value == pytest.approx(errors.mean())
    assert second.metrics["worst"].meaning == "The largest error of the first draw."


def test_a_metric_that_raises_costs_its_column_only(run, plugin):
    (plain,) = run("coin", out="plain")
    (record,) = run("coin", extra=[plugin(METRICS)], metric=["broken", "worst"])
    assert record.metrics.keys() - plain.metrics.keys() == {"worst"}
    assert record.metrics.items() > plain.metrics.items()
    assert (
        "metric broken failed for coin: RuntimeError" in Path("results/leaderboard.md").read_text()
    )


def test_kept_answers_give_the_scores_and_are_private_with_the_data(run):
    (record,) = run("coin", keep_answers=True)
    answers = harness.read_answers(record)
    errors = np.square(answers.draws * 1.0 - answers.truth).mean(0).sum((1, 2, 3)) / 9
    assert answers.scores["mse"] == pytest.approx(errors)
    assert answers.scores["patch"].mean() == pytest.approx(record.metrics["patch"].value)
    assert [path.parts[1] for path in Path("results").rglob("*.npz")] == ["private"]
    with pytest.raises(harness.UsageError, match="--keep-answers"):
        harness.read_answers(run("coin", seed=1)[0])


def test_a_task_that_asks_about_an_example_several_times_keeps_every_answer():
    limits = {"limit": 20, "train_limit": 200, "jobs": 0}
    (record,) = harness.run(
        "mean", "varying-observation", keep_answers=True, metric="psnr", **limits
    )
    answers = harness.read_answers(record)
    assert len(set(np.bincount(answers.examples))) == 1
    assert record.metrics["psnr"].value == pytest.approx(np.nanmean(answers.scores["psnr"]))


def test_a_logged_curve_is_averaged_down_and_survives_the_reuse_of_its_fit(run, plugin):
    source = """
        from harness_plugins.mean.images import ImageMean

        class Logger(ImageMean):
            def fit(self, train, ctx):
                super().fit(train, ctx)
                for step in range(1, 2001):
                    ctx.log(loss=step, gap=float("nan"))

        @harness.hookimpl
        def harness_models():
            return {"logger": Logger}
    """
    extra = [plugin(source)]
    (first,), (again,) = (run("logger", extra=extra, limit=limit) for limit in (5, 6))
    assert first.curves == again.curves == {"loss": [(n, n - 9.5) for n in range(20, 2001, 20)]}
