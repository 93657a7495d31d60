"""The floor of every board: a model in which no value depends on another."""

import harness


@harness.hookimpl
def harness_models() -> dict[str, list[str]]:
    return {"mean": [f"{__name__}.images:ImageMean", f"{__name__}.tables:TableMean"]}
