"""From the cells of a series' time columns to a time for each row."""

import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.tseries.api import guess_datetime_format

from ...errors import UsageError, summarise
from ..tables.cells import TEXT, Cells, has_fractions
from ..tables.scales import Floats
from ..tables.schema import Schema, spelled

CALENDAR = "year", "month", "day", "hour", "minute", "second"
YEARS = 1000, 3000
ISO = r"\d{4}-\d\d(-\d\d.*)?"
OFFSET = r"(:\d\d(?:\.\d+)?) ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)$"  # after the time of day
CLOCK = r"\d+:\d\d(:\d\d(\.\d+)?)?"
SHORT_YEARS = [f"%d{mark}%m{mark}%y{clock}" for mark in "/.-" for clock in ("", " %H:%M", " %X")]
DAY = 86_400

Where = Callable[[int], str]  # names the line of a row


@dataclass(frozen=True)
class Times:
    """A time for each row.

    Attributes:
        values: Plain numbers, or seconds since 1970.
        dated: True for the second.
    """

    values: Floats
    dated: bool

    @classmethod
    def of_dates(cls, dates: pd.Series, clocks: pd.Series | None = None) -> Self:
        """Count real seconds. Whole days are counted by the local `clocks`, which can change."""
        if dates.dt.tz is not None:
            clocks = dates.dt.tz_localize(None) if clocks is None else clocks
            dates = dates.dt.tz_convert(None)
        if clocks is not None and not np.ptp(_seconds(clocks) % DAY):
            dates = clocks
        return cls(_seconds(dates), True)


def times_of(
    columns: Sequence[Cells],
    rows: NDArray[np.intp],
    runs: NDArray[Any],
    schema: Schema,
    where: Where,
) -> Times:
    """Return the times of these rows, none of whose cells is a gap. `runs` has one for each."""
    decimal = schema.decimal or "."
    numbers = [cells.numbers(decimal)[cells.index[rows]] for cells in columns]
    if not schema.time_format and all(np.isfinite(one).all() for one in numbers):
        if len(columns) > 1:
            return _zoned(_from_calendar(numbers, where), runs, schema)
        if (days := _packed_days(numbers[0])) is None:
            return Times(numbers[0], False)
        return Times.of_dates(days)
    stored = [cells.stored.iloc[rows].reset_index(drop=True) for cells in columns]
    if len(stored) == 1 and (typed := _typed(stored[0])) is not None:
        if typed.dtype.kind == "m":
            return Times(typed.dt.total_seconds().to_numpy(float), False)
        return _zoned(typed, runs, schema)
    texts = [_texts(cells, rows) for cells in columns]
    if len(texts) == 2 and np.isfinite(numbers[1]).all() and not schema.time_format:
        hours = pd.to_timedelta(numbers[1], "h")  # a date, and its hour
        return _zoned(_parsed(texts[0], None, where) + hours, runs, schema)
    if len(texts) > 1:
        texts[0] = texts[0].str.removesuffix(" 00:00:00")  # a date that is stored with a time
    joined = texts[0].str.cat(texts[1:], " ") if texts[1:] else texts[0]
    return _from_texts(joined, runs, schema, where)


def _from_texts(texts: pd.Series, runs: NDArray[Any], schema: Schema, where: Where) -> Times:
    if not schema.time_format and texts.str.fullmatch(CLOCK).all():
        clocks = texts.where(texts.str.count(":") == 2, texts + ":00")
        return Times(pd.to_timedelta(clocks).dt.total_seconds().to_numpy(float), False)
    local = texts.str.replace(OFFSET, r"\1", regex=True)
    have_zones = (local != texts).to_numpy(bool)
    for row in np.flatnonzero(have_zones != have_zones[0]).tolist():
        raise UsageError(
            f"Only some of its times name a zone: {where(0)} has {texts[0]!r}, and {where(row)} "
            f"has {texts[row]!r}."
        )
    dates = _parsed(texts, schema.time_format, where)
    if not have_zones[0]:
        return _zoned(dates, runs, schema)
    spelling = schema.time_format and schema.time_format.replace("%z", "").replace("%Z", "").strip()
    return Times.of_dates(dates.dt.tz_localize("UTC"), _parsed(local, spelling, where))


