import numpy as np
import pytest
import torch

import harness
from harness_plugins.diffusion.series import SeriesDiffusion
from harness_plugins.diffusion.series_clues import Clues
from harness_plugins.diffusion.series_restorer import KNOTS, PARTS, calibrated, corrected
from harness_plugins.diffusion.series_training import Batch, best_calibration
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


def test_calibration_drops_a_memorised_shift_and_widens_only_deep_in_a_gap():
    torch.manual_seed(0)
    depths, (shifts, noise) = torch.arange(8000) % 2.0, torch.randn(2, 8000)
    truth = torch.where(depths > 0, 2 * noise, shifts + noise)
    clues = Clues(None, None, 0 * depths, torch.ones(8000), depths)
    correction = shifts[:, None] * torch.eye(PARTS)[0]
    calibration = best_calibration(correction, Batch(clues, truth, depths < 0))
    quantiles = corrected(calibrated(correction, clues, calibration), clues)[0]
    exact = torch.tensor(KNOTS) * (1 + depths[:, None]) + (shifts * (1 - depths))[:, None]
    assert (quantiles - exact)[:, abs(KNOTS) <= 2].abs().mean() < 0.12


def test_a_long_series_goes_through_the_networks_in_bounded_passes(ctx, monkeypatch):
    series = harness.Series(ctx.rng.normal(size=(200, 2)), ctx.rng.random((200, 2)) < 0.7)
    model, sizes = SeriesDiffusion(), []
    model.fit(series, ctx)
    whole = model.predict(series, ctx)
    monkeypatch.setattr("harness_plugins.diffusion.series.CELLS_AT_A_TIME", 50)
    model.committee.register_forward_hook(lambda _, clues, answer: sizes.append(len(answer)))
    assert model.predict(series, ctx) == pytest.approx(whole, abs=1e-5)
    model.sample(series, 20, ctx)
    assert max(sizes) == 50
