import numpy as np
import pytest
from scipy.ndimage import binary_opening, label
from scipy.stats import chisquare

import harness
from harness.running.registry import Registry
from harness_plugins.mnist import Mnist
from harness_tasks import corruptions

TASKS = ["inpaint-12x12", "half-image", "strokes", "dropout-50", "mar-60-20", "mnar-60-20"]


def task(name):
    return Registry().find("task", name).create()


def noise(rng, shape=(2000, 1, 6, 7), levels=2):
    return harness.Images(rng.integers(levels, size=shape), levels=levels)


@pytest.fixture(scope="module")
def digits():
    train, test = Mnist().load(harness.Context())
    return harness.Setting(train[:200], test[:200])


@pytest.mark.parametrize("name", TASKS)
@pytest.mark.parametrize("shade", [0, 0.5, 1])
def test_no_constant_answer_is_near_perfect(digits, name, shade):
    class Constant(harness.Model):
        def predict(self, images, ctx):
            return np.full(images.values.shape, shade)

    outcome = task(name).evaluate(task(name).prepare(digits), harness.Examinee(Constant()))
    assert outcome.metrics["mse"].value > 0.1


@pytest.mark.parametrize("name", TASKS)
def test_training_and_test_images_lose_the_same_share(digits, name):
    cases = task(name).prepare(digits)
    assert cases.train.observed.mean() == pytest.approx(cases.shown.observed.mean(), abs=0.02)
    assert cases.train.observed.mean() < 0.9


@pytest.mark.parametrize("name", TASKS[1:])
@pytest.mark.parametrize("shape", [(3, 32, 32), (1, 8, 8), (1, 50, 37), (2, 2, 3)])
def test_any_shape_loses_whole_pixels(ctx, name, shape):
    observed = task(name).corrupt(noise(ctx.rng, (20, *shape), 256), ctx.rng)
    assert observed.shape == (20, 1, *shape[1:])
    assert 0 < observed.mean() < 1


def test_dropout_has_the_rate_in_its_name(ctx):
    assert task("dropout-30").corrupt(noise(ctx.rng), ctx.rng).mean() == pytest.approx(0.7, 0.01)


@pytest.mark.parametrize("name", ["dropout-0", "dropout-101", "mnar-60-0", "mnar-100-20"])
def test_rates_that_hide_nothing_or_give_the_answer_away_are_refused(name):
    with pytest.raises(harness.UsageError, match="expected int"):
        task(name)


def test_each_of_the_four_halves_is_as_likely(ctx):
    masks, counts = np.unique(corruptions.half(noise(ctx.rng), ctx.rng), axis=0, return_counts=True)
    expected = np.ones((4, 6, 7), bool)
    expected[0, :3] = expected[1, 3:] = expected[2, :, :3] = expected[3, :, 4:] = False
    assert {mask.tobytes() for mask in masks} == {mask.tobytes() for mask in expected}
    assert chisquare(counts).pvalue > 0.001


def test_strokes_are_unbroken_and_as_wide_as_the_brush(ctx):
    painted = ~corruptions.strokes(noise(ctx.rng, (50, 1, 50, 37)), ctx.rng)[:, 0]
    assert len({image.tobytes() for image in painted}) == 50
    for image in painted:
        assert 1 <= label(image)[1] <= corruptions.STROKES
        np.testing.assert_array_equal(binary_opening(image, np.ones((4, 4))), image)


def test_missing_at_random_ignores_what_it_hides_and_follows_what_it_shows(ctx):
    images = noise(ctx.rng)
    observed = task("mar-60-20").corrupt(images, np.random.default_rng(1))
    flipped = harness.Images(np.where(observed, images.values, 1 - images.values))
    np.testing.assert_array_equal(
        task("mar-60-20").corrupt(flipped, np.random.default_rng(1)), observed
    )
    lost, mirror = ~observed[..., :3:-1], images.values[..., :3] == 1
    assert [lost[mirror].mean(), lost[~mirror].mean()] == pytest.approx([0.6, 0.2], abs=0.015)


@pytest.mark.parametrize(("channels", "levels"), [(1, 2), (1, 16), (3, 256)])
def test_missing_not_at_random_follows_the_pixel_itself(ctx, channels, levels):
    images = noise(ctx.rng, (2000, channels, 6, 7), levels)
    lost = ~task("mnar-60-20").corrupt(images, ctx.rng)
    bright = images.scaled().mean(1, keepdims=True) >= 0.5
    assert [lost[bright].mean(), lost[~bright].mean()] == pytest.approx([0.6, 0.2], abs=0.01)


def test_rmse_pools_pixels_and_not_images(ctx):
    class Black(harness.Model):
        def predict(self, images, ctx):
            return np.zeros(images.values.shape)

    values = ctx.rng.random((300, 1, 4, 4)) < ctx.rng.random((300, 1, 1, 1))
    split = harness.Split(harness.Images(values))
    cases = task("mnar-60-20").prepare(harness.Setting(split, split))
    scores = task("mnar-60-20").evaluate(cases, harness.Examinee(Black())).metrics
    pooled = np.sqrt(values[~cases.shown.observed].mean())
    assert scores["rmse"].value == pytest.approx(pooled)
    assert scores["rmse"].low < pooled < scores["rmse"].high
    assert pooled > np.sqrt(scores["mse_mean"].value) + 0.02
