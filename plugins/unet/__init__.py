"""The U-Net that Kaltwang et al. set against their tree."""

import harness


@harness.hookimpl
def harness_models() -> dict[str, str]:
    return {"unet": f"{__name__}.model:UNet"}
