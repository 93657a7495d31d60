import numpy as np
import pytest
import torch
from scipy.stats import chisquare, logistic, norm

import harness
from harness_plugins.miwae.likelihoods import Logistic
from harness_plugins.miwae.models import Autoencoder, ImageMiwae
from harness_tasks.corruptions import hole


def test_the_logistic_is_a_rounded_and_clipped_one(ctx):
    pixel = Logistic(torch.full((1, 1, 1), 0.7), torch.full((1, 1, 1), 4.0), levels=5)
    expected = np.diff(logistic.cdf([-np.inf, 0.125, 0.375, 0.625, 0.875, np.inf], 0.7, 1 / 4))
    shades = torch.linspace(0, 1, 5)[:, None]
    found = pixel.log_prob(shades, torch.ones(5, 1, dtype=torch.bool)).exp()
    np.testing.assert_allclose(found[:, 0], expected, rtol=1e-5)
    drawn = pixel.draw(torch.from_numpy(ctx.rng.random(5000))).long().flatten()
    assert chisquare(drawn.bincount(), 5000 * expected).pvalue > 0.001
    assert pixel.mean().item() == pytest.approx(expected @ np.linspace(0, 1, 5), abs=0.01)


def test_the_bound_the_mean_and_the_draws_agree_with_quadrature(ctx):
    torch.manual_seed(1)
    model = ImageMiwae(proposals=4000)
    model.network = network = Autoencoder(values=3, levels=2, width=8, latent=1).requires_grad_(
        False
    )
    network.decoder[-1].weight *= 30
    codes = np.linspace(-8, 8, 2001)
    on = network.decoder(torch.tensor(codes[:, None]).float()).sigmoid().numpy()
    joint = norm.pdf(codes) * (codes[1] - codes[0]) * on[:, 0] * (1 - on[:, 1])
    mean = joint @ on[:, 2] / joint.sum()
    assert abs(mean - np.average(on[:, 2], weights=norm.pdf(codes))) > 0.05  # the evidence matters

    shown = harness.Images(np.array([[[[1, 0, 0]]]]), np.array([True, True, False]))
    log_weights, _ = network.weigh(shown, 100_000, ctx)
    assert log_weights.exp().mean().item() == pytest.approx(joint.sum(), rel=0.02)
    assert model.predict(shown, ctx)[0, 0, 0, 2] == pytest.approx(mean, abs=0.015)
    assert model.sample(shown, 4000, ctx)[:, 0, 0, 0, 2].mean() == pytest.approx(mean, abs=0.03)


@pytest.mark.parametrize("levels", [2, 16])
def test_an_input_unlike_any_in_training_gets_a_finite_answer(ctx, levels):
    model = ImageMiwae()
    model.network = Autoencoder(values=4, levels=levels, width=8, latent=2).requires_grad_(False)
    model.network.encoder[-1].bias[2:] = 100  # the log scales
    shown = harness.Images(np.ones((3, 1, 2, 2), int), np.array([True, False]), levels)
    assert np.isfinite(model.predict(shown, ctx)).all()


def test_complete_images_teach_it_holes_and_not_the_bias_of_the_corruption(ctx):
    def hide_white(images, rng):
        return (images.values == 0) | (rng.random(images.values.shape) < 0.2)

    seen, weigh = [], Autoencoder.weigh
    images = harness.Images(ctx.rng.integers(2, size=(500, 1, 4, 4)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Autoencoder, "weigh", lambda *given: seen.append(given[1]) or weigh(*given))
        patch.setattr("harness_plugins.shared.neural.holes.WIDE_SHARE", 0)
        ImageMiwae(width=8, epochs=1).fit(images, harness.Context(ctx.rng, corruption=hide_white))
    values = np.concatenate([batch.values[batch.observed] for batch in seen])
    assert values.size / images.values.size == pytest.approx(0.6, abs=0.03)
    assert values.mean() == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize("levels", [2, 16])
def test_it_learns_to_fill_holes_without_a_complete_image(ctx, levels):
    rows = (ctx.rng.random((700, 1, 4, 1)) < 0.5) * (levels - 1)
    truth = harness.Images(rows.repeat(8, 3), levels=levels)
    shown = truth.keep(hole(truth, ctx.rng, 2, 2))
    torch.manual_seed(0)
    model = ImageMiwae(width=32, latent=4, epochs=20, batch_size=32, learning_rate=0.01)
    model.fit(shown[:600], ctx)
    errors = np.square(model.predict(shown[600:], ctx) - truth[600:].scaled())
    assert errors[~shown[600:].observed].mean() < 0.03


def test_a_blank_image_gets_draws_of_every_kind(ctx):
    """Each image has one white row of four. A gap reaches the encoder as black."""
    truth = harness.Images(
        np.eye(4, dtype=int)[ctx.rng.integers(4, size=600), None, :, None].repeat(8, 3)
    )
    torch.manual_seed(0)
    model = ImageMiwae(
        width=32, latent=4, epochs=15, batch_size=32, learning_rate=0.01, proposals=1
    )
    model.fit(truth.keep(hole(truth, ctx.rng, 1, 2)), ctx)
    rows = model.sample(truth.keep(np.False_), 1, ctx)[0, :, 0].sum(2).argmax(1)
    assert np.bincount(rows, minlength=4) / len(rows) == pytest.approx(0.25, abs=0.1)
