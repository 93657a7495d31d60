"""Lets the fillings of a column with a trend go beyond its known values."""

from dataclasses import replace

import numpy as np

from ..tables.domains import FEW
from .loading import Ordered

NEAR_END = 0.1  # of a run's known values
MOST_TIES = 2  # An extreme value that comes more often is a real bound, such as 100%.


def with_room_for_trends(ordered: Ordered) -> Ordered:
    """State wider bounds for each number whose highest or lowest value is near an end of its run.

    Such a side moves out by the column's range, but not across 0.
    """
    series, schema = ordered.parts[0].series, ordered.loaded.schema
    table, runs = ordered.loaded.table, series.runs
    for at, column in enumerate(series.columns):
        field, every = schema.columns[column.name], table.values[table.observed[:, at], at]
        if field.categories or field.bounds or field.formula or len(np.unique(every)) <= FEW:
            continue
        known, own_runs = (one[series.observed[:, at]] for one in (series.values[:, at], runs))
        low, high = bounds = [float(every.min()), float(every.max())]
        farthest = (
            max(2 * low - high, 0 if low >= 0 else -np.inf),
            min(2 * high - low, 0 if high <= 0 else np.inf),
        )
        for side, extreme in enumerate([low, high]):
            places = np.flatnonzero(known == extreme)
            if 0 < len(places) <= MOST_TIES:
                first, end = np.searchsorted(own_runs, own_runs[places[0]] + np.array([0, 1]))
                if min(places[0] - first, end - 1 - places[0]) <= NEAR_END * (end - first):
                    bounds[side] = float(f"{farthest[side]:.12g}")
        if bounds != [low, high]:
            schema = schema.amended(("columns", column.name), {"bounds": tuple(bounds)})
    return replace(ordered, loaded=replace(ordered.loaded, schema=schema))
