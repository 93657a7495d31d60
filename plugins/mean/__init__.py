"""The floor of every board: a model in which no value depends on another."""

import harness


@harness.hookimpl
def harness_models() -> dict[str, str]:
    return {"mean": f"{__name__}.images:Mean"}
