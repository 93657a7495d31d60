"""The values that a filling may take. A model's answers are brought inside them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .scales import Floats
from .schema import Field

FEW = 20  # distinct values. A column with no more, which repeat, is filled from among them.
MOST_DECIMALS = 10  # a column that needs more has no fixed number of them
TELLING_DRAWS = 8  # fewer draws often lie all on one side of their mean


@dataclass(frozen=True)
class Domain:
    """What one column may hold.

    Attributes:
        low: The least value.
        high: The greatest.
        decimals: How many a value has. None if they are not fixed.
        choices: All the values in ascending order, if they are few.
        unordered: True if no value is nearer to one choice than to another.
        marks: The numbers that would be read as gaps.
    """

    low: float
    high: float
    decimals: int | None = None
    choices: Floats | None = None
    unordered: bool = False
    marks: tuple[float, ...] = ()

    @classmethod
    def of(cls, field: Field, known: Floats, limits: tuple[float, float]) -> Self:
        """Return the domain of a column with these known values, whose type has these limits."""
        distinct = np.unique(known)
        if field.categories:
            return cls(distinct[0], distinct[-1], 0, distinct, field.kind == "category")
        fitting = (n for n in range(MOST_DECIMALS + 1) if (distinct.round(n) == distinct).all())
        decimals = next(fitting, None)
        if field.formula:
            return cls(*limits, 0 if field.kind == "integer" else None)
        if len(distinct) <= min(FEW, len(known) / 2) and not field.bounds:
            return cls(distinct[0], distinct[-1], decimals, distinct)
        low, high = np.clip(field.bounds or distinct[[0, -1]], *limits)
        marks = tuple(mark for mark in field.gaps or () if not isinstance(mark, str))
        return cls(low, high, decimals, marks=marks)

    def examples(self) -> Floats:
        """Return the values that a format is the least likely to hold, or all if they are few."""
        if self.choices is not None:
            return self.choices
        ends = np.array([self.low, self.high])
        finite = ends[np.isfinite(ends)]
        return self.nearest(np.r_[finite, finite + self._step])

    def nearest(self, values: Floats) -> Floats:
        """Return the allowed value that is nearest to each of these."""
        if self.choices is not None:
            return self.choices[np.searchsorted((self.choices[1:] + self.choices[:-1]) / 2, values)]
        found = self._rounded(values.clip(self.low, self.high))  # which may cross a bound
        away = np.where(found + self._step > self.high, -1, 1)
        away = np.where((values < found) & (found - self._step >= self.low), -1, away)
        for _ in range(len(self.marks) + 1):
            wrong = np.isin(found, self.marks) | (found < self.low) | (found > self.high)
            found = self._rounded(found + wrong * away * self._step)
        return found.clip(self.low, self.high)

    def computed(self, values: Floats) -> Floats:
        """Return the results of a formula as the column holds them, or NaN where it cannot."""
        fits = np.isfinite(values) & (self.low <= values) & (values <= self.high)
        return np.where(fits, self._rounded(values), np.nan)

    def confined(self, completed: Floats, drawn: Floats) -> tuple[Floats, Floats]:
        """Return (row,) completions and (draw, row) draws that are allowed, and that agree."""
        allowed = self.nearest(drawn)
        if len(drawn) and not self.unordered:
            # Where draws were cut off at a bound, their mean has moved.
            completed = completed + (drawn.clip(self.low, self.high) - drawn).mean(0)
        if len(drawn) < TELLING_DRAWS:
            return self.nearest(completed), allowed
        if self.choices is None:
            return self.nearest(completed.clip(allowed.min(0), allowed.max(0))), allowed
        if self.unordered:
            votes = np.array([(allowed == draw).sum(0) for draw in allowed])
            best = np.where(allowed == completed, np.inf, votes).argmax(0)
        else:
            best = abs(allowed - completed).argmin(0)
        return allowed[best, np.arange(len(completed))], allowed

    @property
    def _step(self) -> float:
        return 10.0 ** -(MOST_DECIMALS if self.decimals is None else self.decimals)

    def _rounded(self, values: Floats) -> Floats:
        return values if self.decimals is None else values.round(self.decimals)