def _parsed(texts: pd.Series, spelling: str | None, where: Where) -> pd.Series:
    """Return dates without a zone, in UTC if they name one. Refuse any that could be two."""
    spellings = [spelling] if spelling else _spellings(texts[0])
    try:
        readings = {
            one: pd.to_datetime(texts, format=one, errors="coerce", utc=True).dt.tz_convert(None)
            for one in spellings
        }
    except ValueError as error:
        raise UsageError(f"The time_format cannot be used: {error}") from None
    whole = {one: dates for one, dates in readings.items() if dates.notna().all()}
    if not whole:
        row = max((int(dates.isna().argmax()) for dates in readings.values()), default=0)
        raise UsageError(
            f"{where(row).capitalize()} has {texts[row]!r}, which cannot be read as a time. If it "
            'is one, give a schema with a line such as time_format = "%d.%m.%Y %H:%M".'
        )
    first, *others = whole.values()
    for row in np.flatnonzero(first != others[0]).tolist() if others else ():
        choices = " or ".join(f"time_format = {spelled(one)}" for one in whole)
        raise UsageError(
            f"Its dates could have the day or the month first, as {texts[row]!r} in {where(row)}. "
            f"Give a schema with {choices}."
        )
    return first


def _spellings(text: str) -> list[str]:
    """Return the formats that a time could have: with the day first, and with the month."""
    if re.fullmatch(ISO, text):
        return ["ISO8601"]
    text = re.sub(r"(?i)\d+(:[\d:]+ ?)[AP]M", r"11\1AM", text)  # pandas guesses mornings only
    with warnings.catch_warnings(action="ignore"):
        guessed = guess_datetime_format(text, dayfirst=not text[:4].isdigit())
    if guessed and guessed.startswith("%Y"):
        return [guessed]
    found = [guessed] if guessed else SHORT_YEARS
    swapped = [one.replace("%d", "%_").replace("%m", "%d").replace("%_", "%m") for one in found]
    return list(dict.fromkeys(found + [one for one in swapped if "%d" in one and "%m" in one]))


def _zoned(dates: pd.Series, runs: NDArray[Any], schema: Schema) -> Times:
    """Put times that name no zone in the schema's. In a repeated hour, summer time comes first."""
    if schema.time_zone and dates.dt.tz is None:
        is_first = ~pd.DataFrame({"run": runs, "date": dates}).duplicated().to_numpy()
        try:
            dates = dates.dt.tz_localize(schema.time_zone, ambiguous=is_first)
        except Exception as error:  # each library of zones has errors of its own
            problem = summarise(error)
            raise UsageError(f"Its times cannot be in {schema.time_zone}: {problem}") from None
    return Times.of_dates(dates)


def _from_calendar(numbers: Sequence[Floats], where: Where) -> pd.Series:
    """Return the dates of a year, a month and so on."""
    fields = {"day": np.ones(len(numbers[0]))} | dict(zip(CALENDAR, numbers, strict=False))
    dates = pd.to_datetime(pd.DataFrame(fields), errors="coerce")
    wrong = dates.isna().to_numpy() | (numbers[0] < YEARS[0]) | (len(numbers) > len(CALENDAR))
    for row in np.flatnonzero(wrong).tolist():
        raise UsageError(
            "Several time columns of numbers must be a year, a month, a day and so on, in that "
            f"order. {where(row).capitalize()} has {', '.join(f'{n[row]:g}' for n in numbers)}."
        )
    return dates


def _packed_days(numbers: Floats) -> pd.Series | None:
    """Return the dates if every number is one, as 20240131 is."""
    if has_fractions(numbers) or not 1800_00_00 < numbers.min() <= numbers.max() < 2200_00_00:
        return None
    days = pd.to_datetime(
        pd.Series(numbers, dtype=int).astype(str), format="%Y%m%d", errors="coerce"
    )
    return days if days.notna().all() else None


def _typed(stored: pd.Series) -> pd.Series | None:
    """Return a column that is stored as dates or durations, in NumPy's type for them."""
    if isinstance(stored.dtype, pd.PeriodDtype):
        return stored.dt.to_timestamp()
    if stored.dtype.kind == "m":
        return stored.astype("timedelta64[us]")
    return pd.Series(pd.DatetimeIndex(stored)) if stored.dtype.kind == "M" else None


def _texts(cells: Cells, rows: NDArray[np.intp]) -> pd.Series:
    texts = cells.texts
    if (are_numbers := ~np.isnan(cells.typed)).any():
        texts = texts.copy()
        texts[are_numbers] = cells.names(are_numbers)
    return texts.iloc[cells.index[rows]].reset_index(drop=True).astype(TEXT)


def _seconds(dates: pd.Series) -> Floats:
    return (dates.to_numpy("datetime64[us]") - np.datetime64(0, "s")) / np.timedelta64(1, "s")
