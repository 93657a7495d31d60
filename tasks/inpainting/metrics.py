"""The columns of an inpainting board."""

import numpy as np

import harness

from ..image_chunks import Floats, ImageChunk
from ..metrics import spread

MEANS = {
    "patch": harness.Metric(
        "Energy score of 3x3 windows and of the whole hole, so it sees speckle. "
        "Proper: the true distribution scores best."
    ),
    "energy": harness.Metric("Energy score of the hidden pixels as a whole. Proper."),
    "variogram": harness.Metric(
        "Misfit of differences between neighbours. Sees speckle and seams."
    ),
    "crps": harness.Metric("Continuous ranked probability score. Proper, pixel by pixel."),
    "mse": harness.Metric("Squared error of one draw. It rewards over-confidence."),
    "mse_mean": harness.Metric(
        "Squared error of the model's mean. Fair to samplers and predictors."
    ),
}
RMSE = harness.Metric(
    "Root of the mean's squared error over all hidden pixels, as the imputation literature has it."
)
NLL = harness.Metric("Bits per hidden pixel given the rest. Blank without an exact likelihood.")
OBJECTIVE = harness.Metric(
    "The model's own negative log-likelihood of the observed pixels, in nats per image.", "unranked"
)


def terms(completions: ImageChunk) -> dict[str, Floats]:
    """All that must be kept of a chunk: a few numbers per image."""
    names = [*MEANS, "variance", "mse_of_expectation"]
    return {name: getattr(completions, name)() for name in names}


def scores(chunks: list[dict[str, Floats]], pixels: np.ndarray) -> dict[str, harness.Score]:
    """The columns, from each chunk's terms. `pixels` counts each image's scored pixels."""
    scored = pixels > 0
    columns = {name: np.concatenate([chunk[name] for chunk in chunks]) for name in chunks[0]}
    found = {name: metric.mean(columns[name], scored) for name, metric in MEANS.items()}
    found["rmse"] = RMSE.pooled(_pooled_root, columns["mse_mean"], pixels, scored=scored)
    return found | spread(columns["variance"], columns["mse_of_expectation"], scored)


def _pooled_root(errors: Floats, counts: np.ndarray) -> float:
    """Return the root of the pooled error, whose unbiased estimate from draws can fall below 0."""
    return float(np.sqrt(np.maximum((errors * counts).sum() / counts.sum(), 0)))
