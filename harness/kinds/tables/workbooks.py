"""Tables in Excel workbooks. A formula counts as the value that was saved with it."""

from dataclasses import dataclass
from pathlib import Path

import openpyxl
import pandas as pd

from ...errors import UsageError, unknown
from ...support.files.members import Member
from .layout import SAMPLED, start_of
from .limits import check_size
from .sheets import Changes, Sheet


@dataclass(eq=False, kw_only=True)
class Worksheet(Sheet):
    member: Member
    title: str
    corner: tuple[int, int]  # of the cells, counted from 1

    def write(self, changes: Changes, path: Path, numeric: bool) -> None:
        with path.open("rb") if path.exists() else self.member.open() as stream:
            book = openpyxl.load_workbook(stream, data_only=True)
        sheet, (top, left) = book[self.title], self.corner
        for at, change in changes.items():
            for row, value in zip(change.rows.tolist(), change.values.tolist(), strict=True):
                cell = sheet.cell(top + row, left + at, value)
                if isinstance(value, str):
                    cell.data_type = "s"  # or a leading = would make it a formula
                if numeric:
                    cell.number_format = "General"
        path.parent.mkdir(parents=True, exist_ok=True)
        book.save(path)


def read(member: Member, wanted: str | None) -> Worksheet:
    """The sheet of this name, or the only one that has cells."""
    with member.open() as stream:
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        if wanted and wanted not in book.sheetnames:
            raise unknown("sheet", wanted, book.sheetnames)
        titles = [one.title for one in book.worksheets if any(any(row) for row in one.values)]
        if not wanted and len(titles) != 1:
            names = " or ".join(f"'{member}:{title}'" for title in titles)
            raise UsageError(f"Name one of its sheets: {names}." if titles else "It is empty.")
        sheet = book[wanted or titles[0]]
        check_size(sheet.max_row or 0, min(sheet.max_column or 0, 1000))
        every = pd.DataFrame(sheet.values, dtype=object).fillna("")
    used = every.ne("")
    left, right = used.any().idxmax(), used.any()[::-1].idxmax()
    rows = every.loc[used.any(axis=1), left:right][:SAMPLED]
    start, header = start_of(rows.to_numpy().tolist(), rows.shape[1])
    top = rows.index[start] + header
    cells = every.loc[top:, left:right].set_axis(range(rows.shape[1]), axis=1)
    return Worksheet(
        name=str(member),
        cells=cells.reset_index(drop=True),
        headings=[str(cell).strip() for cell in rows.iloc[start]] if header else None,
        member=member,
        title=sheet.title,
        corner=(int(top) + 1, int(left) + 1),
    )
