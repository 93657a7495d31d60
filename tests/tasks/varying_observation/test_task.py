import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import harness
from harness_tasks.inpainting.holes import Hole
from harness_tasks.varying_observation.task import VaryingObservation

# Two classes of 14x14: all black, and white from the sixth row down. A corner of side 6 tells.
TEMPLATES = np.zeros((2, 1, 14, 14), np.uint8)
TEMPLATES[1, :, 5:] = 1
SIDES = [0, 2, 4, 6, 8, 10, 12]


def split(count):
    labels = np.arange(count) % 2
    return harness.Split(harness.Images(TEMPLATES[labels]), labels)


SETTING = harness.Setting(split(40), split(1100))


class Exact:
    def __init__(self):
        self.shown = []

    def sample(self, images, draws, ctx):
        self.shown.append(images)
        guess = ctx.rng.integers(2, size=(draws, len(images)))
        return TEMPLATES[np.where(images.observed[:, 0, 5, 0], images.values[:, 0, 5, 0], guess)]


class Black:
    def predict(self, images, ctx):
        return np.zeros(images.values.shape)


@pytest.fixture(scope="module")
def cases():
    return VaryingObservation().prepare(SETTING)


@pytest.fixture(scope="module")
def exact(cases):
    model = Exact()
    return model, VaryingObservation().evaluate(cases, harness.Examinee(model))


def test_the_true_distribution_gets_its_analytic_scores(exact):
    _, outcome = exact
    curves = outcome.figures["curves"]
    gaps = np.array([np.sqrt(9 * 14 / (14**2 - side**2)) * (side < 6) for side in SIDES])
    assert curves.x == SIDES
    np.testing.assert_allclose(curves.series["diversity"], gaps / 2, atol=0.015)
    np.testing.assert_allclose(curves.series["energy"], gaps / 4, atol=0.015)
    np.testing.assert_allclose(curves.series["accuracy"], [0.5] * 3 + [1] * 4, atol=0.02)
    for name, series in curves.series.items():
        assert outcome.metrics[name].value == pytest.approx(np.mean(series))
    assert outcome.metrics["coverage"].value > 0.98


def test_one_picture_for_all_is_not_diverse_and_covers_one_class(cases, exact):
    scores = VaryingObservation().evaluate(cases, harness.Examinee(Black())).metrics
    assert scores["diversity"].value == 0
    assert scores["coverage"].value == 0.5
    assert scores["energy"].value > 2 * exact[1].metrics["energy"].value
    assert scores["frechet"].value > 100 * exact[1].metrics["frechet"].value


def test_static_ranks_below_whole_pictures_even_where_those_are_over_confident(cases):
    class Static(Exact):
        """The right distribution for each pixel, and none for the picture."""

        def sample(self, images, draws, ctx):
            return ctx.rng.permuted(super().sample(images, 16, ctx), axis=0)[:draws]

    class Bold(Exact):
        """Two draws in three are the darker of two."""

        def sample(self, images, draws, ctx):
            first, second = (Exact.sample(self, images, draws, ctx) for _ in range(2))
            darker = first.sum((2, 3, 4), keepdims=True) < second.sum((2, 3, 4), keepdims=True)
            return np.where(darker | (ctx.rng.random(darker.shape) < 0.3), first, second)

    task = VaryingObservation()
    static, bold = (task.evaluate(cases, harness.Examinee(m())).metrics for m in (Static, Bold))
    assert bold[task.rank_by].value < 0.9 * static[task.rank_by].value


def test_a_model_sees_only_the_corner_and_never_a_larger_one_first(exact):
    shown = exact[0].shown
    assert [len(images) for images in shown] == [500] * 28
    for images, side in zip(shown, np.tile(np.repeat(SIDES, 2), 2), strict=True):
        assert images.observed[..., :side, :side].all()
        assert images.observed.sum() == 500 * side**2


def test_the_gallery_has_five_draws_for_each_size(exact):
    gallery = exact[1].figures["samples"]
    grid = harness.mosaic(np.zeros((5, 2 * len(SIDES), 1, 14, 14)))
    assert Image.open(io.BytesIO(gallery.own)).size == grid.size


def test_the_fit_of_inpainting_serves_this_task_too(cases):
    theirs = Hole().prepare(SETTING)
    assert harness.digest(cases.train) == harness.digest(theirs.train)
    masks = [one.corruption(cases.train, np.random.default_rng(0)) for one in (cases, theirs)]
    assert np.array_equal(*masks)


def test_the_judge_and_the_real_images_are_complete_whatever_the_limits():
    whole = split(40)
    holed = replace(whole, images=whole.images.keep((np.arange(40) >= 10)[:, None, None, None]))
    setting = harness.Setting(holed, holed, limit=15, train_limit=3)
    material = VaryingObservation().prepare(setting).test
    assert len(material.judge_examples) == len(material.real) == 30
    assert material.scored.tolist() == [False] * 10 + [True] * 5


@pytest.mark.parametrize(
    ("unfit", "cause"),
    [
        (harness.Split(split(8).images), "one class label"),
        (split(8)[::2], "two classes"),
        (harness.Split(split(8).images.keep(np.arange(14) > 0), np.arange(8)), "complete"),
        (harness.Split(harness.Images(np.zeros((8, 1, 8, 8), int)), np.arange(8)), "does not fit"),
    ],
)
def test_unfit_data_is_declined(unfit, cause):
    with pytest.raises(harness.UsageError, match=cause):
        VaryingObservation().prepare(harness.Setting(unfit, unfit))
