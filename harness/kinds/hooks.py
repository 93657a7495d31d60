"""Registers the built-in kinds, as a plugin would."""

from typing import Any

from ..contract.hooks import hookimpl
from .fields import Fields, NoisyFields, Pyramids
from .images.files import ImageReader
from .images.images import Images
from .networks import Networks
from .series.files import SeriesReader
from .series.series import Series
from .tables.files import TableReader
from .tables.table import Table


@hookimpl
def harness_kinds() -> dict[str, list[Any]]:
    return {
        "images": [Images, ImageReader],
        "tables": [Table, TableReader],
        "series": [Series, SeriesReader],
        "fields": [Fields],
        "noisy-fields": [NoisyFields],
        "pyramids": [Pyramids],
        "networks": [Networks],
    }
