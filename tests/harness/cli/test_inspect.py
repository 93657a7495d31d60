import numpy as np
from PIL import Image

import harness

PAINTER = """
class Painter(harness.Model):
    def fit(self, train, ctx):
        print("fitting")
        self.ink = train.values.mean(0)

    def predict(self, images, ctx):
        return np.broadcast_to(self.ink, images.values.shape)

    def figures(self, ctx):
        return {"../ink": harness.mosaic(self.ink[None, None])}

    def save(self, folder):
        np.save(folder / "ink.npy", self.ink)

    def load(self, folder):
        self.ink = np.load(folder / "ink.npy")

@harness.hookimpl
def harness_models():
    return {"painter": Painter}
"""


def test_inspect_draws_the_fit_that_a_run_stored(cli, plugin, toy, tmp_path):
    common = "--model painter --task inpaint-2x2 --dataset toy".split()  # noqa: SIM905
    common += ["--plugin", toy, "--plugin", plugin(PAINTER)]
    assert "fitting" in cli("run", *common).stderr
    shown = cli("inspect", *common)
    assert "fitting" not in shown.stderr
    (path,) = shown.stdout.splitlines()
    assert (tmp_path / path).resolve().is_relative_to(tmp_path / "results" / "inspect")
    with Image.open(path) as picture:
        assert picture.size == (64, 64)


def test_a_model_without_figures_is_refused_before_it_trains(cli):
    result = cli("inspect", "--model", "mean")
    assert result.returncode == 2
    assert "figures()" in result.stderr


def test_fit_returns_a_model_that_can_be_stored_and_queried(toy, ctx, tmp_path):
    model = harness.fit("mean", "inpaint-2x2", dataset="toy", plugins=toy)
    model.save(tmp_path)
    again = type(model)()
    again.load(tmp_path)
    blank = harness.Images(np.zeros((1, 1, 8, 8), int), np.False_)
    assert 0.2 < again.predict(blank, ctx).mean() < 0.4  # three rows in ten are white
