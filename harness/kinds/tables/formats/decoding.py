"""From a file to its lines of text, and back to the same bytes."""

import gzip
import io
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import charset_normalizer

from ....errors import UsageError
from ....support.files.members import Member
from ..limits import MOST_ROWS, check_bytes

ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # Excel saves all three
BYTE_ORDER_MARK = "\ufeff"
BLOCK = 2**20
MOST_LINES = 2 * MOST_ROWS + 1000  # since some programs leave an empty line after each row


@dataclass(frozen=True)
class TextFile:
    """The `lines` of a file, with their ends, and the `prefix` that came before them."""

    lines: list[str]
    encoding: str
    prefix: str

    @classmethod
    def read(cls, member: Member, encoding: str | None = None) -> Self:
        content = _unpacked(member)
        encoding = encoding or _encoding(content)
        try:
            lines = io.TextIOWrapper(io.BytesIO(content), encoding, newline="").readlines() or [""]
        except (UnicodeError, LookupError) as error:
            raise UsageError(f"{member} is not in the encoding {encoding}: {error}.") from None
        for number in (number for number, line in enumerate(lines, 1) if "\0" in line):
            raise UsageError(f"Line {number} of {member} has a NUL byte, which is no text.")
        prefix = BYTE_ORDER_MARK if lines[0].startswith(BYTE_ORDER_MARK) else ""
        lines[0] = lines[0].removeprefix(prefix)
        return cls(lines, encoding, prefix)

    def write(self, lines: list[str], path: Path) -> None:
        """Store other lines in the same way."""
        content = (self.prefix + "".join(lines)).encode(self.encoding)
        path.write_bytes(gzip.compress(content) if path.suffix.lower() == ".gz" else content)


def _encoding(content: bytes) -> str:
    """Return the first of the encodings that fits, however odd the text looks in it."""
    fitting = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=math.inf)
    if not fitting:
        raise UsageError(
            "It is not in UTF-8, UTF-16 or Windows-1252. Save it as CSV UTF-8, or name its "
            'encoding in a schema, such as encoding = "cp1250".'
        )
    return min((one.encoding for one in fitting), key=ENCODINGS.index).replace("utf_", "utf-")


def _unpacked(member: Member) -> bytes:
    """Return a file's content. It is measured as it comes, to refuse it before memory runs out."""
    content, lines = io.BytesIO(), 0
    with member.open() as raw, gzip.open(raw) if member.suffix == ".gz" else raw as stream:
        while block := stream.read(BLOCK):
            content.write(block)
            check_bytes(content.tell(), member.size)
            if (lines := lines + max(block.count(b"\n"), block.count(b"\r"))) > MOST_LINES:
                raise UsageError(f"It has too many rows, and the limit is {MOST_ROWS:,}.")
    return content.getvalue()
