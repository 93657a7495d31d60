"""Neural networks: the two that Kaltwang et al. set against their tree, and stronger ones."""

import harness


@harness.hookimpl
def harness_models() -> dict[str, str]:
    return {
        "masked-diffusion": f"{__name__}.diffusion:MaskedDiffusion",
        "miwae": f"{__name__}.miwae:Miwae",
        "not-miwae": f"{__name__}.miwae:NotMiwae",
        "one-pass": f"{__name__}.one_pass:OnePass",
        "rbm": f"{__name__}.rbm:RestrictedBoltzmann",
        "unet": f"{__name__}.unet:UNet",
    }
