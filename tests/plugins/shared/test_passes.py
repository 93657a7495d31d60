"""What a network is given at a time does not grow with the images or the draws of a query."""

import numpy as np
import pytest
import torch
from torch.nn.modules.module import register_module_forward_hook

import harness
from harness_plugins.diffusion.images import ImageDiffusion
from harness_plugins.miwae.models import ImageMiwae
from harness_plugins.one_pass.model import OnePass
from harness_plugins.shared.neural import training
from harness_plugins.unet.model import UNet


def test_a_pass_on_a_gpu_is_bounded(ctx):
    images = harness.Images(np.zeros((100, 3, 64, 64), np.uint8))
    parts = [shades for shades, _ in training.passes(images, harness.Context(ctx.rng, "meta"))]
    assert sum(map(len, parts)) == 100
    assert max(part.numel() for part in parts) <= training.VALUES_PER_GPU_PASS


@pytest.mark.parametrize("cls", [OnePass, ImageDiffusion, UNet, ImageMiwae])
def test_more_images_and_draws_make_no_layer_larger(ctx, monkeypatch, cls):
    monkeypatch.setattr(training, "VALUES_PER_PASS", 2 * 16)
    monkeypatch.setattr("harness_plugins.miwae.models.VALUES_PER_PASS", 2 * 16 * 80)
    images = harness.Images(ctx.rng.integers(2, size=(6, 1, 4, 4)), np.arange(4) > 1)
    (model := cls(epochs=1)).fit(images, ctx)

    def largest(count, draws):
        sizes = []

        def note(layer, inputs, output):
            sizes.append(output.numel() if torch.is_tensor(output) else 0)

        with register_module_forward_hook(note):
            assert len(model.predict(images[:count], ctx)) == count
            if hasattr(model, "sample"):
                assert model.sample(images[:count], draws, ctx).shape[:2] == (draws, count)
        return max(sizes)

    assert largest(6, 3) == largest(2, 1)
