"""What a user would commit holds none of their data."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import harness


@pytest.fixture(params=["files", "a plugin"])
def own(request, ctx, toy):
    np.save("scans.npy", ctx.rng.random((60, 9, 7)))
    return (
        {"dataset": "scans.npy"} if request.param == "files" else {"dataset": "toy", "plugins": toy}
    )


def test_pictures_stay_out_of_records_and_of_git_and_nothing_needs_them(own, cli):
    (record,) = harness.run("mean", "strokes", **own)
    assert [record] == harness.read_records("results") == harness.run("mean", "strokes", **own)
    gallery = record.figures["completions"]
    assert (gallery.own, gallery.shared) == (b"", {})
    (picture,) = Path("results").rglob("*.png")
    assert f"(private/{picture.name})" in Path("results/leaderboard.md").read_text("utf-8")

    subprocess.run("git init -q && git add .", shell=True, cwd="results", check=True)
    added = subprocess.check_output(["git", "ls-files"], cwd="results", text=True).split()
    assert {Path(name).suffix or name for name in added} <= {".json", ".md", ".lock"}

    shutil.rmtree("results/private")
    for line in "leaderboard --check", "leaderboard", "compare results results":
        assert cli(*line.split()).returncode == 0
    assert harness.run("knn", "strokes", **own)[0].status == "ok"
    assert picture.exists()


def test_a_public_dataset_keeps_its_pictures_in_the_record():
    (record,) = harness.run("mean", "strokes", limit=9, train_limit=9, jobs=0)
    assert record.figures["completions"].own
    assert not Path("results/private").exists()


LEAKY = """
class Leaky(harness.Model):
    fault: str = ""

    def predict(self, images, ctx):
        if self.fault == "raise":
            float("HIV-" + "positive")
        if self.fault == "answer":
            raise harness.AnswerError("HIV-" + "positive: no such category")
        return np.zeros(images.values.shape)

def nosy(truth, hidden, draws, mean):
    raise KeyError("HIV-" + "positive")

@harness.hookimpl
def harness_models():
    return {"leaky": Leaky}

@harness.hookimpl
def harness_metrics():
    return {"nosy": nosy}
"""


def test_an_errors_message_is_only_on_the_terminal_and_among_the_private_files(cli, toy, plugin):
    line = f"run --plugin {toy} --plugin {plugin(LEAKY)} --dataset toy --task strokes --model leaky"
    cli(*line.split(), "--set", "fault=raise", "--out", "base")
    faults = (f"--set=fault={fault}" for fault in ("raise", "answer", "no"))
    result = cli(*line.split(), *faults, "--metric", "nosy", "--json")
    assert result.stderr.count("HIV-positive") == 3
    cli("leaderboard", "--format", "html")
    compared = cli("compare", "base", "results").stdout
    assert "ValueError (plugin.py, line" in compared
    assert "HIV" not in result.stdout + compared

    cli(*line.split(), "--set", "fault=no")  # a reused record is stored again
    files = filter(Path.is_file, Path("results").rglob("*"))
    quoting = {path for path in files if b"HIV" in path.read_bytes()}
    errors = [one.error or one.lost["nosy"] for one in harness.read_records("results")]
    assert quoting == {Path("results", error.split()[-1]) for error in errors}
    assert [path.parent.name for path in quoting] == ["private"] * 3


def test_a_folder_remembers_no_column_of_a_suites_table(frame):
    frame.rename(columns={"noise": "HIV", "kind": "HIV stage"}).to_csv("own.csv", index=False)
    suite = 'notes = ["Mine"]\n[[runs]]\nmodel = "mean"\ntask = "dropout-25"\ndataset = "own.csv"\n'
    Path("mine.toml").write_text(suite + 'ignore = ["HIV"]')
    harness.run(suite="mine.toml", category="HIV stage", jobs=0)
    for name in ".suites.json", "suite-mine/overview.md":
        assert "HIV" not in Path("results", name).read_text("utf-8")
