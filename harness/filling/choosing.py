"""Checks each model on known values that it was not shown, and chooses one."""

from collections.abc import Mapping

import numpy as np

from ..contract.fillable import Check, Fillable
from ..contract.filler import Filler
from ..support.progress import say


def choose(data: Fillable, fillers: Mapping[str, Filler], draws: int) -> tuple[Filler, Check]:
    """Return the model with the least error, and its check. Say how each one did."""
    checks = {}
    for name, filler in fillers.items():
        checks[name] = check = _check(data, filler, draws)
        spread = "no draws" if check.variances is None else f"spread {check.spread():.2f}"
        say(
            f"Checked {name} on {len(check.errors):,} known values, hidden in the shapes of the "
            f"holes: error {check.error:.3g}, {spread}."
        )
    best = min(checks, key=lambda name: checks[name].error)
    why = ", which has the least error" if len(checks) > 1 else ""
    say(f"Filling with {best}{why}. An error is in units {data.unit}.")
    if checks[best].variances is None:
        say(f"{best} only predicts, so there are no draws and no uncertainty.")
    else:
        say("A spread of 1 means draws as wide as the errors. The uncertainty is corrected to it.")
    return fillers[best], checks[best]


def _check(data: Fillable, filler: Filler, draws: int) -> Check:
    errors, variances = [], []
    for gaps in data.checks:
        filled = data.settled(gaps, filler.fill(gaps, draws))
        errors.append(data.squares(gaps, filled.best, gaps.truth))
        if len(filled.draws):
            variances.append(data.variances(gaps, filled))
    return Check(np.concatenate(errors), np.concatenate(variances) if variances else None)
