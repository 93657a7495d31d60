"""The adapter that makes a model of any scikit-learn imputer."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

import harness

from ..shared.pixels import flat
from ..shared.slots import Floats, Slots, as_prediction

Data = harness.Images | harness.Table


class _Pixels:
    """Turns images into an imputer's rows, and its rows into a prediction."""

    neutral = 0.5  # for a pixel that no training image shows

    def rows(self, images: harness.Images) -> NDArray[Any]:
        return flat(np.where(images.observed, images.scaled(), np.nan))

    def prediction(self, rows: Floats, images: harness.Images) -> Floats:
        shades = rows.clip(0, 1).reshape(images.values.shape)
        return np.where(images.observed, images.scaled(), shades)


class _Cells:
    """Turns a table into an imputer's rows, and its rows into a prediction."""

    neutral = 0.0  # for a column that is empty in training

    def __init__(self, train: harness.Table) -> None:
        self.slots = Slots.of(train)

    def rows(self, table: harness.Table) -> Floats:
        values, observed = self.slots.encode(table)
        return np.where(observed, values, np.nan)

    def prediction(self, rows: Floats, table: harness.Table) -> Floats:
        return as_prediction(self.slots.decode(rows), table)


class Imputer(harness.Model, ABC):
    """A model of images and tables, made of the scikit-learn imputer that `build` returns."""

    handles = (harness.Images, harness.Table)
    imputer: Any
    coding: Any  # for the kind of data that it was fitted to
    seen: harness.Mask  # (value,): shown by some training example

    @abstractmethod
    def build(self) -> Any:
        """Return a new imputer. It gets a row for each example, with NaN for what is hidden.

        Pixels are in [0, 1]. A table's numbers are standardised, and its categories are one-hot.
        An ordered category counts as a number, and a wild number as hidden.
        """

    def fit(self, train: Data, ctx: harness.Context) -> None:
        self.coding = _Cells(train) if isinstance(train, harness.Table) else _Pixels()
        # Imputers drop a column that is empty in training, which would shift all those after it.
        self.seen = ~np.isnan(rows := self.coding.rows(train)).all(0)
        self.imputer = self.build()
        self.imputer.fit(rows[:, self.seen])

    def predict(self, data: Data, ctx: harness.Context) -> NDArray[np.float64]:
        rows = self.coding.rows(data)[:, self.seen]
        imputed = np.asarray(self.imputer.transform(rows))
        if imputed.shape != rows.shape:
            raise harness.UsageError(
                f"The imputer turned a table of shape {rows.shape} into {imputed.shape}. "
                "It must return just the columns that it is given: leave add_indicator off."
            )
        filled = np.full((len(data), len(self.seen)), self.coding.neutral)
        filled[:, self.seen] = imputed
        return self.coding.prediction(filled, data)
