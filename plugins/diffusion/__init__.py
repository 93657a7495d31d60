"""Masked diffusion that learns from incomplete data: hide more, and restore what was known."""

import harness


@harness.hookimpl
def harness_models() -> dict[str, str]:
    return {"masked-diffusion": f"{__name__}.model:MaskedDiffusion"}
