"""The built-in inpainting tasks: one for each corruption."""

from functools import partial
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

import harness

from .. import corruptions
from ..series import corruptions as of_series
from ..tables import corruptions as of_tables
from .task import Inpainting

Percent = Annotated[int, Meta(ge=1, le=100)]
# At 0% or 100%, a mask that follows a pixel's own shade can give that shade away.
OpenPercent = Annotated[int, Meta(ge=1, le=99)]
CellRate = Annotated[OpenPercent, Meta(description="The percentage of cells that is hidden.")]


class Hole(Inpainting):
    """Fill one rectangular hole, at a random place in each training and test image."""

    height: Annotated[int, Meta(ge=1, description="Rows of the hole.")] = 12
    width: Annotated[int, Meta(ge=1, description="Columns of the hole.")] = 12

    def corrupt(self, images: harness.Images, rng: np.random.Generator) -> harness.Mask:
        return corruptions.hole(images, rng, self.height, self.width)


class Half(Inpainting):
    """Fill the top, bottom, left or right half of each image."""

    def corrupt(self, images: harness.Images, rng: np.random.Generator) -> harness.Mask:
        return corruptions.half(images, rng)


class Strokes(Inpainting):
    """Fill three free-form brush strokes."""

    def corrupt(self, images: harness.Images, rng: np.random.Generator) -> harness.Mask:
        return corruptions.strokes(images, rng)


class Dropout(Inpainting):
    """Fill a percentage of the pixels or cells, missing completely at random."""

    handles = (harness.Images, harness.Table, harness.Series)
    rate: Annotated[Percent, Meta(description="The percentage that is hidden.")] = 50

    def corrupt(self, images: Any, rng: np.random.Generator) -> harness.Mask:
        kind = of_tables if isinstance(images, harness.Table) else corruptions
        return kind.dropout(images, rng, self.rate)


class OwnHoles(Inpainting):
    """Fill what is missing from another example of the same data."""

    handles = (harness.Images, harness.Table, harness.Series)

    def corrupt(self, images: Any, rng: np.random.Generator) -> harness.Mask:
        return harness.second_holes(images)(images, rng)

    def corruption(self, setting: harness.Setting, mask: int) -> harness.Corruption:
        for split in filter(None, [setting.whole, setting.train, setting.test]):
            if not split.examples.observed.all():
                if isinstance(split.examples, harness.Series):
                    return of_series.OwnHoles.of(split.examples)
                return harness.second_holes(split.examples)
        raise harness.UsageError("The data is complete, so it has no holes to borrow.")


class Outage(Inpainting):
    """Fill stretches of time in which one column of a series is missing."""

    handles = (harness.Series,)
    rank_by = "path"
    rate: CellRate = 20

    def corrupt(self, series: harness.Series, rng: np.random.Generator) -> harness.Mask:
        return of_series.outages(series, rng, self.rate)


class Blackout(Inpainting):
    """Fill stretches of time in which all the columns of a series are missing."""

    handles = (harness.Series,)
    rank_by = "path"
    rate: CellRate = 20

    def corrupt(self, series: harness.Series, rng: np.random.Generator) -> harness.Mask:
        return of_series.blackouts(series, rng, self.rate)


class CellsAtRandom(Inpainting):
    """Missing at random: a table's cells vanish by the values in columns that always stay."""

    handles = (harness.Table, harness.Series)
    rank_by = "energy"
    rate: CellRate = 25

    def corrupt(self, table: harness.Table, rng: np.random.Generator) -> harness.Mask:
        return of_tables.at_random(table, rng, self.rate)

    def corruption(self, setting: harness.Setting, mask: int) -> harness.Corruption:
        seed = int(setting.test_rng("mechanism").integers(2**63))
        return partial(of_tables.at_random, rate=self.rate, seed=seed, turn=mask)


class CellsNotAtRandom(Inpainting):
    """Missing not at random: the higher a table's cell, the likelier it is to vanish."""

    handles = (harness.Table, harness.Series)
    rank_by = "energy"
    rate: CellRate = 25

    def corrupt(self, table: harness.Table, rng: np.random.Generator) -> harness.Mask:
        return of_tables.not_at_random(table, rng, self.rate)


class AtRandom(Inpainting):
    """Missing at random: a right-half pixel vanishes at a rate set by its mirror image's shade."""

    bright: Annotated[
        OpenPercent, Meta(description="The percentage hidden where the mirror image is bright.")
    ] = 60
    dark: Annotated[OpenPercent, Meta(description="The percentage hidden where it is dark.")] = 20

    def corrupt(self, images: harness.Images, rng: np.random.Generator) -> harness.Mask:
        return corruptions.at_random(images, rng, self.bright, self.dark)


class NotAtRandom(Inpainting):
    """Missing not at random: bright pixels vanish at one percentage, dark ones at another."""

    bright: Annotated[
        OpenPercent, Meta(description="The percentage of bright pixels that is hidden.")
    ] = 60
    dark: Annotated[
        OpenPercent, Meta(description="The percentage of dark pixels that is hidden.")
    ] = 20

    def corrupt(self, images: harness.Images, rng: np.random.Generator) -> harness.Mask:
        return corruptions.not_at_random(images, rng, self.bright, self.dark)
