"""Asks a model of series about the rows of a new DataFrame, for `Imputer`."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...contract.examinee import Examinee
from ...support import seeding
from ...support.hashing import digest
from ..tables.formats.frames import Frame
from ..tables.loading import Loaded
from ..tables.parts import Part
from ..tables.row_filler import answer
from ..tables.scales import Floats
from ..tables.schema import Layout, Schema
from ..tables.table import Table
from .loading import in_order


@dataclass(frozen=True)
class StepFiller:
    """Completes rows as steps of a series, with the model's best guess or with one draw."""

    model: object
    schema: Schema
    seed: int
    draw: bool

    def __call__(self, frame: pd.DataFrame, shown: Table) -> Floats:
        """Return the values of all the frame's rows, which `shown` has as the model takes them."""
        part = Part.of(Frame.of("the DataFrame", frame), None, Layout(skip=()))
        cells = dict(zip(self.schema.columns, part.columns.values(), strict=True))
        loaded = Loaded(shown, self.schema, cells, np.zeros(len(shown), bool), [part], [])
        (ordered,), values = in_order(loaded).parts, np.empty(shown.values.shape)
        with seeding.globals_restored():
            model = Examinee(self.model, int(digest(self.seed, ordered.series), 16))
            values[ordered.rows] = answer(model, ordered.series, self.draw)[ordered.places]
        return values
