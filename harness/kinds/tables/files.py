"""The reader of tables. It imports what it needs only when it reads, since that loads pandas."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...contract.fillable import Fillable
from ...contract.readers import Found, Input
from ...contract.splits import Split
from ...support.progress import Progress
from .reading import Reading


class TableReader(Reading, frozen=True, kw_only=True):
    precedence = -1

    @classmethod
    def claims(cls, given: Input, options: Mapping[str, Any]) -> bool:
        return given.frame is not None or given.place.holds_tables

    def read(self, given: Input, progress: Progress) -> Found:
        from ..series.guessing import guessed_order
        from .loading import load

        loaded = load(source_of(given), self)
        hint = [f"{order} would take it as a series."] if (order := guessed_order(loaded)) else []
        listing = [["column", "kind", "unknown", "values"], *loaded.rows()]
        return Found(loaded.splits(), loaded.notes() + hint, listing)

    def adjusted(self, splits: Sequence[Split]) -> Sequence[Split]:
        self.refuse(["test"], "your own files only")
        if self == type(self)():
            return splits
        from .adjusting import adjusted

        tables = [split.images for split in splits]
        values = np.concatenate([table.values for table in tables])
        observed = np.concatenate([table.observed for table in tables])
        whole, boundary = adjusted(tables[0].holding(values, observed), self), len(tables[0])
        parts = whole[:boundary], whole[boundary:]
        return [replace(split, images=part) for split, part in zip(splits, parts, strict=False)]

    def schema_of(self, given: Input) -> str:
        from .loading import load

        return load(source_of(given), self).schema.toml().removesuffix("\n")

    def fillable(self, given: Input, others: Input | None) -> Fillable:
        from ..series.filling import table_or_series

        return table_or_series(given.name, source_of(given), others and source_of(others), self)


def source_of(given: Input) -> Any:
    """Return the DataFrame, or else the place of the files."""
    return given.place if given.frame is None else given.frame
