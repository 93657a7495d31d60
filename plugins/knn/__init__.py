"""Nearest neighbours among incomplete examples."""

import harness


@harness.hookimpl
def harness_models() -> dict[str, str]:
    return {"knn": f"{__name__}.neighbours:NearestNeighbours"}
