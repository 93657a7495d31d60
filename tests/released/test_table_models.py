"""The `save` files of the models of tables still open. `tables.zip` was made by commit 373b0cd.

It holds each model's files, fitted to forty made-up rows, and its answers to six other rows. One of
those has a far value, which these fits must take as it is.
"""

import zipfile
from pathlib import Path

import numpy as np
import pytest

import harness
from harness.running.registry import Registry

ARCHIVE = Path(__file__).with_name("tables.zip")
MODELS = "gaussian knn masked-diffusion mean miwae not-miwae"
COLUMNS = (
    harness.Column("a"),
    harness.Column("b"),
    harness.Column("c", "integer"),
    harness.Column("d", "category", ("x", "y", "z")),
)


def loaded(name, folder):
    classes = Registry().find("model", name).load_all()
    (model,) = (cls() for cls in classes if harness.Table in cls.handles)
    model.load(folder)
    return model


@pytest.mark.parametrize("name", MODELS.split())
def test_a_saved_model_answers_as_it_did_and_can_be_saved_again(name, tmp_path):
    with zipfile.ZipFile(ARCHIVE) as archive:
        archive.extractall()
    answers = np.load("answers.npz")
    table = harness.Table(answers["values"], answers["observed"], COLUMNS)
    released = loaded(name, Path("models", name))
    released.save(tmp_path)
    for model in released, loaded(name, tmp_path):
        found = model.predict(table, harness.Context(np.random.default_rng(0)))
        np.testing.assert_allclose(found, answers[f"{name}.predict"], rtol=1e-4, atol=1e-4)
        if harness.SAMPLE.offered_by(model):
            found = model.sample(table, 3, harness.Context(np.random.default_rng(0)))
            np.testing.assert_allclose(found, answers[f"{name}.sample"], rtol=1e-4, atol=1e-4)
