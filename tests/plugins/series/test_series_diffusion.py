import numpy as np
import pytest
import torch

import harness
from harness_plugins.diffusion.series import SeriesDiffusion
from harness_plugins.gaussian.series import SeriesGaussian


def test_the_network_follows_a_changing_variance_and_a_bound_and_its_draws_are_smooth(ctx):
    steps = np.arange(3000)
    sizes = np.where(steps // 150 % 2, 2.0, 0.2)
    noise = ctx.rng.normal(size=(3, len(steps)))
    rain = np.convolve(noise[1], np.ones(9) / 3, "same").clip(0)
    series = harness.Series(np.stack([sizes * noise[0], rain, noise[2].cumsum()], 1))
    hidden = ctx.rng.random(series.values.shape) < [0.1, 0.1, 0]
    hidden[steps % 300 < 30, 2] = True
    shown, found = series.keep(~hidden), []
    torch.manual_seed(0)
    for model in SeriesGaussian(), SeriesDiffusion():
        model.fit(shown, ctx)
        found.append(model.sample(shown, 30, ctx))
    plain, draws = found

    def contrast(draws):
        calm, wild = (draws.std(0)[hidden[:, 0] & (sizes == one), 0] for one in (0.2, 2.0))
        return np.median(wild) / np.median(calm)

    assert contrast(plain) < 1.5 < 3.5 < contrast(draws)
    dry = hidden[:, 1] & (np.convolve(rain, np.ones(3), "same") == 0)
    assert abs(draws[:, dry, 1]).mean() < abs(plain[:, dry, 1]).mean()
    assert np.diff(draws[..., 2])[:, hidden[1:, 2]].std() == pytest.approx(1, abs=0.25)
