"""Inference and sampling against the tree written out node by node, and against enumeration."""

import itertools

import numpy as np
import pytest
import torch
from scipy.stats import chisquare

from harness_plugins.latent_trees.learning import CONDITIONING, gradients
from harness_plugins.latent_trees.sampling import Sampler
from harness_plugins.latent_trees.tree import HIDDEN, Tree

DTYPES = pytest.mark.parametrize("dtype", [torch.float64, torch.float32])  # plain and CPU kernels
OVERLAPPING = (2, 6, 7), 3, (3, 2), (2, 1), (3, 4, 5)
QUAD = (1, 3, 3), 2, (2,), (2,), (3, 4)  # its kernels overhang two edges


def some_pixels(tree, count=4):
    shape = (count, tree.geometry.positions[0])
    return torch.from_numpy(
        np.random.default_rng(0).integers(HIDDEN, tree.geometry.levels, shape)
    ).int()


def unrolled_likelihood(tree, pixels, kernels, strides):
    """Eq. 2 summed out by recursion: every duplicate is a node of its own."""
    image = pixels.view(tree.geometry.shape).tolist()
    sizes = [tree.geometry.shape[1:], *(layer.grid for layer in tree.geometry.layers)]

    def message(layer, channel, row, column):
        if layer == 0:
            level, levels = image[channel][row][column], tree.geometry.levels
            return (torch.ones(levels) if level == HIDDEN else torch.eye(levels)[level]).double()
        is_root = layer > len(kernels)
        window = sizes[layer - 1] if is_root else (kernels[layer - 1],) * 2
        stride = 1 if is_root else strides[layer - 1]
        offsets = np.ndindex(len(image) if layer == 1 else 1, *window)
        product = 1
        for weights, (channel, down, across) in zip(tree.weights[layer - 1], offsets, strict=True):
            child = row * stride + down, column * stride + across
            if child[0] < sizes[layer - 1][0] and child[1] < sizes[layer - 1][1]:
                product = product * (weights.double() @ message(layer - 1, channel, *child))
        return product

    return (tree.prior.double() @ message(len(tree.weights), 0, 0, 0)).log()


def every_image(tree):
    images = itertools.product(range(tree.geometry.levels), repeat=tree.geometry.positions[0])
    return torch.tensor(list(images)).int()


@DTYPES
def test_the_likelihood_is_that_of_the_explicitly_duplicated_tree(random_tree, dtype):
    tree = random_tree(*OVERLAPPING, dtype)
    pixels = some_pixels(tree)
    expected = [unrolled_likelihood(tree, image, *OVERLAPPING[2:4]) for image in pixels]
    np.testing.assert_allclose(tree.log_likelihood(pixels), expected, rtol=1e-6)


@pytest.mark.parametrize("conditional", [False, True])
def test_gradients_equal_autograds_through_the_duplicated_tree(random_tree, conditional):
    tree = random_tree(*OVERLAPPING)
    pixels = some_pixels(tree, 2)
    fewer = pixels.masked_fill(torch.arange(pixels.shape[1]) % 3 == 0, HIDDEN)
    scores = [table.log().requires_grad_() for table in (*tree.weights, tree.prior)]
    *weights, prior = (table.softmax(-1) for table in scores)

    def total(images):
        traced = Tree(tree.geometry, weights, prior)
        return sum(unrolled_likelihood(traced, image, *OVERLAPPING[2:4]) for image in images)

    expected = torch.autograd.grad(
        total(pixels) - conditional * CONDITIONING * total(fewer), scores
    )
    torch.testing.assert_close(
        gradients(tree, pixels, fewer if conditional else None), list(expected)
    )


@DTYPES
def test_a_quadtrees_probabilities_sum_to_one(random_tree, dtype):
    tree = random_tree(*QUAD, dtype)
    assert tree.log_likelihood(every_image(tree)).exp().sum() == pytest.approx(1, abs=1e-5)


