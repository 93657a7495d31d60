"""How a text file separates and quotes its cells."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Self

import clevercsv

from ..schema import Layout

SNIFFED_LINES, SNIFFED_LETTERS = 100, 50_000

Span = tuple[int, int, list[str]]  # a row's first line from 0, the one after its last, its cells


class OpenQuoteError(Exception):
    """A quote swallows the rows below it. The argument is its line."""


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'
    escape: str = ""

    @classmethod
    def of(cls, lines: list[str], stated: Layout) -> Self:
        """Return the dialect that CleverCSV finds, where the schema states none."""
        below_titles = islice(lines, max((stated.header or 0) - 1, 0), None)
        some = list(islice(filter(str.strip, below_titles), SNIFFED_LINES))
        sample = "".join(some)[:SNIFFED_LETTERS]
        found = clevercsv.Sniffer().sniff(sample, stated.separator or ",;\t|")
        separator = stated.separator or (found and found.delimiter) or ","
        if not stated.separator and 2 * sum(separator in line for line in some) < len(some):
            separator, found = " ", clevercsv.Sniffer().sniff(sample, " ")
        quote = "'" if found and found.quotechar == "'" else '"'
        if found and separator == "\t" and not found.quotechar and quote in sample:
            quote = ""  # tabs need no quotes, so one among them may be an inch
        escape = "\\" if found and found.escapechar == "\\" else ""
        return cls(separator, quote if stated.quote is None else stated.quote, escape)

    def rows(self, lines: list[str], start: int = 0) -> Iterator[Span]:
        """Yield the rows from a line on. An empty line is no row."""
        reader = csv.reader(
            islice(lines, start, None),
            delimiter=self.separator,
            quotechar=self.quote or None,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=self.escape or None,
            skipinitialspace=True,
        )
        first = start
        try:
            for cells in reader:
                end = start + reader.line_num
                if end - first > 1 and not self._closes_its_quotes("".join(lines[first:end])):
                    raise OpenQuoteError(first + 1)
                if len(cells) > 1 or (cells and cells[0].strip()):
                    yield first, end, cells
                first = end
        except csv.Error:  # a cell is too long
            if start + reader.line_num - first > 1:
                raise OpenQuoteError(first + 1) from None
            raise

    def split(self, row: str) -> list[str]:
        """Return the cells of a row as they are written, with their spaces and quotes."""
        if self.separator != " " and not any(
            one and one in row for one in (self.quote, self.escape)
        ):
            return row.split(self.separator)
        between = re.escape(self.separator)
        plain = rf"(?:\\.|[^{between}])*" if self.escape else f"[^{between}]*"
        cell = f"( *(?:{self._quoted_cell})?{plain}){between}"
        return re.findall(cell, row + self.separator, re.DOTALL)

    def quoted(self, text: str) -> str:
        """Return a cell's text as it must be written."""
        if self.escape:
            text = text.replace(self.escape, 2 * self.escape)
        if not self.quote and set(text) & {self.separator, "\n", "\r"}:
            raise ValueError(f"{text!r} needs quotes, and the file has none")
        if not (self.quote and set(text) & {self.separator, self.quote, "\n", "\r"}):
            return text
        inside = text.replace(self.quote, (self.escape or self.quote) + self.quote)
        return self.quote + inside + self.quote

    @property
    def _quoted_cell(self) -> str:
        quote, escaped = re.escape(self.quote), r"\\.|" if self.escape else ""
        return f"{quote}(?:{escaped}{quote}{quote}|[^{quote}])*+{quote}" if quote else ""

    def _closes_its_quotes(self, row: str) -> bool:
        """Return whether each quoted cell ends with its quote, and not with some later one."""
        cells = (cell.strip() for cell in self.split(row.rstrip("\r\n")))
        quoted = (cell for cell in cells if self.quote and cell.startswith(self.quote))
        return all(re.fullmatch(self._quoted_cell, cell, re.DOTALL) for cell in quoted)
