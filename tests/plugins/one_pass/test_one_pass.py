import numpy as np
import pytest
import torch
from scipy.stats import norm

import harness
from harness_plugins.diffusion.images import ImageDiffusion
from harness_plugins.one_pass.model import OnePass
from harness_plugins.shared.neural.drawer import Drawer, energy_loss
from harness_plugins.shared.neural.fills import blurred_in
from harness_plugins.shared.neural.holes import Lessons, for_training
from harness_tasks.corruptions import dropout, hole


def test_the_loss_is_the_energy_score_of_windows_and_holes():
    truth, mean, *draws = torch.rand(4, 2, 3, 5, 4, generator=torch.Generator().manual_seed(0))
    wanted = (truth > 0.4).float()

    def energy(place):
        gaps = draws[0] - truth, draws[1] - truth, draws[0] - draws[1]
        count = wanted[place].sum()
        near = [((gap.square() * wanted)[place].sum() / count.clamp(1)).sqrt() for gap in gaps]
        return count * (near[0] + near[1] - near[2]) / 2

    around = [
        np.s_[n, :, max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2] for n, y, x in np.ndindex(2, 5, 4)
    ]
    total = (sum([energy(place) for place in around]) / 9 + energy(0) + energy(1)) / 2
    total += 3 * ((mean - truth).square() * wanted).sum()
    assert energy_loss(mean, torch.stack(draws), truth, wanted, 3).item() == pytest.approx(
        (total / wanted.sum()).item(), rel=1e-4
    )


def test_the_blur_keeps_what_is_shown_and_reads_nothing_else():
    shown = torch.rand(2, 1, 9, 14, generator=torch.Generator().manual_seed(0)) > 0.7
    torch.testing.assert_close(
        blurred_in(torch.where(shown, 0.2, 9.0), shown),
        torch.full(shown.shape, 0.2),
        atol=0.01,
        rtol=0,
    )


def test_only_scattered_second_holes_are_thinned(ctx):
    images = harness.Images(np.zeros((200, 1, 16, 16), int))
    for mask, share in (
        (dropout(images, ctx.rng, 90), 0.2),
        (hole(images, ctx.rng, 12, 12), 9 / 16),
    ):
        holes = for_training(images.keep(mask), ctx)
        assert 1 - holes(images, ctx.rng).mean() == pytest.approx(share, abs=0.01)


@pytest.mark.parametrize("cls", [OnePass, ImageDiffusion])
def test_the_channels_of_a_draw_go_together(ctx, cls):
    """The pictures are grey noise in three channels, so any colour in a draw is false."""
    grey = ctx.rng.normal(128, 30, (400, 1, 6, 6)).clip(0, 255).astype(int)
    images = harness.Images(grey.repeat(3, 1), levels=256)
    images = images.keep(hole(images, ctx.rng, 3, 3))
    torch.manual_seed(0)
    (model := cls(width=8, epochs=12)).fit(images, ctx)
    draws = np.moveaxis(model.sample(images[:100], 1, ctx)[0], 1, -1)[~images.observed[:100, 0]]
    assert draws.std(1).mean() < 0.2 * draws.mean(1).std()
    assert draws.mean(1).std() == pytest.approx(30, rel=0.25)


class Coin(Drawer):
    """Draws normal noise about 0.3, whatever it is shown."""

    noise_size = 16

    def forward(self, shades, shown):
        return torch.full_like(shades, 0.3), None

    def details(self, features, noise):
        return 0.3 * noise.unflatten(-1, (1, 4, 4))


def test_draws_in_two_levels_are_calibrated_after_rounding(ctx):
    """Three pixels in ten are white, so calibrated draws are white that often too."""
    images = harness.Images(ctx.rng.random((1000, 1, 4, 4)) < 0.3, np.arange(4) > 0)
    images = images.keep(dropout(images, ctx.rng, 20))
    (coin := Coin(1, 1, 4, 4, 2, 2)).calibrate(images, np.arange(1000), np.ones(1), ctx)
    assert norm.sf(0.5, 0.3, 0.3 * coin.reach.item()) == pytest.approx(0.3, abs=0.02)


def test_only_complete_images_get_wide_gaps_and_those_count_as_one_hole(ctx):
    complete = harness.Images(np.zeros((2000, 1, 16, 16), int))
    ctx = harness.Context(ctx.rng, corruption=lambda images, rng: hole(images, rng, 4, 4))
    _, kept, weights = Lessons.of(complete, ctx).cut(complete, ctx.rng)
    sizes = (~kept).sum((1, 2, 3))
    assert np.mean(sizes != 16) == pytest.approx(1 / 8, abs=0.03)
    assert sizes.max() == 256
    np.testing.assert_allclose((~kept * weights).sum((1, 2, 3)), sizes.clip(max=16), rtol=1e-5)

    holed = complete.keep(ctx.corruption(complete, ctx.rng))
    assert set((~Lessons.of(holed, ctx).cut(holed, ctx.rng)[1]).sum((1, 2, 3))) == {16}
