import os
import subprocess
import sys

import numpy as np
import pytest

import harness
from harness_plugins.latent_trees.models import DenseLatentTree, QuadTree
from harness_plugins.latent_trees.start import clustered_scores
from harness_plugins.mean.images import ImageMean
from harness_tasks.image_chunks import ImageChunk


@pytest.fixture(scope="module")
def fitted(digits):
    models = (
        DenseLatentTree(epochs=3, states=(32, 64, 256)),
        QuadTree(epochs=3, states=(32, 64, 256)),
        ImageMean(),
    )
    for model in models:
        model.fit(digits[1][:1800], harness.Context(np.random.default_rng(0)))
    return models


def complete(model, digits):
    return ImageChunk.ask(harness.Examinee(model), digits[0][1800:], digits[1][1800:])


def test_trees_learn_from_incomplete_images(fitted, digits):
    dense, quad, floor = (complete(model, digits) for model in fitted)
    assert dense.mse().mean() < quad.mse().mean() < 0.85 * floor.mse().mean()
    assert dense.mse_mean().mean() < 0.85 * floor.mse_mean().mean()


def test_the_calibrated_sampler_beats_the_papers_on_proper_scores(fitted, digits):
    calibrated = DenseLatentTree(sampler="calibrated")
    calibrated.tree = fitted[0].tree
    ours, papers = complete(calibrated, digits), complete(fitted[0], digits)
    assert ours.energy().mean() < 0.9 * papers.energy().mean()
    assert ours.variogram().mean() < papers.variogram().mean()


@pytest.mark.parametrize("kind", [DenseLatentTree, QuadTree])
@pytest.mark.parametrize("shape", [(3, 32, 32), (1, 8, 8), (1, 50, 37), (2, 1, 90)])
def test_any_size_fits_answers_draws_and_is_stored(kind, shape, ctx, tmp_path):
    values = ctx.rng.integers(5, size=(6, *shape))
    images = harness.Images(values, ctx.rng.random(values.shape) < 0.7, levels=5)
    model, loaded = kind(epochs=1, states=(5, 6, 7)), kind()
    model.fit(images, ctx)
    model.save(tmp_path)
    loaded.load(tmp_path)
    draws = harness.Examinee(loaded).ask(harness.SAMPLE, images, 2)
    assert (draws == images.values)[:, images.observed].all()
    np.testing.assert_array_equal(loaded.predict(images, ctx), model.predict(images, ctx))
    assert {"layer-2-parts", "descent"} <= loaded.figures(ctx).keys()


def test_grey_images_start_from_clusters_of_their_observed_windows(ctx):
    shades = ctx.rng.choice([2, 13], (50, 1, 1, 1)) * np.ones((7, 7), int)
    images = harness.Images(shades, ctx.rng.random(shades.shape) < 0.5, levels=16)
    geometry = DenseLatentTree(states=(2, 3)).geometry((1, 7, 7), 16)
    favourites = clustered_scores(geometry, images, ctx.rng)[0].argmax(-1)
    assert (np.sort(favourites) == [2, 13]).all()


def test_other_images_than_those_fitted_are_refused(fitted, ctx):
    with pytest.raises(harness.UsageError, match="fitted to"):
        fitted[0].predict(harness.Images(np.full((1, 1, 28, 28), 9), levels=16), ctx)


def test_the_number_of_threads_does_not_change_a_fit():
    script = """
import numpy as np, torch, harness
from harness_plugins.latent_trees.models import DenseLatentTree
from harness_plugins.mnist import Mnist
from harness_tasks.corruptions import hole
images = Mnist().load(harness.Context())[0].images[:640]
images = images.keep(hole(images, np.random.default_rng(0), 12, 12))
for threads in 1, 2:
    torch.set_num_threads(threads)
    model = DenseLatentTree(epochs=1)
    model.fit(images, harness.Context(np.random.default_rng(0)))
    assert torch.get_num_threads() == threads
    print(harness.digest([weights.numpy() for weights in model.tree.weights]))
"""
    environment = os.environ | {"NUMBA_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"}
    one, two = subprocess.check_output([sys.executable, "-c", script], env=environment).split()
    assert one == two


def test_the_default_sampler_keeps_ink_out_of_the_corners(digits, ctx):
    (model := DenseLatentTree(epochs=2)).fit(digits[1], ctx)

    def inked(sampler):
        model.sampler = sampler
        draws = model.sample(digits[1][:400].keep(np.False_), 1, ctx)[0, :, 0]
        return draws[:, [0, 1, -2, -1]][..., [0, 1, -2, -1]].any((1, 2)).mean()

    assert inked("steady") <= 0.005 < inked("paper")
