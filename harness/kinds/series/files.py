"""The reader of series. It imports what it needs only when it reads, since that loads pandas."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, Self

import msgspec

from ...contract.fillable import Fillable
from ...contract.flags import about
from ...contract.options import listed
from ...contract.readers import Found, Input
from ...contract.splits import Split
from ...support.progress import Progress
from ..tables.files import TableReader, source_of
from ..tables.reading import Reading
from .series import Series


class SeriesReader(Reading, frozen=True, kw_only=True):
    """Reads a table as a series, where options, a schema or a DataFrame's index say it is one."""

    precedence = TableReader.precedence + 1
    quotes = (*Reading.quotes, "time", "by")

    time: Annotated[
        tuple[str, ...], about("A column that puts a table's rows in time order.", "COLUMN")
    ] = ()
    by: Annotated[
        tuple[str, ...], about("A column with a value for each run of a series.", "COLUMN")
    ] = ()
    window: Annotated[
        Annotated[int, msgspec.Meta(ge=2)] | None,
        about("Cut the test part of a series into runs of N steps.", "N"),
    ] = None

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        columns = {name: tuple(map(str, listed(options.get(name, ())))) for name in ("time", "by")}
        return super().of({**options, **columns})

    @classmethod
    def claims(cls, given: Input, options: Mapping[str, Any]) -> bool:
        if given.frame is None and not options.keys() & {"time", "by", "window", "schema"}:
            return False
        from .loading import is_a_series

        return TableReader.claims(given, options) and is_a_series(given.frame, options)

    def read(self, given: Input, progress: Progress) -> Found:
        from .loading import load

        ordered = load(source_of(given), self)
        listing = [["column", "kind", "unknown", "values"], *ordered.loaded.rows()]
        splits = self._windowed([Split(part.series) for part in ordered.parts])
        return Found(splits, ordered.notes(), listing)

    def adjusted(self, splits: Sequence[Split]) -> Sequence[Split]:
        self.refuse(["time", "by"], "your own files only")
        plain = TableReader(**{name: getattr(self, name) for name in Reading.__struct_fields__})
        tables = plain.adjusted([Split(split.images.table) for split in splits])
        return self._windowed(splits, [one.images for one in tables])

    def schema_of(self, given: Input) -> str:
        from .loading import load

        return load(source_of(given), self).loaded.schema.toml().removesuffix("\n")

    def fillable(self, given: Input, others: Input | None) -> Fillable:
        from .filling import FillableSeries
        from .loading import load

        self.refuse(["window"], "scoring. A filling uses the whole of each run")
        return FillableSeries(
            given.name, load(source_of(given), self, others and source_of(others))
        )

    def _windowed(self, splits: Sequence[Split], tables: Sequence[Any] = ()) -> list[Split]:
        """Give the splits the window, and any other cells. A test part is cut at once."""
        found = list[Split]()
        for split, cells in zip(splits, tables or [one.images for one in splits], strict=True):
            old = split.images
            order = old.starts, old.times, old.dated, self.window or old.window
            series = Series(cells.values, cells.observed, cells.columns, *order)
            is_cut = found and series.window
            found.append(Split(series.for_testing()) if is_cut else replace(split, images=series))
        return found
