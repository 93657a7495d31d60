import numpy as np
import pytest
import torch

import harness
from harness_plugins.unet.model import Network, UNet


def test_the_way_down_has_the_layers_of_the_dense_latent_tree():
    network, shapes = Network(1, 28, 28), []
    for layer in network.children():
        layer.register_forward_hook(lambda _, __, output: shapes.append(output.shape[1:]))
    network(torch.zeros(1, 1, 28, 28), torch.ones(1, 1, 28, 28, dtype=torch.bool))
    assert shapes == [(32, 13, 13), (64, 5, 5), (1024,), (1600,), (32, 13, 13), (1, 28, 28)]


@pytest.mark.parametrize("shape", [(3, 32, 32), (1, 8, 8), (1, 50, 37), (1, 1, 1)])
def test_keeps_the_shape_of_any_image(shape):
    values = torch.zeros(2, *shape)
    assert Network(*shape)(values, values == 0).shape == values.shape


def test_fills_holes_only_if_it_learnt_from_complete_targets(ctx):
    def right_half(images, rng):
        return np.arange(8) < 4

    truth = harness.Images((ctx.rng.random((700, 1, 8, 1)) < 0.5).repeat(8, 3))
    shown = truth.keep(right_half(truth, ctx.rng))

    def error(train):
        torch.manual_seed(0)
        model = UNet(epochs=4, batch_size=32, learning_rate=0.003)
        model.fit(train, harness.Context(ctx.rng, corruption=right_half))
        return np.square(model.predict(shown[600:], ctx) - truth[600:].scaled())[..., 4:].mean()

    assert error(truth[:600]) < 0.02
    assert error(shown[:600]) > 0.2


def test_declines_images_too_large_for_its_root():
    with pytest.raises(harness.UsageError, match="8x200"):
        UNet().accept(harness.Images(np.zeros((1, 1, 8, 200), int)))
