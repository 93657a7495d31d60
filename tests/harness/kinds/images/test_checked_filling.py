"""`fill` checks itself, chooses its model, and takes pictures of any size."""

import re
from pathlib import Path

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import harness
from harness.kinds.images.filling.tiles import Tiled
from harness.running.datasets import Source
from harness.running.registry import Registry


def clouds(*shape, seed=0):
    """Smooth pictures in [0, 1], whose last two axes are rows and columns."""
    smooth = gaussian_filter(np.random.default_rng(seed).normal(size=shape), 4, axes=(-2, -1))
    return (0.5 + 0.15 * smooth / smooth.std()).clip(0, 1)


def holed(array, share=0.1):
    return np.where(np.random.default_rng(1).random(array.shape) < share, np.nan, array)


class Timid(harness.Model):
    """Its draws lie a hundredth from mid-grey, whatever the truth."""

    def sample(self, images, draws, ctx):
        return ctx.rng.normal(128, 2.55, (draws, *images.values.shape)).round().astype(int)


def test_the_uncertainty_is_corrected_to_the_error_that_the_check_finds(capsys):
    np.save("in.npy", images := holed(truth := clouds(400, 10, 10)))
    harness.fill("in.npy", Timid, "out")
    holes = np.isnan(images)
    error = np.sqrt(np.square(np.load("out/completed/in.npy") - truth)[holes].mean())
    doubt = np.sqrt(np.square(np.load("out/uncertainty/in.npy"))[holes].mean())
    printed = re.search(r"([\d.]+) of black to white", capsys.readouterr().err)
    assert [doubt, float(printed[1])] == pytest.approx([error, error], rel=0.2)


def test_a_model_never_learns_from_the_values_that_check_it():
    class Parrot(harness.Model):
        def fit(self, train, ctx):
            self.train = train

        def predict(self, images, ctx):
            both = images.observed[:, None] & self.train.observed
            misfit = ((images.values[:, None] != self.train.values) & both).sum((2, 3, 4))
            twin = self.train[misfit.argmin(1)]
            assert not (twin.observed & ~images.observed).any()
            return twin.scaled()

    np.save("in.npy", holed(np.random.default_rng(0).random((40, 6, 6))))
    assert harness.fill("in.npy", Parrot, "out")


@pytest.mark.parametrize("shape", [(5, 32, 32), (1, 60, 60), (8, 6, 6)])
def test_too_little_to_learn_from_stops_it(shape):
    np.save("in.npy", holed(clouds(*shape)))
    with pytest.raises(harness.UsageError, match=r"too little to learn from.*--train"):
        harness.fill("in.npy", "mean", "out", layout="NHW", jobs=0)
    assert not Path("out").exists()


@pytest.mark.parametrize("shape", [(100, 8, 8), (2, 90, 90)])
def test_other_files_are_learned_from_once(shape, monkeypatch):
    np.save("old.npy", clouds(*shape))
    for seed in 1, 2:
        np.save("new.npy", holed(truth := clouds(3, 8, 8, seed=seed)))
        harness.fill("new.npy", "gaussian", f"{seed}", train="old.npy", layout="NHW", jobs=0)
        assert abs(np.load(f"{seed}/completed/new.npy") - truth).max() < 0.1
        monkeypatch.setattr("harness_plugins.gaussian.images.ImageGaussian.fit", None)


def test_one_picture_is_filled_without_seams_even_in_a_hole_larger_than_a_tile(capsys):
    picture = (truth := clouds(130, 150)).copy()
    picture[40:80, 50:100] = picture[100:104] = picture[:9, :9] = np.nan
    np.save("in.npy", picture)
    harness.fill("in.npy", None, "out", layout="HW", draws=2, jobs=0)
    assert "Filling with mixture" in capsys.readouterr().err
    steepest = max(abs(np.diff(truth, axis=axis)).max() for axis in (0, 1))
    for name in "completed", "draw-1":
        filled = np.load(f"out/{name}/in.npy")
        assert (filled == picture)[~np.isnan(picture)].all()
        assert abs(filled - truth)[100:104].mean() < 0.02
        assert max(abs(np.diff(filled, axis=axis)).max() for axis in (0, 1)) < 1.5 * steepest


@pytest.mark.parametrize("side", [4, 7, 12])
@pytest.mark.parametrize("size", [(3, 5), (31, 40)])
def test_tiles_reach_every_hole_and_no_known_value(ctx, side, size):
    class White(harness.Model):
        def predict(self, images, ctx):
            return np.ones(images.values.shape)

        def sample(self, images, draws, ctx):
            return np.ones((draws, *images.values.shape), int)

    known = ctx.rng.random((2, *size)) < 0.5
    known[:, 5:, 8:] = False
    tiler, values = Tiled(harness.Examinee(White()), side, 2), np.zeros(known.shape, np.uint8)
    assert (tiler.draw(values, known, ~known) == ~known).all()
    assert tiler.mean(values, known, ~known)[~known] == pytest.approx(1)


def test_the_tiles_of_one_picture_stay_on_one_side_of_every_split(save):
    for number in range(12):
        shades = np.full((1, 20 + number, 33), 20 * number, np.uint8)
        save.pictures(shades + np.eye(*shades.shape[1:], dtype=np.uint8), f"data/{number}.png")
    for split in "test", "validation":
        data = Source("data", split, {"tile": 8}).load(Registry())
        train, test = ({*(part.images.values // 20).ravel()} for part in (data.train, data.test))
        assert (data.train.images.form[0], train & test) == ((1, 8, 8), set())
    with pytest.raises(harness.UsageError, match="so it takes two"):
        Source("data/0.png", reading={"tile": 8}).load(Registry())
