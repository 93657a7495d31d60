"""Markdown in which users' text stays text."""

import re
from collections.abc import Sequence

from tabulate import tabulate

from ..contract.metrics import Score
from ..results.statistics import mean_and_margin

# An underscore inside a word is never markup, so `mse_mean` stays readable in a terminal.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])")


def text(raw: object) -> str:
    """Escape any text onto one line that is safe in a table cell, a heading or a link."""
    printable = "".join(char if char.isprintable() else " " for char in str(raw))
    return _MARKUP.sub(r"\\\g<0>", " ".join(printable.split()))


def link(label: object, target: str) -> str:
    return f"[{text(label)}]({target})"


def table(headers: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Return a Markdown table of cells that are escaped already."""
    return tabulate(rows, headers, tablefmt="github", disable_numparse=True)


def number(value: float, like: float | None = None) -> str:
    """Format a score as boards print it. A margin takes its decimals from the value `like`."""
    return f"{value:z,.{4 if abs(value if like is None else like) < 10 else 2}f}"


def with_margin(scores: Sequence[Score]) -> str:
    """Format the mean of a row's seeds and half its 95% interval. No scores give no text."""
    if not scores:
        return ""
    value, margin = mean_and_margin(scores)
    return number(value) + ("" if margin is None else f" ± {number(margin, like=value)}")
