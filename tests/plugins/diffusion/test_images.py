import itertools

import numpy as np
import pytest
import torch
from scipy.stats import chisquare

import harness
from harness_plugins.diffusion.image_restorer import Restorer
from harness_plugins.diffusion.images import ImageDiffusion, _shown
from harness_plugins.shared.neural.muon import orthogonalised
from harness_tasks.corruptions import hole


class Oracle(torch.nn.Module):
    """The exact conditionals of a distribution over three pixels, by enumeration."""

    def __init__(self, joint):
        super().__init__()
        self.joint = torch.tensor(joint).flatten().float()
        self.states = torch.tensor(list(itertools.product(range(3), repeat=3)))

    def forward(self, shades, shown, wanted):
        agree = (self.states == 2 * shades.flatten(1)[:, None]) | ~shown.flatten(1)[:, None]
        posterior = self.joint * agree.all(-1)
        marginals = torch.einsum("is,spl->ipl", posterior, torch.eye(3)[self.states])
        return marginals[wanted.flatten(1)].log()


def test_unmasking_with_exact_conditionals_gives_exact_draws(ctx):
    joint = ctx.rng.dirichlet(np.full(27, 0.7)).reshape(3, 3, 3)
    model = ImageDiffusion(steps=300)
    model.network, model.mixing, model.neighbourly = Oracle(joint), np.eye(1), 0
    shown = harness.Images(np.ones((3000, 1, 1, 3), int), np.array([True, False, False]), 3)
    (drawn,) = model.sample(shown, 1, ctx)[:, :, 0, 0]
    conditional = joint[1] / joint[1].sum()
    counts = np.bincount(3 * drawn[:, 1] + drawn[:, 2], minlength=9)
    assert (drawn[:, 0] == 1).all()
    assert chisquare(counts, 3000 * conditional.ravel()).pvalue > 0.001
    means = [0.5, conditional.sum(1) @ [0, 0.5, 1], conditional.sum(0) @ [0, 0.5, 1]]
    np.testing.assert_allclose(model.predict(shown[:1], ctx).ravel(), means, rtol=1e-5)


def test_it_learns_to_fill_holes_without_a_complete_image(ctx):
    truth = harness.Images((ctx.rng.random((500, 1, 8, 1)) < 0.5).repeat(8, 3))
    shown = truth.keep(hole(truth, ctx.rng, 3, 3))
    torch.manual_seed(0)
    model = ImageDiffusion(width=16, epochs=8, batch_size=32)
    model.fit(shown[:400], ctx)
    assert np.square(model.predict(shown[400:], ctx) - truth[400:].scaled()).max() < 0.25
    assert (model.sample(shown[400:], 1, ctx) != truth[400:].values).mean() < 0.005


def test_second_holes_only_hide_more(ctx):
    complete = harness.Images(np.ones((200, 1, 8, 8), int))
    holed = complete.keep(hole(complete, ctx.rng, 3, 3))
    top = harness.Context(ctx.rng, corruption=lambda images, rng: np.arange(8)[:, None] > 1)
    shown = _shown(holed, harness.second_holes(holed)(holed, ctx.rng), ctx.rng)
    assert not (shown & ~holed.observed).any()
    assert 4 < (holed.observed & ~shown).sum() / 200 < 9
    shown = _shown(complete, top.corruption(complete, ctx.rng), ctx.rng)
    assert shown[:, :, 2:].all()
    assert shown[:, :, :2].mean() < 0.3


@pytest.mark.parametrize(("shape", "levels"), [((3, 5, 7), 256), ((1, 1, 1), 2), ((2, 50, 37), 5)])
def test_each_wanted_value_gets_its_own_logits(shape, levels):
    torch.manual_seed(0)
    network = Restorer(*shape, levels, 4)
    torch.nn.init.normal_(network.head.weight)
    shades, shown = torch.rand(2, *shape), torch.rand(2, *shape) < 0.5
    every = network(shades, shown, torch.ones_like(shown))
    assert every.shape == (shades.numel(), levels)
    torch.testing.assert_close(network(shades, shown, ~shown), every[~shown.flatten()])
    torch.testing.assert_close(network(shades * shown, shown, ~shown), every[~shown.flatten()])


@pytest.mark.parametrize("shape", [(6, 20), (20, 6)])
def test_a_muon_step_keeps_the_singular_vectors_and_levels_the_values(shape):
    matrix = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    core = left.T @ orthogonalised(matrix) @ right.T / max(shape[0] / shape[1], 1) ** 0.5
    torch.testing.assert_close(core, core.diag().diag(), atol=1e-4, rtol=0)
    assert 0.6 < core.diag().min() < core.diag().max() < 1.3
