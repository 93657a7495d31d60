"""Classical imputation: the opponents that a deep model has to beat."""

import harness

from .imputer import Imputer

__all__ = ["Imputer"]


@harness.hookimpl
def harness_models() -> dict[str, str]:
    return {
        "gaussian": f"{__name__}.gaussian:Gaussian",
        "knn": f"{__name__}.neighbours:NearestNeighbours",
        "mice": f"{__name__}.chained:Mice",
        "missforest": f"{__name__}.chained:MissForest",
        "mixture": f"{__name__}.mixture:Mixture",
    }
