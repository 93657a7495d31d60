"""How the networks tell photographs, and fill them from their surroundings."""

import numpy as np
import pytest
import torch
from scipy.ndimage import gaussian_filter

import harness
from harness_plugins.diffusion.images import ImageDiffusion
from harness_plugins.interpolate.images import ImageInterpolator
from harness_plugins.interpolate.plate import Plate
from harness_plugins.one_pass.model import OnePass
from harness_plugins.photos import Photos
from harness_plugins.shared.neural.blender import Blender
from harness_plugins.shared.neural.fills import DIRECTIONS, fills
from harness_plugins.shared.photographs import are_photographs, turned
from harness_tasks.corruptions import dropout, hole


def test_photographs_are_told_from_posed_images_and_from_noise(ctx):
    tiles = Photos().load(ctx)[0].examples
    assert are_photographs(tiles.keep(dropout(tiles, ctx.rng, 80)))
    assert are_photographs(tiles[:10])
    assert not are_photographs(tiles.holding(tiles.values * (np.arange(32) > 5)))
    assert not are_photographs(tiles.holding(ctx.rng.integers(256, size=(50, 3, 32, 32))))
    assert not are_photographs(harness.Images(tiles.values > 128))
    assert not are_photographs(tiles.keep(np.False_))


@pytest.mark.parametrize(("columns", "ways"), [(2, 8), (3, 4)])
def test_an_image_turns_with_its_mask(ctx, columns, ways):
    values = np.arange(2 * columns).reshape(1, 1, 2, columns)
    found = [turned(harness.Images(values, values > 0, 8), ctx.rng) for _ in range(60)]
    assert len({one.values.tobytes() for one in found}) == ways
    assert all((one.observed == (one.values > 0)).all() for one in found)


def test_the_smooth_fill_is_the_exact_plates(ctx):
    shades, holes = gaussian_filter(ctx.rng.random((16, 18)), 2), np.zeros((16, 18), bool)
    holes[4:10, 6:13] = True
    plate = Plate(holes)
    smooth, _, _ = fills(torch.tensor(shades[None, None]), torch.tensor(~holes[None, None]))
    exact = plate.inside(shades[plate.rim][:, None])[:, 0]
    np.testing.assert_allclose(smooth[0, 0][holes], exact, atol=0.1 * exact.std())


@pytest.mark.parametrize("number", range(len(DIRECTIONS)))
def test_a_fill_along_stripes_continues_them(number):
    (down, across), (rows, columns) = DIRECTIONS[number], np.indices((14, 14))
    stripes = torch.tensor(np.sin(rows * across - columns * down)[None, None])
    shown = torch.ones_like(stripes, dtype=torch.bool)
    shown[..., 4:10, 4:10] = False
    torch.testing.assert_close(fills(stripes, shown)[2][number], stripes, atol=0.2, rtol=0)


@pytest.mark.parametrize("shape", [(3, 9, 12), (1, 8, 8)])
def test_a_tint_of_the_picture_tints_the_answers_and_hidden_values_do_nothing(ctx, shape):
    torch.manual_seed(0)
    network = Blender(*shape, 256, 4)
    torch.nn.init.normal_(network.head.weight, std=0.1)
    shades, shown = torch.rand(3, *shape) / 2, torch.rand(3, 1, *shape[1:]) < 0.7
    tint, shown = torch.rand(shape[0], 1, 1) / 2, shown.expand_as(shades)
    plain, tinted = (
        network.draw(*network(one, shown), 2, np.random.default_rng(0))
        for one in (shades, torch.where(shown, shades + tint, 9))
    )
    torch.testing.assert_close(tinted, plain + tint, atol=0.01, rtol=0)
    for same in torch.zeros_like(shown), torch.ones_like(shown):
        assert network.draw(*network(0 * shades, same), 1, ctx.rng).isfinite().all()


@pytest.mark.parametrize("cls", [OnePass, ImageDiffusion])
def test_a_network_learns_to_fill_colours_that_it_never_saw(ctx, tmp_path, cls):
    """Its 32 steps bring it level with `interpolate`. Untrained, it has 1.7 times that error."""
    normals = np.exp(2j * np.pi * ctx.rng.random((160, 1, 1, 1)))
    rows, columns = np.indices((16, 16))
    phases = 0.7 * (normals * (rows + 1j * columns)).real + ctx.rng.uniform(0, 7, normals.shape)
    stripes = 2 + np.tanh(3 * np.sin(phases))
    red, green = (
        harness.Images((np.reshape(colour, (3, 1, 1)) * part).astype(int), levels=256)
        for colour, part in (((80, 20, 10), stripes[:130]), ((10, 70, 40), stripes[130:]))
    )
    torch.manual_seed(0)
    (model := cls(width=8, epochs=1, learning_rate=0.05)).fit(
        red.keep(hole(red, ctx.rng, 5, 5)), ctx
    )
    model.save(tmp_path)
    (model := cls()).load(tmp_path)
    shown = green.keep(hole(green, ctx.rng, 5, 5))
    floor, mean, draw = (
        np.square(answer - green.scaled()).mean()
        for answer in (
            ImageInterpolator().predict(shown, ctx),
            model.predict(shown, ctx),
            model.sample(shown, 2, ctx) / 255,
        )
    )
    assert mean < 1.3 * floor
    assert 1.3 * mean < draw < 4 * mean
