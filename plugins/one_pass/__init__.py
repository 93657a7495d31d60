"""A network that turns noise into a completed image in one pass."""

import harness


@harness.hookimpl
def harness_models() -> dict[str, str]:
    return {"one-pass": f"{__name__}.model:OnePass"}
