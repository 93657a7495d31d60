"""Tables in Excel workbooks. A formula counts as its saved value, and is never overwritten."""

import io
import zipfile
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import openpyxl
import pandas as pd

from ....errors import UsageError, unknown
from ....support.files.members import Member
from ..limits import check_bytes, check_size
from ..schema import Field, Layout
from .layout import SAMPLED, with_header
from .sheets import Changes, Sheet
from .worksheet_xml import Address, Box, formulas_and_merges, write_copy

LAST_COLUMN = 16_384  # of any worksheet


@dataclass(eq=False, kw_only=True)
class Worksheet(Sheet):
    content: bytes  # of the whole workbook
    part: str  # the path of this sheet in it
    left: int  # the first column, counted from 1

    def write(self, changes: Changes, path: Path) -> None:
        """If another sheet of the workbook was written to this path, add to that."""
        cells = {
            (line, self.left + at): value
            for at, change in changes.items()
            for line, value in zip(
                self.lines[change.rows].tolist(), change.values.tolist(), strict=True
            )
        }
        plain = any(change.replaces for change in changes.values())
        content = path.read_bytes() if path.exists() else self.content
        write_copy(zipfile.ZipFile(io.BytesIO(content)), self.part, cells, plain, path)


def read(member: Member, title: str | None, stated: Layout) -> Worksheet:
    """Return the sheet with this title, or the only one that can hold a table."""
    with member.open() as stream:
        content = stream.read()
    archive = zipfile.ZipFile(io.BytesIO(content))
    check_bytes(sum(entry.file_size for entry in archive.infolist()), member.size)
    book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    sheet = _chosen(book, title, member)
    grid, part = _grid(sheet), sheet._worksheet_path
    formulas, merges = formulas_and_merges(archive.open(part))
    used = grid[grid.ne("").any(axis=1)]
    head = {row[0]: row[1:] for row in islice(used.itertuples(), SAMPLED + (stated.header or 0))}
    layout = with_header(Layout(header=stated.header, skip=stated.skip), head, grid.shape[1])
    covered = _spread(grid, merges)
    top, left = (layout.header or 0) + 1, int(grid.columns[0])
    cells = grid.loc[top:].reset_index(drop=True).set_axis(range(grid.shape[1]), axis=1)
    if cells.empty:
        raise UsageError(f"{member} has no rows.")
    locked: dict[int, list[int]] = {}
    for line, at in formulas + covered:
        if line - top in cells.index and at in grid.columns:
            locked.setdefault(at - left, []).append(line - top)
    computed = Counter(at - left for line, at in formulas if line >= top)
    return Worksheet(
        name=str(member),
        where=member.where,
        cells=cells,
        headings=[str(cell).strip() for cell in grid.loc[layout.header]] if layout.header else None,
        lines=np.arange(len(cells)) + top,
        layout=layout,
        declared={
            at: Field(kind="carried", reason="formulas")
            for at, count in computed.items()
            if 2 * count > len(used)
        },
        locked=locked,
        content=content,
        part=part,
        left=left,
    )


def _chosen(book: Any, title: str | None, member: Member) -> Any:
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # the stored ones are often stale
    if title:
        if title not in book.sheetnames:
            raise unknown("sheet", title, book.sheetnames)
        return book[title]
    used = [sheet for sheet in book.worksheets if any(map(any, sheet.values))]
    if len(used) > 1:  # a sheet of notes has one cell to a row
        used = [sheet for sheet in used if any(map(_has_several, sheet.values))] or used
    if len(used) != 1:
        names = " or ".join(f"'{member}:{sheet.title}'" for sheet in used)
        raise UsageError(f"Name one of its sheets: {names}." if used else "It is empty.")
    return used[0]


def _has_several(row: tuple[Any, ...]) -> bool:
    return len(row) - row.count(None) > 1


def _grid(sheet: Any) -> pd.DataFrame:
    """Return the cells by their rows and columns, as far as any has more than a style."""
    rows, left, right = {}, LAST_COLUMN, 0
    for line, row in enumerate(sheet.values, 1):
        if cells := {at: cell for at, cell in enumerate(row, 1) if cell not in (None, "")}:
            rows[line], left, right = cells, min(left, *cells), max(right, *cells)
            check_size(line, right - left + 1)
    if not rows:
        raise UsageError("It is empty.")
    grid = np.full((max(rows), right - left + 1), "", object)
    for line, cells in rows.items():
        grid[line - 1, [at - left for at in cells]] = list(cells.values())
    return pd.DataFrame(grid, range(1, len(grid) + 1), range(left, right + 1), dtype=object)


def _spread(grid: pd.DataFrame, merges: list[Box]) -> list[Address]:
    """Give each merged cell its value. Return those that cannot hold one of their own."""
    covered = []
    for left, top, right, bottom in merges:
        if top in grid.index and left in grid.columns:
            box = grid.loc[top:bottom, left:right]
            covered += [(line, at) for line in box.index for at in box.columns][1:]
            grid.loc[top:bottom, left:right] = box.iat[0, 0]
    return covered
