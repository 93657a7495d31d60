"""The values that a filling may take. A model's answers are brought inside them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from .column import Column
from .scales import Floats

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
    """

    low: float
    high: float
    decimals: int | None = None
    choices: Floats | None = None
    unordered: bool = False

    @classmethod
    def of(cls, column: Column, known: Floats, bounds: Sequence[float] | None = None) -> Self:
        """Return the domain that a column's known values show, or that its stated bounds give."""
        if count := len(column.categories):
            return cls(0, count - 1, 0, np.arange(float(count)), not column.ordered)
        distinct = np.unique(known)
        fitting = (n for n in range(MOST_DECIMALS + 1) if (distinct.round(n) == distinct).all())
        decimals = next(fitting, None)
        if bounds is not None:
            return cls(bounds[0], bounds[1], decimals)
        are_few = len(distinct) <= min(FEW, len(known) / 2)
        return cls(distinct[0], distinct[-1], decimals, distinct if are_few else None)

    def nearest(self, values: Floats) -> Floats:
        """Return the allowed value that is nearest to each of these."""
        if self.choices is not None:
            return self.choices[np.searchsorted((self.choices[1:] + self.choices[:-1]) / 2, values)]
        inside = values.clip(self.low, self.high)
        if self.decimals is None:
            return inside
        rounded = inside.round(self.decimals)  # which may cross a bound that has more decimals
        back = np.sign(rounded.clip(self.low, self.high) - rounded) * 10.0**-self.decimals
        return (rounded + back).round(self.decimals).clip(self.low, self.high)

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
