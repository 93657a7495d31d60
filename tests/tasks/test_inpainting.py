import dataclasses
import pickle

import numpy as np
import pytest
from scipy.stats import chisquare

import harness
from harness_plugins.mean.images import ImageMean
from harness_tasks.corruptions import hole
from harness_tasks.inpainting.holes import Hole

TASK = Hole(height=3, width=2)


class Spy(harness.Model):
    """Keeps all that can be reached from what it is handed."""

    def __init__(self):
        self.seen = []

    def note(self, method, images, ctx):
        owners = [array.base for array in (images.values, images.observed)]
        assert images.values.flags.writeable is images.observed.flags.writeable is False
        self.seen.append((method, pickle.dumps((vars(images), owners, ctx.rng, ctx.corruption))))

    def fit(self, train, ctx):
        self.note("fit", train, ctx)

    def sample(self, images, draws, ctx):
        self.note("sample", images, ctx)
        return np.zeros((draws, *images.values.shape), int)

    def predict(self, images, ctx):
        self.note("predict", images, ctx)
        return np.zeros(images.values.shape)

    def log_prob(self, images, ctx):
        self.note("log_prob", images, ctx)
        return -np.log(4) * images.observed.sum((1, 2, 3))


@pytest.fixture
def setting(ctx):
    values = ctx.rng.integers(4, size=(2, 600, 1, 5, 6))
    return harness.Setting(*(harness.Split(harness.Images(part, levels=4)) for part in values))


def examine(model, setting):
    cases = TASK.prepare(setting)
    model.fit(cases.train, harness.Context(np.random.default_rng(0), corruption=cases.corruption))
    return TASK.evaluate(cases, harness.Examinee(model))


def test_hidden_pixels_change_nothing_that_a_model_receives(setting):
    cases = TASK.prepare(setting)

    def altered(split, shown):
        values = np.where(shown.observed, split.images.values, (split.images.values + 1) % 4)
        return harness.Split(harness.Images(values, levels=4))

    other = harness.Setting(altered(setting.train, cases.train), altered(setting.test, cases.shown))
    first, second = Spy(), Spy()
    examine(first, setting), examine(second, other)
    methods = [method for method, _ in first.seen]
    start = methods.index("log_prob")
    assert set(methods[:start]) == {"fit", "sample", "predict"}
    assert first.seen[:start] == second.seen[:start]
    assert set(methods[start:]) == {"log_prob"}
    assert first.seen[start:] != second.seen[start:]  # the spy would have noticed


def test_nll_is_in_bits_per_hidden_pixel(setting):
    assert examine(Spy(), setting).metrics["nll"].value == pytest.approx(2)


def test_holes_do_not_depend_on_the_seed_or_the_limit(setting):
    whole, few = TASK.prepare(setting), TASK.prepare(dataclasses.replace(setting, seed=7, limit=9))
    np.testing.assert_array_equal(whole.shown.observed[:9], few.shown.observed)
    assert not np.array_equal(whole.train.observed, few.train.observed)


def test_training_on_complete_images_hides_nothing(setting):
    assert TASK.prepare(dataclasses.replace(setting, train_on="complete")).train.observed.all()
    assert (~TASK.prepare(setting).train.observed).sum() == 600 * 3 * 2


def test_a_model_that_only_predicts_is_a_point_mass(setting):
    class Predictor(ImageMean):
        sample = None

    scores = examine(Predictor(), setting).metrics
    assert scores["mse"].value == pytest.approx(scores["mse_mean"].value)
    assert scores["spread"].value == 0


def test_the_floor_is_calibrated_on_independent_pixels(setting):
    scores = examine(ImageMean(), setting).metrics
    assert scores["mse_mean"].value == pytest.approx(np.var(np.arange(4) / 3), rel=0.03)
    assert scores["spread"].value == pytest.approx(1, abs=0.07)


def test_a_hole_is_uniform_over_the_positions_inside(ctx):
    observed = hole(harness.Images(np.zeros((6000, 1, 5, 6), int)), ctx.rng, 3, 2)
    assert ((~observed).sum((1, 2, 3)) == 6).all()
    _, counts = np.unique(observed.reshape(6000, -1).argmin(1), return_counts=True)
    assert len(counts) == 3 * 5
    assert chisquare(counts).pvalue > 0.001
