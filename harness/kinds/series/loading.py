"""From a path or a DataFrame to a `Series`: a table, with its rows put in order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...errors import UsageError
from ..tables.cells import Cells
from ..tables.loading import Loaded
from ..tables.loading import load as load_table
from ..tables.parsing import parse
from ..tables.parts import Part
from ..tables.reading import Reading
from ..tables.schema import Schema
from ..tables.stating import read_schema, with_short_forms
from .grids import on_a_grid
from .guessing import Order
from .series import Series
from .times import Times, Where, times_of

if TYPE_CHECKING:
    from .files import SeriesReader


@dataclass(frozen=True)
class OrderedPart:
    """One part of a table, as a series.

    Attributes:
        rows: The rows of the whole table that it has, in its own order.
        places: The row of the series for each of those. Any other is a step that was skipped.
    """

    series: Series
    rows: NDArray[np.intp]
    places: NDArray[np.intp]


@dataclass(frozen=True)
class Ordered:
    """A table that was read, and each of its parts as a series."""

    loaded: Loaded
    parts: list[OrderedPart]

    def notes(self) -> list[str]:
        """Return sentences for the line that says what was read."""
        steps = sum(len(part.series.values) for part in self.parts)
        skipped = steps - sum(len(part.rows) for part in self.parts)
        gaps = f", of which {skipped:,} have no row and count as gaps" if skipped else ""
        return [f"It has {steps:,} steps{gaps}.", *self.loaded.notes()]


def is_a_series(frame: pd.DataFrame | None, options: Mapping[str, Any]) -> bool:
    """Return whether the options, their schema or a DataFrame's index ask for a series."""
    if any(options.get(name) for name in ("time", "by", "window")):
        return True
    if frame is not None and _time_level(frame) is not None and frame.index.is_unique:
        return True
    schema = options.get("schema")
    stated = read_schema(schema if isinstance(schema, Mapping | None) else str(schema))
    return bool(stated.time or stated.by)


def load(source: Any, reader: "SeriesReader", others: Any = None) -> Ordered:
    """Read the series at a place or in a DataFrame, with any test part and any `others`."""
    stated = read_schema(reader.schema)
    stated = stated.but(time=reader.time or stated.time, by=reader.by or stated.by)
    is_indexed = isinstance(source, pd.DataFrame) and _time_level(source) is not None
    if not (stated.time or stated.by or is_indexed):
        raise UsageError("--window is for a series. Give --time COLUMN as well.")
    reading = msgspec.structs.replace(reader, schema=msgspec.to_builtins(stated))
    return in_order(load_table(source, reading, others, fewest=1))


def reordered(loaded: Loaded, order: Order) -> Ordered:
    """Return a table that was read without an order as if this one had been given."""
    stated = loaded.schema.but(time=order.time, by=order.by)
    schema = with_short_forms(stated, Reading(), stated.columns)
    if all(field.kind == "carried" for field in schema.columns.values()):
        raise UsageError("It has no column to model besides those that order it.")
    return in_order(replace(loaded, schema=schema, table=parse(loaded.cells, schema)))


def in_order(loaded: Loaded) -> Ordered:
    """Order a table as its schema says. Without times, an index or the order of the rows serves."""
    time, by = loaded.schema.time or (), loaded.schema.by or ()
    ends = np.cumsum([len(part.rows) for part in loaded.parts])
    spans = [
        np.arange(end - len(part.rows), end) for part, end in zip(loaded.parts, ends, strict=True)
    ]
    parts = [_ordered(loaded, *pair, time, by) for pair in zip(loaded.parts, spans, strict=True)]
    if len({part.series.dated for part in parts}) > 1:
        raise UsageError("Only one of its parts has dates for times.")
    return Ordered(loaded, parts)


