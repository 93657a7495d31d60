"""The restricted Boltzmann machine that Kaltwang et al. set against their tree."""

import harness


@harness.hookimpl
def harness_models() -> dict[str, str]:
    return {"rbm": f"{__name__}.model:RestrictedBoltzmann"}
