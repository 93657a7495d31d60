import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from skimage.data import astronaut
from skimage.restoration import inpaint_biharmonic

import harness
from harness_plugins.interpolate import plate
from harness_plugins.interpolate.images import ImageInterpolator


def holes_of(size, rng):
    holes = rng.random(size) < 0.2
    holes[20:61, 15:50] = holes[:9, -12:] = holes[70:73] = True
    return holes


def test_the_prediction_is_scikit_images_biharmonic_inpainting(ctx):
    picture = astronaut()[100:181, 200:290].transpose(2, 0, 1)
    holes = np.stack([holes_of(picture.shape[1:], ctx.rng) for _ in range(2)])[[0, 1, 0]]
    ours = ImageInterpolator().predict(harness.Images(picture[None], ~holes[None], 256), ctx)
    theirs = [inpaint_biharmonic(*channel) for channel in zip(picture / 255, holes, strict=True)]
    np.testing.assert_allclose(ours[0], theirs, atol=1e-5)


@pytest.mark.parametrize("size", [(81, 90), (80, 77)])
def test_multigrid_agrees_with_the_direct_solution(ctx, monkeypatch, size):
    direct = plate.Plate(holes := holes_of(size, ctx.rng))
    expected = direct.inside(rim := ctx.rng.random((direct.rim.sum(), 2)))
    monkeypatch.setattr(plate, "MOST_FACTORED", 30)
    np.testing.assert_allclose(plate.Plate(holes).inside(rim), expected, atol=1e-5)


@pytest.mark.parametrize("blur", [0.7, 3])
def test_draws_stray_as_far_as_the_truth_does_where_it_is_rough_and_where_it_is_calm(ctx, blur):
    field = gaussian_filter(ctx.rng.normal(size=(200, 240)), blur)
    rows, columns = np.indices(field.shape)
    truth = np.rint(128 + field / field.std() * np.where(columns < 120, 28, 9)).clip(0, 255)
    holes = (rows % 25 > 16) & (abs(columns % 30 - 15) < 5) & (rows < 190)
    images = harness.Images(truth.astype(int)[None, None], ~holes, 256)
    answers = harness.Examinee(ImageInterpolator()).complete(images, 8)
    mean, draws = 255 * answers.prediction[0, 0], answers.draws[:, 0, 0]
    assert (draws == truth)[:, ~holes].all()
    for side in holes & (columns < 120), holes & (columns > 120):
        assert 0.6 < (draws - mean)[:, side].std() / (truth - mean)[side].std() < 1.6
