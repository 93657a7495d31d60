"""`interpolate` for series."""

from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

import harness

from ..shared.lines import interpolated
from ..shared.slots import Floats, Slots, as_prediction


class SeriesInterpolator(harness.Model):
    """The floor: a straight line in time between the known values on either side of a gap."""

    handles = (harness.Series,)
    typical: Floats  # (column,): for a run that has no value of a column

    def fit(self, train: harness.Series, ctx: harness.Context) -> None:
        slots = Slots.of(train.table)
        self.typical = slots.decode(slots.average(train.table))

    def predict(self, series: harness.Series, ctx: harness.Context) -> Floats:
        lines = interpolated(series, series.values, series.observed, series.unordered)
        return as_prediction(np.where(np.isnan(lines), self.typical, lines), series)

    def save(self, folder: Path) -> None:
        save_file(vars(self), Path(folder, "model.safetensors"))

    def load(self, folder: Path) -> None:
        vars(self).update(load_file(Path(folder, "model.safetensors")))
