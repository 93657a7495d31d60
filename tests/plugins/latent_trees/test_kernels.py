"""Each device's kernels against the plain ones in float64."""

import functools
import importlib
import sys

import numba
import numpy as np
import pytest
import torch
from numba import njit
from numba.core import caching
from torch._subclasses.fake_tensor import FakeTensorMode

import harness
from harness_plugins.latent_trees.kernels import compiling, lanes
from harness_plugins.latent_trees.learning import Learner, gradients
from harness_plugins.latent_trees.models import DenseLatentTree, QuadTree
from harness_plugins.latent_trees.start import random_scores
from harness_plugins.latent_trees.tree import HIDDEN, Tree, encode

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def with_levels(images, levels):
    greys = np.random.default_rng(0).integers(1, levels, images.values.shape)
    return harness.Images(images.values * greys, images.observed, levels)


def untrained(geometry, ctx):
    return Learner(geometry, random_scores(geometry, ctx.rng), "cpu").tree


def moved(tree, *where):
    return Tree(tree.geometry, [table.to(*where) for table in tree.weights], tree.prior.to(*where))


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
@pytest.mark.parametrize("trained", [False, True])
@pytest.mark.parametrize(
    ("kind", "levels"), [(DenseLatentTree, 2), (DenseLatentTree, 16), (QuadTree, 2)]
)
def test_kernels_match_the_plain_ones_in_float64(digits, ctx, kind, levels, trained, device):
    complete, holed = (with_levels(images, levels) for images in digits)
    model = kind(epochs=1, batch_size=16, learning_rate=0.5)
    if trained:
        model.fit(holed[:1000], ctx)
    tree = moved(
        model.tree if trained else untrained(model.geometry((1, 28, 28), levels), ctx), device
    )
    reference = moved(tree, "cpu", torch.float64)
    pixels = torch.cat([encode(complete[-5:], "cpu"), encode(holed[-10:], "cpu")]).int()
    pixels[-1] = HIDDEN

    found, expected = tree.log_likelihood(pixels.to(device)).cpu(), reference.log_likelihood(pixels)
    np.testing.assert_allclose(found[:-1], expected[:-1], rtol=1e-5)
    assert abs(found[-1]) < 1e-3  # nothing observed: exactly 0, but for rounding in 651 nodes
    np.testing.assert_allclose(
        tree.marginals(pixels.to(device)).cpu(), reference.marginals(pixels), atol=1e-3
    )

    def counts(tree, pixels):
        evidence = tree.upward(pixels)
        return tree.downward(evidence, tree.root_logits(evidence).softmax(-1), 1e-9)[0]

    for found, expected in zip(
        counts(tree, pixels.to(device)), counts(reference, pixels), strict=True
    ):
        np.testing.assert_allclose(found.cpu(), expected, rtol=2e-3, atol=1e-3)


def test_vector_exp_and_log_have_float32_precision():
    @njit
    def apply(x, exps, logs):
        for at in range(0, len(x), lanes.WIDTH):
            lanes.store(exps, at, lanes.exp(lanes.load(x, at)))
            lanes.store(logs, at, lanes.log(lanes.load(exps, at)))

    x = np.linspace(-80, 1, 100 * lanes.WIDTH, dtype=np.float32)
    exps, logs = np.empty_like(x), np.empty_like(x)
    apply(x, exps, logs)
    np.testing.assert_allclose(exps, np.exp(x.astype(float)), rtol=1e-6)
    np.testing.assert_allclose(logs, np.log(exps.astype(float)), rtol=2e-7, atol=2e-7)


