"""The plot of a board's scores against their times."""

import msgspec

from ..results.boards import Row
from ..results.statistics import mean_and_margin
from .verdicts import listing, which_is_better

LEAST_SECONDS = 0.01  # on a logarithmic axis


class Cost(msgspec.Struct, frozen=True):
    """One row's point."""

    caption: str
    y_label: str
    seconds: float
    value: float
    margin: float
    narrow: bool  # whether the plot is for a phone


def points(rows: list[Row], metric: str, narrow: bool) -> dict[str, Cost]:
    """Return each row's point, if two rows or more are timed."""
    times = {row.name: row.total_seconds for row in rows if row.scores(metric)}
    caption = f"{metric} against compute time, on the machines that made the records."
    if untimed := [name for name, seconds in times.items() if seconds is None]:
        caption += f" No time is known for {listing(untimed)}."
    found = {}
    for row in rows:
        if (seconds := times.get(row.name)) is not None:
            value, margin = mean_and_margin(scores := row.scores(metric))
            label = which_is_better(metric, scores[0])
            seconds = max(seconds, LEAST_SECONDS)
            found[row.name] = Cost(caption, label, seconds, value, margin or 0, narrow)
    return found if len(found) > 1 else {}
