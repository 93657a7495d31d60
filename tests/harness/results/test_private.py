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
