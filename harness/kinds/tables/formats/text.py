"""Tables in CSV and its relatives. Whatever is not changed is copied byte for byte."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ....errors import UsageError
from ....support.files.members import Member
from ..cells import TEXT
from ..doubts import Doubt, listed
from ..limits import MOST_COLUMNS, check_size
from ..schema import Field, Layout
from .decoding import TextFile
from .dialects import Dialect, OpenQuoteError, Span
from .layout import SAMPLED, with_header
from .sheets import Changes, Sheet

CELLS_AT_A_TIME = 2**20  # since Python's own strings take ten times the room of a DataFrame's
MOST_RAGGED = 50  # lines that the advice would skip
MOST_LETTERS = 2**14 * MOST_COLUMNS  # in a line


@dataclass(eq=False, kw_only=True)
class Text(Sheet):
    file: TextFile
    dialect: Dialect
    ends: NDArray[np.intp]  # (row,): the last line of each

    def write(self, changes: Changes, path: Path) -> None:
        lines, by_row = self.file.lines.copy(), defaultdict(list)
        for at, change in changes.items():
            quoted = {text: self.dialect.quoted(text) for text in set(change.texts)}
            for row, text in zip(change.rows.tolist(), change.texts, strict=True):
                by_row[row].append((at, quoted[text]))
        for row, new in by_row.items():
            first, end = int(self.lines[row]) - 1, int(self.ends[row])
            whole = "".join(lines[first:end])
            cells = self.dialect.split(content := whole.rstrip("\r\n"))
            for at, text in new:
                cells[at] = cells[at].removesuffix(cells[at].lstrip(" ")) + text
            joined = self.dialect.separator.join(cells) + whole[len(content) :]
            lines[first:end] = [joined] + [""] * (end - first - 1)
        self.file.write(lines, path)


def read(member: Member, stated: Layout) -> Text:
    file = TextFile.read(member, stated.encoding)
    if max(map(len, file.lines)) > MOST_LETTERS:
        raise UsageError(f"A line has over {MOST_LETTERS:,} letters, which is the limit.")
    dialect = Dialect.of(file.lines, stated)
    try:
        return _sheet(member, file, dialect, stated)
    except OpenQuoteError as error:
        problem = f"Line {error.args[0]} of {member} opens a quote that is not closed in its cell."
    unquoted = _sheet(member, file, replace(dialect, quote=""), stated)
    if unquoted.doubts or stated.quote:
        raise UsageError(
            f"{problem} Close it, or remove it. If the cell does span lines, say in a schema "
            "that quote = '\"'."
        )
    unquoted.doubts.append(Doubt(f"{problem} Close it, or take quotes for text.", {"quote": ""}))
    return unquoted


def _sheet(member: Member, file: TextFile, dialect: Dialect, stated: Layout) -> Text:
    sample = islice(dialect.rows(file.lines), SAMPLED + (stated.header or 0))
    head = {first + 1: (end, cells) for first, end, cells in sample if any(cells)}
    if not head:
        raise UsageError(f"{member} has no rows.")
    ((width, _),) = Counter(len(cells) for _, cells in reversed(head.values())).most_common(1)
    check_size(sum(not line.isspace() for line in file.lines) - 1, width)
    layout = with_header(stated, {line: cells for line, (_, cells) in head.items()}, width)
    layout = layout.but(encoding=file.encoding, separator=dialect.separator, quote=dialect.quote)
    start, headings = head[layout.header] if layout.header else (0, None)
    cells, spans, ragged = _body(file.lines, dialect, start, width)
    if stated.quote is None:
        _check_quotes(file.lines, spans, dialect.separator, width)
    sheet = Text(
        name=str(member),
        where=member.where,
        cells=cells,
        headings=headings and _widened(headings, cells),
        lines=spans[:, 0] + 1,
        ends=spans[:, 1],
        layout=layout,
        file=file,
        dialect=dialect,
    )
    if ragged := [row for row in ragged if row[0] + 1 not in (layout.skip or ())]:
        sheet.doubts.append(_ragged_doubt(sheet, ragged))
    if _is_from_r(sheet):
        sheet.declared = dict.fromkeys(range(width), Field(gaps=("NA",)))
    return sheet


def _body(
    lines: list[str], dialect: Dialect, start: int, width: int
) -> tuple[pd.DataFrame, NDArray[np.intp], list[Span]]:
    """Return the cells, each row's span of lines, and the rows of another width."""
    parts, ragged = [], []
    # Flat lists, since one for each row would keep the garbage collector busy.
    flat: list[str] = []
    spans: list[int] = []
    for first, end, cells in dialect.rows(lines, start):
        if len(cells) == width:
            flat += cells
            spans += first, end
        elif any(cells):
            ragged.append((first, end, cells))
        if len(flat) >= CELLS_AT_A_TIME:
            parts.append(_frame(flat, width))
            flat.clear()
    if not spans:
        raise UsageError("It has no rows.")
    frame = pd.concat([*parts, _frame(flat, width)], ignore_index=True)
    return frame, np.array(spans).reshape(-1, 2), ragged


def _frame(flat: list[str], width: int) -> pd.DataFrame:
    return pd.DataFrame({at: pd.array(flat[at::width], TEXT) for at in range(width)})


def _check_quotes(lines: list[str], spans: NDArray[np.intp], separator: str, width: int) -> None:
    """Two stray quotes make one cell of the rows between them, each of which is whole."""
    for first, end in spans[spans[:, 1] - spans[:, 0] > 1]:
        if {line.count(separator) for line in lines[first:end]} == {width - 1}:
            raise OpenQuoteError(first + 1)


def _widened(headings: list[str], cells: pd.DataFrame) -> list[str]:
    """Return a heading for each column. Row names have none, nor has a separator at the end."""
    headings, width = [heading.strip() for heading in headings], cells.shape[1]
    if len(headings) == width - 1:
        return [*headings, ""] if cells[width - 1].eq("").all() else ["", *headings]
    if len(headings) < width or any(headings[width:]):
        raise UsageError(f"Its header has {len(headings)} cells, and most rows have {width}.")
    return headings[:width]


def _ragged_doubt(sheet: Text, ragged: list[Span]) -> Doubt:
    lines = [first + 1 for first, *_ in ragged]
    problem = (
        f"Line {lines[0]} of {sheet.name} has {len(ragged[0][2])} cells, and most have "
        f"{sheet.cells.shape[1]}."
    )
    if len(lines) > 1:
        problem += f" Others that differ: {listed(lines[1:])}."
    remedy = "give it a cell for each column, and quote text that holds the separator."
    if len(lines) > MOST_RAGGED:
        raise UsageError(f"{problem} If a line is a record, {remedy}")
    return Doubt(f"{problem} Skip a note. If a line is a record, {remedy}", {"skip": tuple(lines)})


def _is_from_r(sheet: Text) -> bool:
    """Return whether every text is in quotes but NA, which makes NA the file's own gap."""
    header, between = sheet.layout.header, re.escape(sheet.dialect.separator)
    lines = sheet.file.lines
    if not (header and re.fullmatch(f'"[^"]*"({between}"[^"]*")+\\s*', lines[header - 1])):
        return False
    has_quoted_text = any('"' in line for line in lines[header : header + SAMPLED])
    return has_quoted_text and not any('"NA"' in line for line in islice(lines, header, None))