@DTYPES
def test_a_quadtrees_marginals_and_draws_are_exact(random_tree, dtype):
    tree = random_tree(*QUAD, dtype)
    pixels = torch.tensor([[1, HIDDEN, HIDDEN, 0, HIDDEN, 1, HIDDEN, 0, HIDDEN]]).int()
    hidden, images = pixels[0] == HIDDEN, every_image(tree)
    completions = images[(images == pixels)[:, ~hidden].all(1)]
    exact = torch.stack(
        [unrolled_likelihood(tree, one, *QUAD[2:4]) for one in completions]
    ).softmax(0)
    np.testing.assert_allclose(
        tree.marginals(pixels)[:, 1], exact @ completions[:, hidden].double(), atol=1e-5
    )

    (draws,) = Sampler(tree).complete(pixels.repeat(20_000, 1), 1, np.random.default_rng(0))
    frequencies = (draws[:, None] == completions).all(-1).sum(0)
    assert chisquare(frequencies, exact * 20_000).pvalue > 0.001


def test_dense_draws_follow_equation_6(random_tree):
    """One row of 4 pixels under 3 and then 2 nodes, so that nodes have 1, 2 or 3 duplicates."""
    tree = random_tree((1, 1, 4), 2, (2, 2), (1, 1), (2, 2, 2))
    tree = Tree(
        tree.geometry, [(w**0.3).div((w**0.3).sum(-1, True)) for w in tree.weights], tree.prior
    )
    pixels = torch.tensor([[1, HIDDEN, HIDDEN, 0]]).int()
    evidence = tree.upward(pixels)
    messages = [
        torch.tensor([[0, 1], [1, 1], [1, 1], [1, 0]]),
        *(evidence.at(n)[0].exp() for n in (1, 2, 3)),
    ]
    duplicates = [[1, 3, 3, 1], [1, 2, 1], [1, 1], [1]]

    def given(layer, states, above):
        chance = 1.0
        for position, state in enumerate(states):
            product = 1
            for offset in 0, 1:
                if 0 <= (parent := position - offset) < len(above):
                    term = messages[layer][position] * tree.weights[layer][offset, above[parent]]
                    product = product * term ** duplicates[layer + 1][parent]
            chance *= float(product[state] / product.sum())
        return chance

    root = messages[3][0] * tree.prior
    exact = {(state,): float(root[state] / root.sum()) for state in (0, 1)}
    for layer in 2, 1, 0:
        exact = {
            states: sum(chance * given(layer, states, above) for above, chance in exact.items())
            for states in itertools.product((0, 1), repeat=len(duplicates[layer]))
        }
    exact = {states: chance for states, chance in exact.items() if chance}
    (draws,) = Sampler(tree).complete(pixels.repeat(20_000, 1), 1, np.random.default_rng(0))
    frequencies = [(draws == torch.tensor(states)).all(1).sum() for states in exact]
    assert chisquare(frequencies, [20_000 * chance for chance in exact.values()]).pvalue > 0.001


def test_a_tempered_root_gives_the_gradient_of_the_tempered_sum(random_tree):
    tree, power = random_tree(*OVERLAPPING), 0.25
    pixels = some_pixels(tree, 2)
    scores = [table.log().requires_grad_() for table in (*tree.weights, tree.prior)]
    *weights, prior = (table.softmax(-1) for table in scores)

    def with_root_in(state, image):
        only = Tree(tree.geometry, weights, prior * (torch.arange(len(prior)) == state))
        return unrolled_likelihood(only, image, *OVERLAPPING[2:4])

    logits = [[with_root_in(state, image) for state in range(len(prior))] for image in pixels]
    total = sum((power * torch.stack(row)).logsumexp(0) / power for row in logits)
    expected = torch.autograd.grad(total, scores)
    torch.testing.assert_close(gradients(tree, pixels, power=power), list(expected))
