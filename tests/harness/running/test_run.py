"""One call: its output, its mistakes and its failures."""

import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import harness
from harness.results import private

NOISY = """
import os
print("on import")

class Noisy(harness.Model):
    def predict(self, images, ctx):
        print("from Python")
        os.write(1, b"from the system\\n")
        return images.scaled()

@harness.hookimpl
def harness_models():
    return {"noisy": Noisy}
"""


def test_a_run_prints_its_board_and_leaves_records_and_a_page(cli, command):
    result = cli(*command("--model coin --set p=0.25 --seed 0 --seed 1"))
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("coin p=0.25") == 1  # the seeds are folded into one row
    assert "coin p=0.25" in Path("results/leaderboard.md").read_text("utf-8")
    assert sorted(record.seed for record in harness.read_records("results")) == [0, 1]


@pytest.mark.parametrize("jobs", [0, 1])
def test_standard_output_holds_only_the_json(cli, command, plugin, jobs):
    result = cli(*command(f"--model noisy --json --jobs {jobs}"), "--plugin", plugin(NOISY))
    (record,) = map(json.loads, result.stdout.splitlines())
    assert record == json.loads(next(Path("results").rglob("*.json")).read_text())
    assert (record["status"], record["examples"]) == ("ok", 60)
    for line in "on import", "from Python", "from the system":
        assert line in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model": "coim"}, "Unknown model 'coim'. Did you mean coin"),
        ({"task": "inpaint-12x12x"}, "Did you mean inpaint-12x12"),
        ({"dataset": "tyo"}, "Did you mean toy"),
        ({"options": {"shfit": 1}}, "Did you mean shift"),
        ({"options": {"shift": "much"}}, "Bad option shift='much'"),
        ({"options": {"coin.p": 1}}, "coin, which is not among the models"),
        ({"task": "inpaint-9x9"}, "9x9 hole does not fit in 8x8"),
        ({"model": ["learner", "mute"]}, "mute cannot do inpaint-3x3, which needs sample"),
        ({"model": "faulty", "options": {"fault": "decline"}}, "cannot do .* it wants colour"),
        ({"seed": -1}, "seed"),
        ({"limit": 0}, "limit"),
        ({"train_on": "half"}, "Bad --train-on 'half': expected incomplete.complete"),
        ({"model": None}, "Give --model and --task"),
        ({"timeout": 5}, "--timeout needs a worker"),
        ({"jobs": 2, "scheduler": "tcp://127.0.0.1:1"}, "--jobs or --scheduler"),
    ],
)
def test_a_mistake_is_found_before_any_work(run, diary, arguments, message):
    with pytest.raises(harness.UsageError, match=message):
        run(**{"model": "learner"} | arguments)
    assert diary.count("fit") == 0
    assert not Path("results").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--model coim", "Did you mean coin?"),
        ("--model coin --task inpaint-9x9", "does not fit"),
        ("--model coin --device cuda", "--device cuda cannot be used"),
    ],
)
def test_a_mistake_gives_exit_2_and_no_traceback(cli, command, monkeypatch, line, message):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    result = cli(*command(line))
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr.splitlines()[-1]
    assert "Traceback" not in result.stderr


def test_an_invalid_combination_is_named_and_skipped(run, plugin, capsys):
    picky = plugin("""
        class Picky(harness.Model):
            def accept(self, train):
                if not train.observed.all():
                    raise harness.UsageError("it needs whole images.")

            def predict(self, images, ctx):
                return images.scaled()

        @harness.hookimpl
        def harness_models():
            return {"picky": Picky}
        """)
    records = run(["coin", "picky"], train_on=["complete", "incomplete"], extra=[picky])
    ran = [(record.model, record.train_on) for record in records]
    assert ran == [("coin", "complete"), ("picky", "complete"), ("coin", "incomplete")]
    assert "Skipped: picky cannot do inpaint-3x3 on toy: it needs" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        ("raise", "RuntimeError: no luck (zoo.py, line"),
        ("quit", "SystemExit"),
        ("nan", "predict() returned NaN"),
        ("shape", "predict() returned shape (59, 1, 8, 8); expected (60, 1, 8, 8)"),
    ],
)
def test_a_fault_costs_only_its_own_row(run, fault, error):
    faulty, coin = run(["faulty", "coin"], options={"fault": fault})
    assert (faulty.status, faulty.metrics, coin.status) == ("failed", {}, "ok")
    assert error in faulty.error
    assert private.publishable(faulty) in harness.read_records("results")


def test_a_failure_gives_exit_1_and_its_traceback_on_request(cli, command):
    result = cli(*command("--model faulty --traceback"))
    assert result.returncode == 1
    assert "RuntimeError (zoo.py" in result.stdout
    assert "raise RuntimeError(self.message)" in result.stderr


