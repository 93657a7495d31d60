"""The same seed gives the same scores."""

import random

import numpy as np
import pytest

import harness

TORCH = """
class Late(harness.Model):
    def fit(self, train, ctx):
        import torch

        self.p = torch.rand(()).item()

    def sample(self, images, draws, ctx):
        import torch

        return (torch.rand(draws, *images.values.shape) < self.p).numpy()

@harness.hookimpl
def harness_models():
    return {"late": Late}
"""


def test_global_generators_follow_the_seed_whatever_ran_before(run):
    (alone,) = run("wild", seed=1)
    random.random(), np.random.random()
    _, other, _, again = run(["coin", "wild"], seed=[0, 1], force=True)
    assert again.metrics == alone.metrics != other.metrics
    assert again.protocol == other.protocol


@pytest.mark.cold
def test_torch_follows_the_seed_even_when_it_is_imported_during_the_fit(run, plugin):
    # In each new worker, the first seed imports torch and the second finds it loaded.
    late = plugin(TORCH)
    zero, one = run("late", seed=[0, 1], extra=[late], jobs=1)
    again = run("late", seed=[1, 0], extra=[late], jobs=1, force=True)
    assert [record.metrics for record in again] == [zero.metrics, one.metrics]
    assert zero.metrics != one.metrics


@pytest.mark.parametrize("verb", ["fit", "run", "fill"])
def test_the_callers_random_numbers_go_on_undisturbed(plugins, verb):
    import torch

    def draws(between):
        random.seed(1), np.random.seed(1), torch.manual_seed(1)
        between()
        return random.random(), np.random.random(), torch.rand(()).item()

    chequers = np.indices((8, 8)).sum(0) % 2  # where any model beats the floor, interpolation
    np.save("holed.npy", np.where(np.eye(64).reshape(64, 8, 8), np.nan, chequers))
    calls = {
        "fit": lambda: harness.fit("wild", "strokes", dataset="toy", plugins=plugins),
        "run": lambda: harness.run("wild", "strokes", dataset="toy", plugins=plugins, jobs=0),
        "fill": lambda: harness.fill("holed.npy", "wild", "out", plugins=plugins),
    }
    assert draws(calls[verb]) == draws(lambda: None)
