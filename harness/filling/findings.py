"""Says what to expect of a filling, column by column."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tabulate import tabulate

from ..contract.fillable import Fillable, Finding
from ..contract.queries import SAMPLE
from ..support.progress import say
from .checking import FEWEST_TELLING, gain_in_words
from .choosing import Choice

MOST_LINES = 40
TOO_LITTLE = "too little could be checked"
ROUGHLY = "roughly"


def findings_of(
    data: Fillable, choice: Choice, gaps: NDArray[Any], squares: NDArray[Any] | None
) -> list[Finding]:
    """Return a finding for each column that has gaps.

    `squares` are the sums of the squared errors to expect in them. Without draws there are none,
    and the check's own error stands in.
    """
    check, found = choice.check, []
    for at in np.flatnonzero(gaps).tolist():
        error, gain = "", TOO_LITTLE
        if check.count(at) >= FEWEST_TELLING:
            checked = check.squares[check.columns == at].mean()
            error = data.error_in_words(at, checked if squares is None else squares[at] / gaps[at])
            error = f"{ROUGHLY} {error}" if check.is_rough(at, gaps[at]) else error
            gain = gain_in_words(check.against(choice.floor, at) if choice.floor else None)
        found.append(Finding(data.columns[at], int(gaps[at]), check.count(at), error, gain))
    return found


def tell(data: Fillable, choice: Choice, findings: Sequence[Finding]) -> None:
    """Print the findings, or those of the columns with the most gaps."""
    shown = findings
    if len(findings) > MOST_LINES:
        shown = sorted(findings, key=lambda one: -one.gaps)[:MOST_LINES]
    headers = [
        "",
        "gaps",
        "checked",
        "error to expect",
        f"beside {data.floor}" if data.floor else "",
    ]
    rows = [
        [" ".join(one.column.split()), f"{one.gaps:,}", f"{one.checked:,}", one.error, one.gain]
        for one in shown
    ]
    say(tabulate(rows, headers, disable_numparse=True, colalign=["left", *["right"] * 3]))
    if len(shown) < len(findings):
        say(f"Those are the {len(shown)} of {len(findings)} columns with the most gaps.")
    if any(one.error.startswith(ROUGHLY) for one in shown):
        say(f'Where it says "{ROUGHLY}", a few cells decide the error, so it may be far off.')
    if not choice.model.offers(SAMPLE):
        say(f"{choice.name} only predicts, so there are no draws and no uncertainty.")