def _ordered(
    loaded: Loaded, part: Part, span: NDArray[np.intp], time: Sequence[str], by: Sequence[str]
) -> OrderedPart:
    index = {} if time else _index_of(part)
    rows = span if index else span[~loaded.blank[span]]
    own = rows - span[0]

    def where(row: int) -> str:
        line = f"{'row' if part.sheet.typed else 'line'} {part.sheet.lines[part.rows[own[row]]]}"
        return f"{line} of the {part.role} part" if part.role else line

    gaps = {name: loaded.gaps(name)[rows] for name in (*time, *by)}
    gaps |= {name: cells.empty[cells.index[own]] for name, cells in index.items()}
    for name, missing in gaps.items():
        if missing.any():
            line = where(int(missing.argmax())).capitalize()
            raise UsageError(f"{line} has no {name}, so it has no place in a series.")
    stored = list(part.columns.values())
    columns = {name: stored[at] for name, at in part.places(loaded.parts[0]).items()}
    keys = [columns[name] for name in by] + list(index.values())[1:]
    runs = _runs(keys, own)
    if clocks := [columns[name] for name in time] or list(index.values())[:1]:
        times = times_of(clocks, own, runs, loaded.schema, where)
    else:
        times = Times(pd.Series(runs).groupby(runs).cumcount().to_numpy(float), False)
    order = np.lexsort([times.values, runs])
    firsts = np.diff(runs[order], prepend=-1) != 0
    _refuse_repeats(order, firsts, times, bool(keys), loaded.schema, where)
    table = loaded.table[rows[order]]
    places, steps = on_a_grid(Times(times.values[order], times.dated), firsts, len(table.columns))
    values = np.full((len(steps), len(table.columns)), np.nan)
    values[places] = np.where(table.observed, table.values, np.nan)
    starts = np.append(places[firsts], len(steps))
    series = Series(values, None, table.columns, starts, steps, times.dated)
    return OrderedPart(series, rows[order], places)


def _runs(keys: Sequence[Cells], rows: NDArray[np.intp]) -> NDArray[np.intp]:
    """Number the runs by their sorted names, so that the order of the rows does not matter."""
    runs = np.zeros(len(rows), np.intp)
    for cells in keys:
        names = cells.names(np.ones(len(cells.distinct), bool))
        codes = np.unique(names, return_inverse=True)[1][cells.index[rows]]
        runs = np.unique(runs * len(names) + codes, return_inverse=True)[1]
    return runs


def _refuse_repeats(
    order: NDArray[np.intp],
    firsts: NDArray[Any],
    times: Times,
    has_runs: bool,
    schema: Schema,
    where: Where,
) -> None:
    repeats = np.flatnonzero((np.diff(times.values[order]) == 0) & ~firsts[1:])
    if not len(repeats):
        return
    at = repeats[order[repeats + 1].argmin()]
    advice = "" if has_runs else " If it has several runs, such as sites, give --by COLUMN."
    if times.dated and not schema.time_zone:
        advice += ' If the clocks went back, give a schema such as time_zone = "Europe/Berlin".'
    raise UsageError(
        f"{where(order[at + 1]).capitalize()} repeats the time of {where(order[at])}"
        f"{' in the same run' if has_runs else ''}.{advice}"
    )


def _index_of(part: Part) -> dict[str, Cells]:
    """Return the levels of a DataFrame's index if one holds times, with that one first."""
    frame = getattr(part.sheet, "source", None)
    if not isinstance(frame, pd.DataFrame) or (first := _time_level(frame)) is None:
        return {}
    levels = [first, *(at for at in range(frame.index.nlevels) if at != first)]
    return {
        f"level {at} in its index": Cells(pd.Series(frame.index.get_level_values(at)[part.rows]))
        for at in levels
    }


def _time_level(frame: pd.DataFrame) -> int | None:
    levels = frame.index.levels if frame.index.nlevels > 1 else [frame.index]
    kinds = pd.DatetimeIndex, pd.PeriodIndex, pd.TimedeltaIndex
    return next((at for at, level in enumerate(levels) if isinstance(level, kinds)), None)
