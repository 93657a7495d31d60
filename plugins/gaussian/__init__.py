"""Models made of Gaussians, which are conditioned exactly on the known values."""

import harness


@harness.hookimpl
def harness_models() -> dict[str, str | list[str]]:
    return {
        "gaussian": [
            f"{__name__}.images:ImageGaussian",
            f"{__name__}.tables:TableGaussian",
            f"{__name__}.series:SeriesGaussian",
        ],
        "mixture": f"{__name__}.mixture:Mixture",
        "stacked": f"{__name__}.stacked:Stacked",
    }
