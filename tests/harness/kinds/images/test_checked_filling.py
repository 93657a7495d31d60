"""`fill` checks itself, chooses its model, and takes pictures of any size."""

import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import distance_transform_edt, gaussian_filter
from skimage.restoration import inpaint_biharmonic

import harness
from harness.kinds.images.filling import crops
from harness.kinds.images.filling.tiles import Tiled
from harness.kinds.images.filling.trial_holes import trial_holes
from harness.running.datasets import Source
from harness.running.registry import Registry
from harness_plugins.gaussian.mixture import Mixture


def clouds(*shape, seed=0, blur=4):
    """Smooth pictures in [0, 1], whose last two axes are rows and columns."""
    smooth = gaussian_filter(np.random.default_rng(seed).normal(size=shape), blur, axes=(-2, -1))
    return (0.5 + 0.15 * smooth / smooth.std()).clip(0, 1)


def holed(array, share=0.1):
    return np.where(np.random.default_rng(1).random(array.shape) < share, np.nan, array)


class Timid(harness.Model):
    """Its draws lie a hundredth from mid-grey, whatever the truth."""

    def sample(self, images, draws, ctx):
        return ctx.rng.normal(128, 2.55, (draws, *images.values.shape)).round().astype(int)


def test_the_uncertainty_is_corrected_to_the_error_that_the_check_finds(capsys):
    np.save("in.npy", images := holed(truth := np.random.default_rng(0).random((400, 10, 10))))
    harness.fill("in.npy", Timid, "out")
    holes = np.isnan(images)
    error = np.sqrt(np.square(np.load("out/completed/in.npy") - truth)[holes].mean())
    doubt = np.sqrt(np.square(np.load("out/uncertainty/in.npy"))[holes].mean())
    printed = re.search(r"(?m)^values +\S+ +\S+ +(?:roughly )?(\S+)", capsys.readouterr().err)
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
            return np.full(images.values.shape, 0.5)

    np.save("in.npy", holed(np.random.default_rng(0).random((40, 6, 6))))
    assert harness.fill("in.npy", Parrot, "out")


@pytest.mark.parametrize("shape", [(5, 32, 32), (1, 60, 60), (8, 6, 6)])
def test_too_little_to_learn_from_stops_a_learner_and_is_interpolated(shape):
    np.save("in.npy", holed(truth := clouds(*shape)))
    with pytest.raises(harness.UsageError, match=r"too little to learn from.*--train"):
        harness.fill("in.npy", "mixture", "out", layout="NHW", jobs=0)
    assert not list(Path().glob("out/*"))
    harness.fill("in.npy", None, "out", layout="NHW", jobs=0)
    assert abs(np.load("out/completed/in.npy") - truth).max() < 0.03


def test_a_model_that_is_clearly_worse_than_interpolation_writes_nothing():
    np.save("in.npy", holed(clouds(100, 10, 10)))
    with pytest.raises(harness.UsageError, match="mean is clearly worse than interpolate"):
        harness.fill("in.npy", "mean", "out", jobs=0)


@pytest.mark.parametrize("shape", [(100, 8, 8), (2, 90, 90)])
def test_other_files_are_learned_from_once(shape, monkeypatch):
    def grainy(images):
        return (images + np.random.default_rng(2).normal(0, 0.03, images.shape)).clip(0, 1)

    np.save("old.npy", grainy(clouds(*shape)))
    for seed in 1, 2:
        np.save("new.npy", holed(grainy(truth := clouds(3, 8, 8, seed=seed))))
        harness.fill("new.npy", "gaussian", f"{seed}", train="old.npy", layout="NHW", jobs=0)
        assert abs(np.load(f"{seed}/completed/new.npy") - truth).max() < 0.15
        monkeypatch.setattr("harness_plugins.gaussian.images.ImageGaussian.fit", None)


def test_tiles_fill_a_large_hole_without_seams_and_with_draws_that_differ(ctx):
    truth = np.rint(255 * clouds(1, 1, 200, 260, blur=25)).astype(np.uint8)
    known = np.ones(truth.shape, bool)
    known[..., 20:90, 30:110] = known[..., 100:180, 150:230] = known[..., 120:124, :99] = False
    images, halvings = harness.Images(truth, known, 256), crops.halvings_for([known], 12)
    (model := Mixture()).fit(crops.training_tiles([images], 12, halvings), ctx)
    tiler, shown = Tiled(harness.Examinee(model), 12, 256), (images.values[0], known[0], ~known[0])
    mean = np.where(known, truth, 255 * tiler.mean(*shown))[0]
    draws = np.array([tiler.draw(*shown) for _ in range(4)], float)
    steepest = max(abs(np.diff(1.0 * truth, axis=axis)).max() for axis in (2, 3))
    for filled in mean, draws[0]:
        assert abs(filled - truth)[..., 120:124, :99].mean() < 2
        assert max(abs(np.diff(filled, axis=axis)).max() for axis in (1, 2)) < 2 * steepest
    assert 0.2 < draws.var(0, ddof=1).mean() / np.square(mean - truth).mean() < 5


