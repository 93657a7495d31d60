"""Masked diffusion that learns from incomplete data: hide more, and restore what was known."""

import harness


@harness.hookimpl
def harness_models() -> dict[str, list[str]]:
    return {
        "masked-diffusion": [
            f"{__name__}.images:ImageDiffusion",
            f"{__name__}.tables:TableDiffusion",
            f"{__name__}.series:SeriesDiffusion",
        ]
    }
