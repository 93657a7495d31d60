"""Tables in text files: CSV, TSV and ARFF. Whatever is not changed is copied byte for byte."""

import csv
import gzip
import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import clevercsv
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...errors import UsageError
from ...support.files.members import Member
from .layout import SAMPLED, start_of
from .limits import MOST_BYTES, check_size
from .sheets import Changes, Sheet

MARK = "\ufeff"  # of the byte order
SNIFFED_LINES, SNIFFED_LETTERS = 100, 50_000
CELLS_AT_A_TIME = 2**20
ATTRIBUTE = re.compile(r"""(?i)\s*@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))\s*(.*\S)""")

Record = tuple[int, int, list[str]]  # its first line, the line after its last, and its cells


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quotechar: str = '"'
    escapechar: str | None = None

    def records(self, lines: list[str], start: int = 0) -> Iterator[Record]:
        """All but the blank lines, and the comments of ARFF."""
        stream: Iterator[str] = islice(lines, start, None)
        first = start
        if self.escapechar:
            stream = ("" if line.lstrip().startswith("%") else line for line in stream)
        reader = csv.reader(stream, skipinitialspace=True, **vars(self))
        for cells in reader:
            if len(cells) > 1 or (cells and cells[0].strip()):
                yield first, start + reader.line_num, cells
            first = start + reader.line_num

    def fields(self, record: str) -> list[str]:
        """The cells of a record as they are written, with their spaces and quotes."""
        if self.quotechar not in record:
            return record.split(self.delimiter)
        between, quote = re.escape(self.delimiter), self.quotechar
        inside = (r"\\.|" if self.escapechar else "") + f"{quote}{quote}|[^{quote}]"
        cell = f"( *{quote}(?:{inside})*{quote}[^{between}]*|[^{between}]*){between}"
        return re.findall(cell, record + self.delimiter, re.DOTALL)

    def quoted(self, text: str) -> str:
        quote, escape = self.quotechar, self.escapechar
        if not set(text) & {self.delimiter, quote, "\n", "\r", *(" %\\{" if escape else "")}:
            return text
        text = text.replace(escape, 2 * escape) if escape else text
        return quote + text.replace(quote, (escape or quote) + quote) + quote


@dataclass(eq=False, kw_only=True)
class Text(Sheet):
    lines: list[str]
    dialect: Dialect
    spans: NDArray[np.intp]  # (row, 2): each row's first line, and the line after its last
    mark: str
    attributes: list[int] = field(default_factory=list)  # the line of each, in ARFF

    def write(self, changes: Changes, path: Path, numeric: bool) -> None:
        lines, by_row = self.lines.copy(), defaultdict(list)
        for at, change in changes.items():
            spelled = {text: self.dialect.quoted(text) for text in set(change.texts)}
            for row, text in zip(change.rows.tolist(), change.texts, strict=True):
                by_row[row].append((at, spelled[text]))
            if (
                numeric
                and self.attributes
                and (found := ATTRIBUTE.match(lines[self.attributes[at]]))
            ):
                lines[self.attributes[at]] = f"{found.string[: found.start(4)]} numeric\n"
        for row, cells in by_row.items():
            first, end = self.spans[row].tolist()
            whole = "".join(lines[first:end])
            fields = self.dialect.fields(record := whole.rstrip("\r\n"))
            for at, text in cells:
                fields[at] = fields[at][: len(fields[at]) - len(fields[at].lstrip(" "))] + text
            joined = self.dialect.delimiter.join(fields) + whole[len(record) :]
            lines[first:end] = [joined] + [""] * (end - first - 1)
        content = (self.mark + "".join(lines)).encode()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(content) if path.suffix.lower() == ".gz" else content)


def read(member: Member, header: bool = False) -> Text:
    """A file's table. With `header`, its first row is known to be one."""
    text = _decoded(member)
    lines = io.StringIO(text.removeprefix(MARK), newline="").readlines()
    known: Any = {"name": str(member), "lines": lines, "mark": MARK * text.startswith(MARK)}
    if ".arff" in member.file.lower():
        return _arff(known)
    sample = "".join(islice(filter(str.strip, lines), SNIFFED_LINES))[:SNIFFED_LETTERS]
    sniffed = clevercsv.Sniffer().sniff(sample, ",;\t|")
    dialect = Dialect((sniffed and sniffed.delimiter) or ",")
    head = [one for one in islice(dialect.records(lines), SAMPLED) if any(one[2])]
    if len(head) < 2:
        raise UsageError(f"{member} has no rows.")
    rows = [cells for *_, cells in head]
    ((width, _),) = Counter(map(len, rows[::-1])).most_common(1)
    start, header = (0, True) if header else start_of(rows, width)
    headings = [cell.strip() for cell in rows[start]] if header else None
    body = _body(str(member), lines, dialect, head[start][1] if header else head[start][0], width)
    return Text(**known, **body, dialect=dialect, headings=headings)


def _decoded(member: Member) -> str:
    with member.open() as raw, gzip.open(raw) if member.suffix == ".gz" else raw as stream:
        content = stream.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise UsageError(f"{member} is over {MOST_BYTES >> 30} GiB, which is the limit.")
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{member} is not UTF-8 at line {line}. Save it as CSV UTF-8.") from None


def _arff(known: dict[str, Any]) -> Text:
    name, lines = known["name"], known["lines"]
    starts = (at for at, line in enumerate(lines, 1) if line.strip().lower().startswith("@data"))
    start = next(starts, 0)
    found = {at: one for at, line in enumerate(lines[:start]) if (one := ATTRIBUTE.match(line))}
    sample = "".join(line for line in lines[start : start + SAMPLED] if not line.startswith("%"))
    if not found or sample.lstrip().startswith("{"):
        raise UsageError(f"{name} needs @attribute lines, and @data that is not sparse.")
    dialect = Dialect(",", max("'\"", key=sample.count), "\\")
    return Text(
        **known,
        **_body(name, lines, dialect, start, len(found)),
        dialect=dialect,
        headings=[one[1] or one[2] or one[3] for one in found.values()],
        declared={at for at, one in enumerate(found.values()) if one[4].startswith("{")},
        typed=True,
        attributes=list(found),
    )


def _body(name: str, lines: list[str], dialect: Dialect, start: int, width: int) -> dict[str, Any]:
    """The cells and their spans, read in parts: Python's own strings take ten times the room."""
    check_size(len(lines) - start, width)
    records, parts, spans = dialect.records(lines, start), [], []
    while some := list(islice(records, CELLS_AT_A_TIME // width)):
        some = [one for one in some if len(one[2]) == width or any(one[2])]
        for first, _, cells in (one for one in some if len(one[2]) != width):
            raise UsageError(
                f"Line {first + 1} of {name} has {len(cells)} cells, and most have {width}. "
                "Remove any note below the table, and quote text that holds the separator."
            )
        parts.append(pd.DataFrame([cells for *_, cells in some], dtype="string[pyarrow]"))
        spans.append(np.array([one[:2] for one in some], np.intp).reshape(-1, 2))
    if not parts:
        raise UsageError(f"{name} has no rows.")
    return {"cells": pd.concat(parts, ignore_index=True), "spans": np.concatenate(spans)}
