import itertools

import numpy as np
import pytest
import scoringrules

import harness
from harness_tasks.image_chunks import ImageChunk
from harness_tasks.inpainting import metrics


def completions(truth, observed, draws, levels=2, known=None):
    """`draws` is (call, draw, image, channel, row, column), in levels."""
    whole = harness.Images(truth, known, levels)
    shown = whole.keep(observed)
    scaled = np.where(shown.observed, shown.scaled(), np.float32(draws) / (levels - 1))
    return ImageChunk(whole, shown, scaled, None)


@pytest.fixture
def greys(ctx):
    truth, draws = (
        ctx.rng.integers(16, size=(5, 2, 4, 6)),
        ctx.rng.integers(16, size=(2, 4, 5, 2, 4, 6)),
    )
    return truth, ctx.rng.random(truth.shape) < 0.5, draws


def test_energy_and_crps_match_the_fair_estimators_of_scoringrules(greys):
    truth, observed, draws = greys
    found = completions(truth, observed, draws, 16)
    for image, hidden in enumerate(~observed):
        target = truth[image][hidden] / 15
        pairs = [np.stack(pair)[:, hidden] / 15 for pair in itertools.product(*draws[:, :, image])]
        energy = np.mean(
            [scoringrules.es_ensemble(target, pair, estimator="fair") for pair in pairs]
        )
        crps = np.mean(
            [scoringrules.crps_ensemble(target, pair.T, estimator="fair") for pair in pairs]
        )
        assert found.energy()[image] == pytest.approx(energy / np.sqrt(hidden.sum()), abs=1e-6)
        assert found.crps()[image] == pytest.approx(crps, abs=1e-6)


def plain_distance(first, second, scored):
    """The distance of `patch`, between two completions of one image."""
    squares, total, weight = (first - second) ** 2, 0, 0
    for row, column in np.ndindex(scored.shape[1:]):
        window = np.s_[:, max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2]
        if len(inside := squares[window][scored[window]]):
            total, weight = total + len(inside) * inside.mean() ** 0.25, weight + len(inside)
    return 0.75 * total / weight + 0.25 * squares[scored].mean() ** 0.25 if weight else 0


@pytest.mark.parametrize("shown", [0, 0.5, 0.95])
def test_patch_matches_a_plain_loop(greys, ctx, shown):
    truth, _, draws = greys
    observed, known = ctx.rng.random(truth.shape) < shown, ctx.rng.random(truth.shape) < 0.9
    observed[3] = True
    expected = []
    for image, scored in enumerate(known & ~observed):
        first, second = draws[:, :, image] / 15
        errors = [plain_distance(one, truth[image] / 15, scored) for one in [*first, *second]]
        gaps = [plain_distance(*pair, scored) for pair in itertools.product(first, second)]
        expected.append(np.mean(errors) - np.mean(gaps) / 2)
    found = completions(truth, observed, draws, 16, known)
    assert found.patch() == pytest.approx(expected, abs=1e-6)


class TestPatchByEnumeration:
    """All 64 binary images of 2x3, under a law in which neighbours tend to agree."""

    IMAGES = np.array(list(np.ndindex((2,) * 6))).reshape(64, 1, 2, 3)

    @pytest.fixture
    def law(self):
        changes = sum(abs(np.diff(self.IMAGES, axis=axis)).sum((1, 2, 3)) for axis in (2, 3))
        weights = np.exp(-changes - 0.2 * self.IMAGES.sum((1, 2, 3)))
        return weights / weights.sum()

    @pytest.fixture
    def scores(self):
        """(truth, draw of the first call, draw of the second)"""
        truth, *calls = self.IMAGES[np.indices((64,) * 3).reshape(3, -1)]
        return completions(truth, np.False_, np.stack(calls)[:, None]).patch().reshape(64, 64, 64)

    @staticmethod
    def expected(scores, law, sampler):
        return np.einsum("tab,t,a,b", scores, law, *[sampler / sampler.sum()] * 2)

    def test_the_truth_beats_shuffled_sharpened_flattened_and_random_laws(self, scores, law, ctx):
        pixels = self.IMAGES.reshape(64, 6)
        shuffled = np.where(pixels, law @ pixels, 1 - law @ pixels).prod(1)
        best = self.expected(scores, law, law)
        assert self.expected(scores, law, shuffled) > 1.02 * best
        for other in law**1.5, law**0.7, *(law * ctx.rng.lognormal(0, 0.3, (50, 64))):
            assert self.expected(scores, law, other) > best + 1e-5

    @pytest.mark.parametrize("blur", [0.1, 1])
    def test_the_truth_beats_its_blurred_draws(self, scores, law, blur):
        blurred = (1 - blur) * self.IMAGES + blur * self.IMAGES.mean((2, 3), keepdims=True)
        truth, *calls = np.indices((64,) * 3).reshape(3, -1)
        found = completions(self.IMAGES[truth], np.False_, blurred[np.stack(calls)][:, None])
        score = self.expected(found.patch().reshape(64, 64, 64), law, law)
        assert score > self.expected(scores, law, law) + 1e-3

    def test_stratified_draws_do_no_better_than_the_truth(self, scores, law):
        """Each call takes one draw from each half of the law. Those at fixed quantiles lose."""
        grid = (np.arange(4000) + 0.5) / 8000
        pairs = law.cumsum().searchsorted([grid, grid + 0.5]).T
        pairs, counts = np.unique(pairs, axis=0, return_counts=True)
        truth, *calls = np.indices((64, len(pairs), len(pairs))).reshape(3, -1)
        draws = self.IMAGES[pairs[np.stack(calls)].swapaxes(1, 2)]
        found = completions(self.IMAGES[truth], np.False_, draws).patch()
        found, best = found.reshape(64, len(pairs), -1), self.expected(scores, law, law)
        assert self.expected(found, law, counts) == pytest.approx(best, abs=1e-5)
        assert (law @ found.diagonal(0, 1, 2) > best + 1e-3).all()


