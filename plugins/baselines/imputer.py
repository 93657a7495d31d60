"""The adapter that makes a model of any scikit-learn imputer."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

import harness

from ..shared.pixels import flat
from ..shared.slots import Slots, as_prediction

Data = harness.Images | harness.Table


class Imputer(harness.Model, ABC):
    """Subclass this and return a scikit-learn imputer from `build`."""

    handles = (harness.Images, harness.Table)
    imputer: Any
    slots: Slots  # of a table
    seen: harness.Mask  # (value,): shown by some training example

    @abstractmethod
    def build(self) -> Any:
        """A new imputer. It gets a row for each example, with NaN for what is hidden.

        Pixels are in [0, 1]. A table's numbers are standardised, and its categories are one-hot.
        An ordered category counts as a number, and a wild number as hidden.
        """

    def fit(self, train: Data, ctx: harness.Context) -> None:
        if isinstance(train, harness.Table):
            self.slots = Slots.of(train)
        # Imputers drop a column that is empty in training, which would shift all those after it.
        self.seen = ~np.isnan(rows := self._rows(train)).all(0)
        self.imputer = self.build()
        self.imputer.fit(rows[:, self.seen])

    def predict(self, data: Data, ctx: harness.Context) -> NDArray[np.float64]:
        rows = self._rows(data)[:, self.seen]
        imputed = np.asarray(self.imputer.transform(rows))
        if imputed.shape != rows.shape:
            raise harness.UsageError(
                f"The imputer turned a table of shape {rows.shape} into {imputed.shape}. "
                "It must return just the columns that it is given: leave add_indicator off."
            )
        filled = np.full((len(data), len(self.seen)), 0.5)
        filled[:, self.seen] = imputed
        if isinstance(data, harness.Table):
            return as_prediction(self.slots.decode(filled * self.seen), data)
        return np.where(data.observed, data.scaled(), filled.clip(0, 1).reshape(data.values.shape))

    def _rows(self, data: Data) -> NDArray[Any]:
        if isinstance(data, harness.Table):
            values, observed = self.slots.encode(data)
            return np.where(observed, values, np.nan)
        return flat(np.where(data.observed, data.scaled(), np.nan))
