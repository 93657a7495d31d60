"""Series that work offline. NOTICE has the credits and licences."""

from pathlib import Path
from typing import Any, ClassVar

import harness

FOLDER = Path(__file__).parent


class Packaged(harness.Dataset):
    """A series that works offline. Its index gives the times, and any runs."""

    public = True
    file: ClassVar[str]
    index: ClassVar[tuple[str, ...]]

    def load(self, ctx: harness.Context) -> Any:
        import pandas as pd

        return pd.read_parquet(FOLDER / f"{self.file}.parquet").set_index(list(self.index))


class Chicago(Packaged):
    """Riders at 8 stations of Chicago's trains: one run of 5,698 days."""

    file, index = "chicago", ("date",)


class TexasHousing(Packaged):
    """Sales of houses in 46 cities, over 187 months: 5 numbers, with natural gaps."""

    file, index = "texas_housing", ("city", "date")


class Storms(Packaged):
    """Atlantic storms, every six hours: many short runs of mixed columns, with natural gaps."""

    file, index = "storms", ("storm", "date")


@harness.hookimpl
def harness_datasets() -> dict[str, type]:
    return {"chicago": Chicago, "storms": Storms, "texas-housing": TexasHousing}
