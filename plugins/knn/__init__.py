"""Nearest neighbours among incomplete examples."""

import harness


@harness.hookimpl
def harness_models() -> dict[str, list[str]]:
    return {"knn": [f"{__name__}.models:ImageNeighbours", f"{__name__}.models:TableNeighbours"]}
