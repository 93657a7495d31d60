"""Numbers as text, with as many digits as it takes to tell the ranks of a column apart."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from ..contract.metrics import Score
from ..results.boards import DIGITS, Row, contenders
from ..results.statistics import mean_and_margin

MOST_EXTRA = 4  # decimals. Beyond them a column is easier to read in powers of ten.

Format = Callable[..., str]


def number(value: float, like: float | None = None, extra: int = 0) -> str:
    """Format a score as boards print it. A margin takes its decimals from the value `like`."""
    return f"{value:z,.{extra + (4 if abs(value if like is None else like) < 10 else 2)}f}"


def with_margin(scores: Sequence[Score], form: Format = number) -> str:
    """Format the mean of a row's seeds and half its 95% interval. No scores give no text."""
    if not scores:
        return ""
    value, margin = mean_and_margin(scores)
    return form(value) + ("" if margin is None else f" ± {form(margin, like=value)}")


def column(rows: list[Row], metric: str, ranks: bool = True) -> dict[str, str]:
    """Return each row's score as text. If the metric `ranks`, two ranks never look alike."""
    ranked = contenders(rows, metric) if ranks else []
    values = {float(f"{row.value(metric):.{DIGITS}g}") for row in ranked}
    forms: list[Format] = [partial(number, extra=extra) for extra in range(MOST_EXTRA + 1)]
    forms += [partial(_scientific, decimals=decimals) for decimals in range(2, DIGITS)]
    form = _telling_apart(values, forms)
    return {row.name: with_margin(row.scores(metric), form) for row in rows}


def mean_ranks(values: Sequence[float]) -> list[str]:
    """Format mean ranks with two decimals, or more where unequal ones would look alike."""
    forms = [f"{{:.{decimals}f}}".format for decimals in range(2, DIGITS)]
    return list(map(_telling_apart(set(values), forms), values))


def _telling_apart(values: set[float], forms: Iterable[Format]) -> Format:
    """Return the first format that gives each value a text of its own, or else the last."""
    for form in forms:
        if len(set(map(form, values))) == len(values):
            break
    return form


def _scientific(value: float, like: float | None = None, *, decimals: int) -> str:
    return f"{value:z.{decimals if like is None else 1}e}"
