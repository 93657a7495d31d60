"""The parts of a table: the table itself, any test part, and any that `fill` only learns from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...errors import UsageError
from ...support.files.members import Member
from ...support.files.names import part_of, some
from ...support.files.places import Place
from .cells import Cells
from .doubts import Doubt
from .formats import read_sheet
from .formats.frames import Frame
from .formats.sheets import Sheet
from .lines import odd_lines
from .schema import Layout, Schema

DOUBTFUL = (".txt", ".dat")  # taken for tables only where nothing else is one


@dataclass(frozen=True)
class Part:
    """A sheet, less the lines that are skipped.

    Attributes:
        role: "test" or "train", as in a schema. None for the table itself.
        skip: The lines that are no data.
        doubts: What is unclear about its lines. Those that they advise to skip are skipped.
    """

    sheet: Sheet
    role: str | None
    skip: tuple[int, ...]
    doubts: tuple[Doubt, ...] = ()

    @classmethod
    def of(cls, sheet: Sheet, role: str | None, stated: Layout) -> Self:
        part = cls(sheet, role, sheet.layout.skip or stated.skip or ())._doubting(sheet.doubts)
        if stated.skip is None:
            part = part._doubting(list(odd_lines(sheet, part.rows, list(part.columns.values()))))
        if not len(part.rows):
            raise UsageError(f"{sheet.name} has no rows.")
        return part

    @cached_property
    def rows(self) -> NDArray[np.intp]:
        """The places in the sheet of the rows that are data."""
        return np.flatnonzero(~np.isin(self.sheet.lines, self.skip))

    @cached_property
    def columns(self) -> dict[str, Cells]:
        cells = self.sheet.cells
        cells = cells.iloc[self.rows] if len(self.rows) < len(cells) else cells
        labels = self.sheet.labels
        return {name: Cells(cells[at], labels.get(at)) for at, name in enumerate(self.sheet.names)}

    @property
    def layout(self) -> Layout:
        return self.sheet.layout.but(skip=self.skip)

    def places(self, first: Self) -> dict[str, int]:
        """Return where this part has each column of the first part."""
        ours, theirs = self.sheet.names, first.sheet.names
        if len(ours) == len(theirs) and not (self.sheet.headings and first.sheet.headings):
            ours = theirs
        if differing := sorted(set(ours) ^ set(theirs)):
            names = f"{first.sheet.name} and {self.sheet.name}"
            raise UsageError(f"Only one of {names} has {some(differing)}.")
        return {name: at for at, name in enumerate(ours)}

    def _doubting(self, doubts: list[Doubt]) -> Self:
        if not doubts:
            return self
        skip = tuple(sorted(set(self.skip).union(*(one.advice.get("skip", ()) for one in doubts))))
        heading = (self.role,) if self.role else ()
        placed = [
            Doubt(one.question, {"skip": skip} if "skip" in one.advice else one.advice, heading)
            for one in doubts
        ]
        return replace(self, skip=skip, doubts=(*self.doubts, *placed))


def read_parts(
    source: Any, test: str | None, others: Any, stated: Schema
) -> tuple[list[Part], list[Member]]:
    """Return the parts of a place or a DataFrame, and the files there that are passed over."""
    home = source if isinstance(source, Place) else None
    tested = Place.of(test, "--test", home) if test else None
    chosen = _chosen(home, tested) if home else []
    sources: dict[str | None, Any] = {None: source, "test": tested, "train": others}
    for role, member in zip((None, "test"), chosen, strict=False):
        sources[role] = replace(source, chosen=[member])
    parts = [
        Part.of(_sheet(one, role, stated.layout(role)), role, stated.layout(role))
        for role, one in sources.items()
        if one is not None
    ]
    used = chosen + (tested.chosen if tested else [])
    return parts, [member for member in (home.every if home else ()) if member not in used]


def joined(parts: list[Part]) -> dict[str, Cells]:
    """Return the columns of all the parts, end to end."""
    first, *others = parts
    if not others:
        return first.columns
    columns = [(list(part.columns.values()), part.places(first)) for part in parts]
    return {
        name: Cells(
            _end_to_end([own[places[name]].stored for own, places in columns]),
            first.sheet.labels.get(at),
        )
        for at, name in enumerate(first.sheet.names)
    }


def _end_to_end(pieces: list[pd.Series]) -> pd.Series:
    """Join the pieces of a column, and let none take another's type."""
    are_alike = all(piece.dtype == pieces[0].dtype for piece in pieces)
    return pd.concat(pieces if are_alike else [p.astype(object) for p in pieces], ignore_index=True)


def _sheet(source: Any, role: str | None, stated: Layout) -> Sheet:
    if not isinstance(source, Place):
        return Frame.of(f"the DataFrame of --{role}" if role else "the DataFrame", source)
    if len(tables := _tables(source)) != 1:
        raise UsageError(f"--{role} must be one table.")
    return read_sheet(tables[0], source.sheet, stated)


def _tables(place: Place) -> list[Member]:
    found = [member for member in place.chosen if member.is_table]
    return [member for member in found if member.suffix not in DOUBTFUL] or found


def _chosen(home: Place, test: Place | None) -> list[Member]:
    """Return the one table at a place, or those for training and for testing."""
    elsewhere = {one.where for one in test.chosen} if test and not test.sheet else set()
    found = [member for member in _tables(home) if member.where not in elsewhere]
    by_part = {part_of(member.file): member for member in found}
    if len(found) == 1:
        return found
    if len(by_part) == len(found) and None not in by_part and "train" in by_part:
        tested = by_part.get("test") or by_part["validation"]
        return [by_part["train"]] if test else [by_part["train"], tested]
    raise UsageError(
        f"It is unclear which of {some(list(map(str, found))) or 'its files'} is the table. Name "
        "one, and any test part with --test, or call them train and test."
    )
