"""Imputers that predict each of a table's columns from the others, in turn, again and again."""

import harness


@harness.hookimpl
def harness_models() -> dict[str, str]:
    return {"mice": f"{__name__}.models:Mice", "missforest": f"{__name__}.models:MissForest"}
