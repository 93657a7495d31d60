import numpy as np
import pytest
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from harness_tasks.quality import psnr, ssim


@pytest.mark.parametrize("shape", [(1, 28, 28), (3, 7, 15)])
def test_both_agree_with_scikit_image(shape):
    rng = np.random.default_rng(0)
    truth, hidden = rng.random((5, *shape)), rng.random((5, *shape)) < 0.3
    prediction = np.where(hidden, rng.random(truth.shape), truth)
    pairs, arguments = list(zip(truth, prediction, strict=True)), (truth, hidden, None, prediction)
    assert psnr(*arguments) == pytest.approx(
        [peak_signal_noise_ratio(*pair, data_range=1) for pair in pairs]
    )
    assert ssim(*arguments) == pytest.approx(
        [structural_similarity(*pair, data_range=1, channel_axis=0) for pair in pairs]
    )


def test_a_perfect_image_has_a_finite_psnr():
    truth = np.zeros((1, 1, 8, 8))
    assert psnr(truth, truth > 0, None, truth) == [100]
