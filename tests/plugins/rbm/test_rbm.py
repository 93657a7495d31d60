"""The machine against enumeration of all its states."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.stats import chisquare

import harness
from harness_plugins.rbm.machine import Machine
from harness_plugins.rbm.model import RestrictedBoltzmann, contrastive_divergence

PIXELS, UNITS = 4, 3
PARAMETERS = "weights", "level_bias", "hidden_bias"


@pytest.fixture(params=[2, 3], ids="{} levels".format)
def machine(request):
    rng = np.random.default_rng(request.param)
    shapes = (UNITS, PIXELS), (request.param, PIXELS), (UNITS,)
    weights, *biases = (torch.tensor(rng.normal(size=shape)).float() for shape in shapes)
    return Machine(2 * weights, *(bias / 2 for bias in biases), torch.linspace(0.2, 0.8, PIXELS))


def states(levels, count):
    return torch.tensor(list(itertools.product(range(levels), repeat=count)))


def enumerate_joint(machine):
    """All images, and p(image, hidden state) from the definition of the energy."""
    images, hidden = states(len(machine.level_bias), PIXELS), states(2, UNITS).float()
    own = sum(machine.level_bias[images[:, pixel], pixel] for pixel in range(PIXELS))
    coupling = (images / machine.top_level - machine.centre) @ machine.weights.T @ hidden.T
    weight = (own[:, None] + hidden @ machine.hidden_bias + coupling).exp()
    return images, weight / weight.sum()


def test_activations_are_the_posterior_of_the_hidden_units(machine):
    images, joint = enumerate_joint(machine)
    expected = joint / joint.sum(1, keepdim=True) @ states(2, UNITS).float()
    torch.testing.assert_close(machine.activations(images / machine.top_level), expected)


def test_gibbs_draws_follow_each_images_conditional(machine, ctx):
    draws, levels = 4000, len(machine.level_bias)
    masks = np.array([[1, 1, 0, 0], [1, 0, 0, 1], [1, 0, 1, 0], [1, 1, 1, 1]], bool)
    values = np.array([[1, 0, 0, 0], [0, 0, 0, 1], [1, 0, 1, 0], [0, 1, 1, 0]]) * (levels - 1)
    images, joint = enumerate_joint(machine)
    model = RestrictedBoltzmann(sweeps=40)
    model.machine = machine
    for observed in masks, np.zeros_like(masks):
        shown = harness.Images(values.reshape(-1, 1, 2, 2), observed.reshape(-1, 1, 2, 2), levels)
        drawn = model.sample(shown, draws, ctx).reshape(draws, -1, PIXELS)
        for row, mask in enumerate(observed):
            counts = (drawn[:, row, None] == images.numpy()).all(-1).sum(0)
            possible = (images.numpy() == values[row])[:, mask].all(1)
            assert counts[possible].sum() == draws
            if not mask.all():
                exact = joint.sum(1).double().numpy()[possible]
                assert chisquare(counts[possible], draws * exact / exact.sum()).pvalue > 1e-3


def test_contrast_with_the_exact_model_is_the_likelihoods_gradient(machine):
    traced = replace(
        machine, **{name: getattr(machine, name).clone().requires_grad_() for name in PARAMETERS}
    )
    images, joint = enumerate_joint(traced)
    data = torch.linspace(0, 3, len(images)).softmax(0)
    (data @ joint.sum(1).log()).backward()
    activations = machine.activations(images / machine.top_level)
    machine.contrast(images, activations, data - joint.sum(1).detach())
    for name in PARAMETERS:
        torch.testing.assert_close(getattr(machine, name).grad, getattr(traced, name).grad)


def test_incomplete_images_from_the_machine_itself_do_not_move_it(machine, ctx):
    images, joint = enumerate_joint(machine)
    shares = joint.sum(1).double().numpy()
    truth = images[ctx.rng.choice(len(images), 50_000, p=shares / shares.sum())] / machine.top_level
    observed = torch.from_numpy(ctx.rng.random(truth.shape) < 0.5)
    visible, chains, largest = truth * observed, torch.zeros(10_000, PIXELS), []
    for _ in range(20):
        visible, chains = contrastive_divergence(machine, visible, observed, chains, ctx.rng)
        largest.append(max(getattr(machine, name).grad.abs().max() for name in PARAMETERS))
    assert torch.equal(visible[observed], truth[observed])
    assert largest[-1] < 0.006 < largest[0]


@pytest.mark.parametrize("levels", [2, 16])
def test_learns_from_incomplete_images(levels, ctx):
    truth = harness.Images(
        (ctx.rng.random((600, 1, 3, 1)) < 0.5).repeat(6, 3) * (levels - 1), None, levels
    )
    shown = truth.keep(ctx.rng.random(truth.values.shape) < 0.7)
    model = RestrictedBoltzmann(units=32, epochs=30, batch_size=50, learning_rate=0.03)
    model.fit(shown[:500], ctx)
    errors = model.sample(shown[500:], 4, ctx) / (levels - 1) - truth[500:].scaled()
    assert np.square(errors[:, ~shown[500:].observed]).mean() < 0.1  # independent pixels: 0.5


def test_draws_from_nothing_have_the_kinds_of_the_data_in_their_shares(ctx):
    """Reconstructions alone cannot weigh two distant modes, and lose the rarer one."""
    white = ctx.rng.random((1000, 1, 1, 1)) < 0.25
    images = harness.Images(np.broadcast_to(white, (1000, 1, 4, 4)))
    model = RestrictedBoltzmann(
        units=64, epochs=100, batch_size=100, learning_rate=0.02, sweeps=200
    )
    model.fit(images, ctx)
    brightness = model.sample(images[:1].keep(np.False_), 1000, ctx).mean((2, 3, 4))
    assert (brightness > 0.9).mean() == pytest.approx(0.25, abs=0.15)
    assert (brightness < 0.1).mean() == pytest.approx(0.75, abs=0.15)


@pytest.mark.parametrize(("side", "levels", "advice"), [(128, 2, "units"), (64, 256, "levels")])
def test_declines_images_too_large_for_memory(side, levels, advice):
    images = harness.Images(np.zeros((1, 3, side, side), int), levels=levels)
    with pytest.raises(harness.UsageError, match=f"fewer {advice}"):
        RestrictedBoltzmann().accept(images)


def test_draws_that_are_taken_in_parts_are_all_different(ctx, monkeypatch):
    images = harness.Images(ctx.rng.integers(2, size=(20, 1, 4, 4)), np.arange(4) > 1)
    (model := RestrictedBoltzmann(units=8, epochs=1)).fit(images, ctx)
    monkeypatch.setattr("harness_plugins.rbm.model.NUMBERS_PER_SWEEP", 2 * 16 * (2 * 16 + 8))
    draws = model.sample(images, 5, ctx)
    assert len(np.unique(draws, axis=0)) == 5
    assert np.array_equal(draws * images.observed, np.broadcast_to(images.values, draws.shape))
