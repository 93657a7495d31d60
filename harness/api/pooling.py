"""The function that pools an analysis over a table's imputations."""

from collections.abc import Callable
from typing import Any

from ..kinds.tables.pooling import imputations_of, pool_frames


def pool(filling: Any, analysis: Callable[[Any], Any]) -> Any:
    """Analyse each imputation of a table, and pool the results by Rubin's rules.

    Returns a DataFrame with a line for each term: its `estimate`, its standard `error`, `low` and
    `high` of its 95% interval, the degrees of freedom `df`, the two-sided `p` against 0, and the
    fraction of `missing_information`.

    Args:
        filling: What `fill` returned, its folder, or a list of completed DataFrames.
        analysis: Takes a DataFrame. Returns a fitted statsmodels model, or a tuple of estimates,
            their variances and, for a small table, their degrees of freedom.
    """
    return pool_frames(imputations_of(filling), analysis)