def test_a_score_that_json_cannot_hold_fails_the_run_and_spares_the_folder(run, plugin):
    task = plugin("""
        class Odd(harness.Task):
            uses_dataset, needs, rank_by = False, (harness.SAMPLE,), "odd"

            def prepare(self, setting):
                return harness.Cases(test=None, examples=1, protocol={})

            def evaluate(self, cases, model):
                score = harness.Score(value=float("nan"), low=None, high=None, direction="lower")
                return harness.Outcome({"odd": score})

        @harness.hookimpl
        def harness_tasks():
            return {"odd": Odd}
        """)
    (record,) = run("coin", "odd", extra=[task])
    assert record.status == "failed"
    assert harness.read_records("results") == [record]


@pytest.mark.parametrize("jobs", [None, 1])
def test_a_class_can_be_run_without_a_plugin(run, jobs):
    caller, shade = os.getpid(), 0.25

    class Grey(harness.Model):
        def predict(self, images, ctx):
            assert (os.getpid() == caller) == (jobs is None)
            return np.full(images.values.shape, shade)

    (record,) = run(Grey, jobs=jobs)
    assert (record.model, record.status, record.key) == ("Grey", "ok", None)


@pytest.mark.parametrize("train_on", ["incomplete", "complete"])
def test_a_model_that_writes_into_all_it_is_given_changes_no_score(run, train_on):
    def scribble(*arrays):
        for array in arrays:
            array.flags.writeable = True  # as a tensor that shares its memory does
            array[...] = 1

    class Fair(harness.Model):
        def fit(self, train, ctx):
            self.p = train.values.mean() * train.observed.mean()
            self.spoil(train, ctx.corruption(train, ctx.rng))

        def sample(self, images, draws, ctx):
            self.spoil(images)
            return ctx.rng.random((draws, *images.values.shape)) < self.p

        def spoil(self, images, *masks): ...

    class Vandal(Fair):
        def accept(self, train):
            self.spoil(train)

        def spoil(self, images, *masks):
            scribble(images.values, images.observed, *masks)

    grid = {"task": ["inpaint-3x3", "strokes"], "seed": [0, 1], "train_on": train_on}
    fair, vandal = ([record.metrics for record in run(model, **grid)] for model in (Fair, Vandal))
    assert fair == vandal
    assert all(metrics["patch"].value > 0.2 for metrics in vandal)


def test_a_users_own_page_is_never_replaced(run, diary, cli):
    Path("results").mkdir()
    Path("results/leaderboard.md").write_text("# Leaderboard\n\nMy notes")
    with pytest.raises(harness.UsageError, match=r"leaderboard\.md was not written by harness"):
        run("learner")
    assert diary.count("fit") == 0
    run("coin", out="other")
    assert cli("leaderboard", "other", "--out", "results").returncode == 2
    assert Path("results/leaderboard.md").read_text().endswith("My notes")


def test_a_folder_that_cannot_be_made_is_reported_before_the_fit(run, diary, toy):
    with pytest.raises(harness.UsageError, match=r"Cannot write to .*Not a directory"):
        run("learner", out=toy / "results")
    assert diary.count("fit") == 0


def test_a_disk_that_fills_up_is_reported_and_spares_earlier_records(run, monkeypatch):
    earlier = run("coin")

    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(harness.UsageError, match="Cannot write to results: No space left"):
        run("coin", force=True)
    assert harness.read_records("results") == earlier
    assert not list(Path("results").rglob("*.tmp"))


def test_the_command_line_starts_without_the_heavy_libraries():
    probe = "import sys, harness.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", probe], text=True).split()
    assert not {"distributed", "filelock", "loky", "psutil", "torch"} & set(loaded)
    assert not {"harness.running.runner", "harness.reports", "harness.testing"} & set(loaded)


def test_large_training_data_is_lent_and_never_read_again(run, plugin, monkeypatch):
    source = """
        import ctypes

        class Vandal(harness.Model):
            def accept(self, train):
                self.fit(train, None)

            def fit(self, train, ctx):
                self.shade = train.values.mean()
                ctypes.memset(train.values.ctypes.data, 1, train.values.size)

            def predict(self, images, ctx):
                return np.full(images.values.shape, self.shade)

        @harness.hookimpl
        def harness_models():
            return {"vandal": Vandal}
    """
    grid = {"extra": [plugin(source)], "train_on": ["incomplete", "complete"], "seed": [0, 1]}
    copied = run("vandal", out="copied", **grid)
    monkeypatch.setattr("harness.running.lending.MOST_COPIED_BYTES", 0)
    assert [one.metrics for one in run("vandal", **grid)] == [one.metrics for one in copied]