def test_a_step_stays_on_its_device_and_reads_nothing_back(ctx):
    """Fake tensors refuse to mix devices, and have no values that the host could wait for."""
    geometry = DenseLatentTree().geometry((1, 28, 28), 2)
    with FakeTensorMode(allow_non_fake_inputs=True):
        make = functools.partial(torch.empty, device="meta")
        tree = Tree(geometry, [make(layer.weight_shape) for layer in geometry.layers], make(1024))
        pixels = make(8, 784, dtype=torch.int32)
        found = gradients(tree, pixels, pixels)
    assert [gradient.shape for gradient in found] == [t.shape for t in (*tree.weights, tree.prior)]
    assert {gradient.device for gradient in found} == {pixels.device}


def test_the_plain_gradient_compiles_as_one_graph(random_tree):
    tree = random_tree((1, 6, 7), 3, (3, 2), (2, 1), (3, 4, 5))
    pixels = torch.randint(
        HIDDEN, 3, (4, 42), dtype=torch.int32, generator=torch.Generator().manual_seed(0)
    )
    compiled = torch.compile(gradients, fullgraph=True, backend="aot_eager")
    torch.testing.assert_close(compiled(tree, pixels, pixels), gradients(tree, pixels, pixels))


@needs_gpu
@pytest.mark.parametrize("fused", [False, True])
def test_a_gpu_learns_what_the_cpu_learns(digits, fused):
    def objective(device, **options):
        model, ctx = (
            DenseLatentTree(epochs=2, **options),
            harness.Context(np.random.default_rng(0), device),
        )
        model.fit(digits[1][:1500], ctx)
        assert model.sample(digits[1][:4], 2, ctx).shape == (2, 4, 1, 28, 28)
        return model.log_likelihood(digits[1][1500:], ctx).mean()

    assert objective("cuda", fused=fused) == pytest.approx(objective("cpu"), rel=0.05)


def test_an_edit_to_an_inlined_file_is_compiled_again(tmp_path, monkeypatch):
    source = "import lanes\ndef answer():\n    return lanes.VALUE"
    (tmp_path / "kernel.py").write_text(source)
    monkeypatch.setattr(compiling, "INLINED", [tmp_path / "lanes.py"])
    monkeypatch.syspath_prepend(tmp_path)
    for value in 1, 22:
        (tmp_path / "lanes.py").write_text(f"VALUE = {value}")
        assert compiling.cached()(importlib.import_module("kernel").answer)() == value
        del sys.modules["kernel"], sys.modules["lanes"]


def test_kernels_run_where_no_cache_can_be_written(monkeypatch):
    monkeypatch.setattr(caching.CacheImpl, "_locator_classes", [])
    with pytest.raises(RuntimeError, match="no locator"):
        numba.njit(cache=True)(lambda: 3)
    assert compiling.cached()(lambda: 3)() == 3


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_a_batch_in_parts_has_the_gradient_of_the_whole(random_tree, monkeypatch, dtype):
    tree = moved(random_tree((1, 6, 7), 3, (3, 2), (2, 2), (3, 4, 5)), dtype)
    pixels = torch.randint(HIDDEN, 3, (2, 7, 42), generator=torch.Generator().manual_seed(0)).int()
    monkeypatch.setattr("harness_plugins.latent_trees.learning.NEGLIGIBLE", 0)
    whole = gradients(moved(tree, torch.float64), *pixels)
    monkeypatch.setattr(
        "harness_plugins.latent_trees.learning.MOST_ENTRIES", 6 * tree.geometry.entries
    )
    torch.testing.assert_close(
        gradients(tree, *pixels), whole, check_dtype=False, atol=1e-4, rtol=0
    )


def test_what_training_leaves_out_hardly_turns_the_gradient(digits, ctx):
    model = DenseLatentTree(epochs=1)
    model.fit(digits[1][:1000], ctx)
    assert len(model.tree.prior) == 1024  # though it began with fewer
    pixels = encode(digits[1][-64:], "cpu").int()
    exact = gradients(moved(model.tree, torch.float64), pixels)
    for found, expected in zip(gradients(model.tree, pixels), exact, strict=True):
        assert torch.cosine_similarity(found.flatten(), expected.flatten(), 0) > 0.98