def filled_and_claimed(picture, capsys, **options):
    """Interpolate an array. Return its completion, its uncertainty and the printed error."""
    np.save("in.npy", picture)
    harness.fill("in.npy", "interpolate", "out", jobs=0, **options)
    claimed = re.search(r"(?m)^values +\S+ +\S+ +(?:roughly )?(\S+)", capsys.readouterr().err)[1]
    return np.load("out/completed/in.npy"), np.load("out/uncertainty/in.npy"), float(claimed)


ROWS, COLUMNS = np.indices((160, 200))
HOLES = {
    "lines": (ROWS + COLUMNS) % 50 < 5,
    "blocks": (ROWS % 30 > 21) & (COLUMNS % 30 > 21),
    "specks": np.random.default_rng(3).random(ROWS.shape) < 0.03,
    "dense scatter": np.random.default_rng(3).random(ROWS.shape) < 0.6,
    "a border": ROWS < 6,
}


@pytest.mark.parametrize("holes", HOLES)
def test_the_check_is_true_of_holes_that_lie_where_a_picture_is_rough(holes, capsys):
    rough = clouds(160, 200, blur=1.5) - 0.5
    truth = clouds(160, 200, blur=20) + rough * np.where(COLUMNS < 90, 1, 0.05)
    holes = HOLES[holes] & (COLUMNS < 70) if holes != "dense scatter" else HOLES[holes]
    filled, doubt, claimed = filled_and_claimed(np.where(holes, np.nan, truth), capsys)
    errors = (filled - truth)[holes]
    assert 1 / 1.5 < claimed / np.sqrt(np.square(errors).mean()) < 1.5
    assert 0.88 < np.mean(abs(errors) <= 2 * doubt[holes]) < 0.99


@pytest.mark.parametrize("holes", HOLES)
def test_trial_holes_are_known_pixels_as_deep_as_the_real_ones(holes, ctx):
    known = ~HOLES[holes]
    hidden = trial_holes(255 * clouds(1, 160, 200), known[None], 1, ctx.rng)[0]
    real, trial = (
        distance_transform_edt(one)[where]
        for one, where in ((~known, ~known), (~known | hidden, hidden))
    )
    assert known[hidden].all()
    assert 400 < hidden.sum() < 0.3 * known.sum()
    assert trial.mean() == pytest.approx(real.mean(), rel=0.3)


@pytest.mark.parametrize(
    ("offset", "unit", "options"),
    [
        (290, 30, {}),
        (-3, 10, {}),
        (1e7, 1, {}),
        (0, 1e-9, {}),
        (290, 30, {"value_range": (0, 330)}),
    ],
)
def test_a_field_needs_no_option_and_keeps_its_precision(offset, unit, options, capsys):
    truth, holes = clouds(160, 200, blur=12), HOLES["lines"] & (ROWS % 159 > 0)
    field = np.where(holes, np.nan, offset + unit * truth)
    filled, doubt, claimed = filled_and_claimed(field, capsys, **options)
    np.testing.assert_array_equal(filled[~holes], field[~holes])
    theirs = inpaint_biharmonic(truth * ~holes, holes)
    assert np.median(abs((filled - offset) / unit - theirs)[holes]) < 1e-7
    assert claimed == pytest.approx(np.sqrt(np.square(doubt[holes]).mean()), rel=0.01)
    assert len(np.unique(np.load("out/draw-1/in.npy")[holes])) > 1000


def test_a_field_that_is_known_at_few_points_is_checked_on_some_of_them(capsys):
    truth = 20 * clouds(130, 140, blur=10)
    filled, _, claimed = filled_and_claimed(holed(truth, 0.99), capsys)
    assert 0.5 < claimed / (filled - truth).std() < 2


def test_a_depth_picture_gets_an_uncertainty_in_its_own_units():
    depth = np.rint(500 + 3000 * clouds(160, 200)).astype(np.uint16)
    Image.fromarray(depth * ~(holes := HOLES["lines"])).save("in.png")
    harness.fill("in.png", "interpolate", "out", missing_value=0, jobs=0)
    errors = (np.asarray(Image.open("out/completed/in.png"), float) - depth)[holes]
    doubt = np.asarray(Image.open(next(Path("out/uncertainty").iterdir())))[holes]
    assert np.square(doubt).mean() == pytest.approx(np.square(errors).mean(), rel=0.6)


@pytest.mark.parametrize("mark", [0, -999.9, 999])
def test_a_mark_of_gaps_is_not_taken_for_a_value_of_a_field(mark):
    np.save("in.npy", holed(np.where(HOLES["lines"], mark, 280 + 20 * clouds(160, 200))))
    with pytest.raises(harness.UsageError, match=f"give --missing-value={mark}\\."):
        harness.fill("in.npy", None, "out", jobs=0)


def test_flat_images_are_not_taken_for_a_field():
    np.save("in.npy", holed(clouds(100, 8, 8)).reshape(100, 64))
    with pytest.raises(harness.UsageError, match=r"rows are too unlike.*--shape"):
        harness.fill("in.npy", None, "out", jobs=0)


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
