"""Published datasets that are too large to ship: found on this computer, or downloaded."""

import harness


@harness.hookimpl
def harness_datasets() -> dict[str, str]:
    return {
        "beijing-air": f"{__name__}.series:BeijingAir",
        "etth1": f"{__name__}.series:Etth1",
        "cifar-10": f"{__name__}.datasets:Cifar10",
        "fashion-mnist": f"{__name__}.datasets:FashionMnist",
        "mnist-grey": f"{__name__}.datasets:GreyMnist",
    }
