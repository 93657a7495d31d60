"""Interpolation, which fills a gap from the values around it and learns nothing."""

import harness


@harness.hookimpl
def harness_models() -> dict[str, list[str]]:
    return {
        "interpolate": [
            f"{__name__}.images:ImageInterpolator",
            f"{__name__}.series:SeriesInterpolator",
        ]
    }
