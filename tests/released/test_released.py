"""What commit f9c94b7 wrote still opens. `stored.zip` was made by that commit.

It holds a results folder, the `save` files of every model that has them, fitted to noise, and each
model's answer to three images. The weights of `unet` were rounded first, to keep the file small.
"""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import harness
from harness.running.registry import Registry

ARCHIVE = Path(__file__).with_name("stored.zip")
MODELS = "dlt gaussian knn masked-diffusion mean miwae quadtree rbm unet"
NAMES = """
LOG_LIKELIHOOD LOG_PROB PREDICT SAMPLE AnswerError Boxes Cases Context Corruption Curves Dataset
Examinee Fields Figure Gallery Images Marginals Mask Metric Model Networks NoisyFields Outcome
Pyramids Query Record Score Setting Split Task UsageError cache_dir checked_array
checked_distributions checked_levels chunk_size data_dir digest exact_marginals fill fit hookimpl
mosaic png read_idx read_records run spatial_parents
"""


@pytest.fixture(autouse=True)
def _unpacked(_own_folders):
    with zipfile.ZipFile(ARCHIVE) as archive:
        archive.extractall()


def test_every_public_name_remains():
    assert set(NAMES.split()) <= set(harness.__all__)
    assert all(getattr(harness, name) for name in harness.__all__)


@pytest.mark.parametrize("name", MODELS.split())
def test_a_saved_model_answers_as_it_did(name, ctx, monkeypatch):
    """With the settings of its queries as they were, since the file holds none of those."""
    monkeypatch.setattr("harness_plugins.miwae.models.WIDENING", 1)
    monkeypatch.setattr("harness_plugins.miwae.models.TRUNCATIONS", 0)
    model, answers = Registry().find("model", name).create(), np.load("answers.npz")
    vars(model).update(tempering=(1, 0.3, 0.5), sharpening=1, proposals=200, sweeps=15)
    model.load(Path("models", name))
    images = harness.Images(answers["values"], answers["observed"], 4)
    found = model.sample(images, 1, ctx)[0] if name == "rbm" else model.predict(images, ctx)
    np.testing.assert_allclose(found, answers[name], atol=1e-4)


def test_records_open_whole():
    def within(old, new):
        if isinstance(old, dict):
            return all(within(value, new[key]) for key, value in old.items())
        return old == new

    paths = list(Path("results").glob("*/*.json"))
    assert len(paths) == 5
    for path in paths:
        (record,) = harness.read_records(path)
        assert within(json.loads(path.read_text()), json.loads(record.to_json()))


def test_their_page_is_redrawn_and_new_runs_are_compared_with_them(cli):
    assert "Redraw them: harness leaderboard" in cli("leaderboard", "--check").stderr
    assert cli("leaderboard").returncode == cli("leaderboard", "--check").returncode == 0
    harness.run("mean", "inpaint-12x12", seed=[0, 1], limit=20, train_limit=100, out="new")
    result = cli("compare", "results", "new", "--allow-missing")
    judged = [line.split("|")[2:6] for line in result.stdout.splitlines() if "tolerance |" in line]
    assert [(cells[0].strip(), cells[3].strip()) for cells in judged] == [
        ("energy", "+0.0%"),
        ("mse_mean", "+0.0%"),
    ]
    assert harness.run("mean", "inpaint-12x12", limit=20, train_limit=100)[0].status == "ok"
    assert "mean (earlier code)" in Path("results/leaderboard.md").read_text("utf-8")
