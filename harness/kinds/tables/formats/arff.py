"""Tables in Weka's ARFF, whose header declares the columns. Only changed cells are rewritten."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ....errors import UsageError
from ....support.files.members import Member
from ..cells import TEXT, name_of
from ..limits import check_size
from ..schema import Field
from .decoding import TextFile
from .sheets import Changes, Sheet

# A quoted text, a comment, a brace, a word, or a quote that is never closed.
TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|%.*|[{}]|[^\s,%{}'"]+|['"]""")
ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
NUMERIC = ("numeric", "real", "integer")
CARRIED = {"date": "dates", "string": "free text"}
GAP = "?"


@dataclass(frozen=True)
class Attribute:
    line: int  # counted from 0
    name: str  # as it is written
    field: Field
    zero: str  # what a sparse row means by leaving it out


@dataclass(eq=False, kw_only=True)
class Arff(Sheet):
    file: TextFile
    attributes: list[Attribute]

    def write(self, changes: Changes, path: Path) -> None:
        lines = self.file.lines.copy()
        by_line: dict[int, dict[int, str]] = defaultdict(dict)
        for at, change in changes.items():
            attribute = self.attributes[at]
            if change.replaces:
                lines[attribute.line] = f"@attribute {attribute.name} numeric\n"
            elif allowed := attribute.field.categories:
                for text in set(map(name_of, change.texts)) - set(allowed):
                    raise ValueError(f"{attribute.name} does not declare {text!r}")
            for line, text in zip(self.lines[change.rows].tolist(), change.texts, strict=True):
                by_line[line - 1][at] = _quoted(text)
        for line, new in by_line.items():
            lines[line] = self._rewritten(lines[line], new)
        self.file.write(lines, path)

    def _rewritten(self, line: str, new: dict[int, str]) -> str:
        tokens = list(TOKEN.finditer(line))
        if tokens[0][0] == "{":  # a sparse row is written out in full
            cells = _cells(_tokens(line), self.attributes)
            rest = line[next(token for token in tokens if token[0] == "}").end() :]
            return ",".join(new.get(at, cell) for at, cell in enumerate(cells)) + rest
        for at in sorted(new, reverse=True):
            line = line[: tokens[at].start()] + new[at] + line[tokens[at].end() :]
        return line


def read(member: Member) -> Arff:
    file = TextFile.read(member)
    attributes, start = _header(file.lines)
    check_size(len(file.lines) - start, len(attributes))
    rows = {}
    for number, line in enumerate(file.lines[start:], start + 1):
        if tokens := _tokens(line):
            rows[number] = _cells(tokens, attributes)
            if len(rows[number]) != len(attributes) or {"'", '"'} & set(tokens):
                raise UsageError(
                    f"Line {number} of {member} needs {len(attributes)} cells, with {GAP} for a "
                    "gap, and closed quotes around any text with a space or a comma."
                )
    if not (rows and attributes):
        raise UsageError(f"{member} needs @attribute lines, and rows below @data.")
    written = pd.DataFrame(list(rows.values()), dtype=TEXT)
    return Arff(
        name=str(member),
        where=member.where,
        cells=pd.DataFrame({at: _column(written[at], one) for at, one in enumerate(attributes)}),
        headings=[_unquoted(one.name) for one in attributes],
        lines=np.array(list(rows)),
        declared={at: one.field for at, one in enumerate(attributes)},
        typed=True,
        file=file,
        attributes=attributes,
    )


def _header(lines: list[str]) -> tuple[list[Attribute], int]:
    """Return the attributes, and the line from 0 at which the rows start."""
    attributes: list[Attribute] = []
    for at, line in enumerate(lines):
        match _tokens(line):
            case [word, *_] if word.lower() == "@data":
                return attributes, at + 1
            case [word, name, "{", *values, "}"] if word.lower() == "@attribute" and values:
                names = tuple(dict.fromkeys(name_of(_unquoted(value)) for value in values))
                field = Field(kind="category", categories=names)
                attributes.append(Attribute(at, name, field, values[0]))
            case [word, name, kind, *_] if word.lower() == "@attribute":
                if kind.lower() not in (*NUMERIC, *CARRIED):
                    raise UsageError(f"Line {at + 1} declares a type that is not read: {kind}.")
                reason = CARRIED.get(kind.lower())
                field = Field(kind="carried", reason=reason) if reason else Field()
                attributes.append(Attribute(at, name, field, "0"))
    return attributes, len(lines)


def _tokens(line: str) -> list[str]:
    tokens = TOKEN.findall(line)
    return tokens[:-1] if tokens and tokens[-1].startswith("%") else tokens


def _cells(tokens: list[str], attributes: list[Attribute]) -> list[str]:
    """Return a row's cells as they are written, without the weight that may follow in braces."""
    if tokens[0] != "{":
        return tokens[:-3] if tokens[-3::2] == ["{", "}"] else tokens
    cells, pairs = [one.zero for one in attributes], tokens[1 : tokens.index("}")]
    for at, value in zip(pairs[::2], pairs[1::2], strict=True):
        cells[int(at)] = value
    return cells


def _column(written: pd.Series, attribute: Attribute) -> pd.Series:
    texts = written.map({cell: _unquoted(cell) for cell in written.unique()}).mask(written == GAP)
    if attribute.field.kind:
        return texts.astype(TEXT)
    try:
        return texts.astype(float)
    except ValueError as error:
        raise UsageError(f"The attribute {attribute.name} is numeric: {error}.") from None


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda escape: ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _quoted(text: str) -> str:
    if re.fullmatch(r"""[^\s,%{}'"\\]+""", text) and text != GAP:
        return text
    escapes = {"\\": "\\\\", "'": "\\'"} | {sign: f"\\{letter}" for letter, sign in ESCAPES.items()}
    return "'" + "".join(escapes.get(letter, letter) for letter in text) + "'"
