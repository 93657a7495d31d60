"""Checks each model beside the floor, and chooses the one with the best proper score."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..contract.examinee import Examinee
from ..contract.fillable import Fillable
from ..errors import UsageError
from ..running.jobs import Entrant
from ..running.runner import Runner
from ..support.files.names import some
from ..support.progress import say
from .checking import Check, gain_in_words
from .fitting import fitted


@dataclass(frozen=True)
class Choice:
    """The model that fills, with its final fit, its check and the floor's."""

    name: str
    model: Examinee
    check: Check
    floor: Check | None
    verdict: str


@dataclass(frozen=True)
class Chooser:
    """Fits and checks models on one `Fillable`, each with the same seed and number of draws."""

    runner: Runner
    data: Fillable
    seed: int
    draws: int

    def choose(self, entrants: Sequence[Entrant], floor: Entrant | None) -> Choice:
        """Return the best model that is nowhere clearly worse than the floor, or else stop."""
        data, gaps = self.data, _gaps_by_column(self.data)
        lowest, floor_fit = self._checked(floor, is_floor=True) if floor else (None, None)
        learns_alike = all(fold.floor_train is None for fold in data.folds)
        checks, models, failings, lines = {}, {}, {}, []
        for at, entrant in enumerate(entrants):
            if lowest and entrant == floor and learns_alike:
                checks[at], models[at] = lowest, floor_fit
            else:
                checks[at], models[at] = self._checked(entrant)
            failings[at] = self._failings(checks[at], lowest, gaps)
            other = lowest if entrant.name != data.floor else None
            beside = f", where {data.floor} has {other.score(gaps):.3g}" if other else ""
            lines.append(
                f"Checked {entrant} on {len(checks[at].columns):,} known values that resemble "
                f"the gaps: score {checks[at].score(gaps):.3g}{beside}."
            )
            say(lines[-1])
        best = min(checks, key=lambda at: (bool(failings[at]), checks[at].score(gaps)))
        name = entrants[best].name
        if failings[best]:
            raise UsageError(
                f"Nothing was written, since {name} is clearly worse than {data.floor} in "
                f"{some(failings[best])}. Give another --model, or check that any --train is like "
                "the input."
            )
        why = ", which did best in the check" if len(entrants) > 1 else ""
        say(f"Filling with {name}{why}.")
        verdict = " ".join([f"Filled by {name}{why}, with the seed {self.seed}.", *lines])
        model = models[best] or fitted(self.runner, entrants[best], data.train, self.seed)
        return Choice(name, model, checks[best], lowest, verdict)

    def score(self, entrant: Entrant) -> float:
        """Return a model's score in the check."""
        return self._checked(entrant)[0].score(_gaps_by_column(self.data))

    def _checked(self, entrant: Entrant, is_floor: bool = False) -> tuple[Check, Examinee | None]:
        """Return a model's check, and its fit if a fold has learned all that there is to learn."""
        tests, final = [], None
        for fold in self.data.folds:
            train = fold.floor_train if is_floor and fold.floor_train is not None else fold.train
            model = fitted(self.runner, entrant, train, self.seed)
            tests += [(self.data.filler(entrant.name, model), gaps) for gaps in fold.checks]
            final = model if train is self.data.train else final
        with self.runner.fitter.timed():
            return Check.of(self.data, tests, self.draws), final

    def _failings(self, check: Check, floor: Check | None, gaps: NDArray[Any]) -> list[str]:
        """Name each column with gaps in which the model is clearly worse than the floor."""
        return [
            f"{self.data.columns[at]} ({gain_in_words(check.against(floor, at))})"
            for at in np.flatnonzero(gaps).tolist()
            if floor and check.is_clearly_worse(floor, at)
        ]


def _gaps_by_column(data: Fillable) -> NDArray[Any]:
    """Count each column's real gaps. With one column, any count will do."""
    if len(data.columns) == 1:
        return np.ones(1)
    columns = [data.columns_of(gaps)[data.are_written(gaps)] for gaps in data.batches()]
    return np.bincount(np.concatenate(columns), minlength=len(data.columns))
