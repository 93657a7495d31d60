"""Models made of Gaussians, which are conditioned exactly on the known values."""

import harness


@harness.hookimpl
def harness_models() -> dict[str, str]:
    return {"gaussian": f"{__name__}.images:Gaussian", "mixture": f"{__name__}.mixture:Mixture"}