def test_the_variogram_of_a_point_mass_matches_scoringrules(greys):
    truth, observed, draws = greys
    found = completions(truth, observed, draws[:1, :1].repeat(2, 0), 16)
    places = np.array(list(np.ndindex(truth.shape[1:])))
    apart = abs(places[:, None] - places)
    adjacent = (apart[..., 0] == 0) & (apart.sum(-1) == 1)
    for image, hidden in enumerate(~observed.reshape(5, -1)):
        weights = (adjacent & (hidden[:, None] | hidden)).astype(float)
        filled = found.draws[0, :, image].reshape(1, -1)
        expected = scoringrules.vs_ensemble(truth[image].ravel() / 15, filled, w=weights, p=0.5)
        assert found.variogram()[image] == pytest.approx(expected / weights.sum(), abs=1e-5)


def test_stratified_draws_gain_nothing(ctx):
    """Images are all black or all white, half and half. Any such draws have energy 1/4."""
    truth = ctx.rng.integers(2, size=(8000, 1, 1, 1)) * np.ones((2, 2), int)
    independent = ctx.rng.integers(2, size=(2, 4, 8000, 1, 1, 1)) * np.ones((2, 2), int)
    stratified = np.broadcast_to(np.array([0, 1, 0, 1]).reshape(4, 1, 1, 1, 1), independent.shape)
    for draws in independent, stratified:
        found = completions(truth, np.False_, draws)
        assert found.energy().mean() == pytest.approx(0.25, abs=0.01)
        assert found.mse_mean().mean() == pytest.approx(0.25, abs=0.01)


def test_shuffling_each_pixel_across_draws_worsens_the_variogram(ctx):
    truth, *draws = ctx.rng.integers(2, size=(9, 300, 1, 4, 1)).repeat(4, -1)
    draws = np.reshape(draws, (2, 4, *truth.shape))
    coherent, speckled = (
        completions(truth, np.False_, d) for d in (draws, ctx.rng.permuted(draws, axis=1))
    )
    assert speckled.variogram().mean() > 1.3 * coherent.variogram().mean()
    assert speckled.crps().mean() == pytest.approx(coherent.crps().mean())


@pytest.mark.parametrize(("confidence", "spread"), [(0.3, 1.0), (0.05, 0.0475 / (0.21 + 0.25**2))])
def test_spread_is_one_for_the_true_distribution(ctx, confidence, spread):
    truth = ctx.rng.random((2000, 1, 4, 4)) < 0.3
    found = completions(truth, np.False_, ctx.rng.random((2, 4, *truth.shape)) < confidence)
    scores = metrics.scores([metrics.terms(found)], found.pixels > 0)
    assert scores["spread"].low < spread < scores["spread"].high


def test_pixels_without_truth_and_images_without_holes_are_not_scored(ctx):
    truth = np.zeros((3, 1, 2, 2), int)
    known, observed = np.ones((2, *truth.shape), bool)
    observed[0, 0, 0], observed[2], known[2, 0, 1] = False, False, False
    draws = np.broadcast_to(
        ~known, (2, 4, *truth.shape)
    ).copy()  # wrong only where truth is unknown
    draws[:, :, 0, 0, 0, 0] = True  # and in one of the two hidden pixels of image 0
    found = completions(truth, observed, draws, known=known)
    score = metrics.scores([metrics.terms(found)], found.pixels > 0)["mse"]
    assert (score.value, score.left_out) == (0.25, 1)
