"""Markdown in which users' text stays text."""

import re
from collections.abc import Sequence

from tabulate import tabulate

# An underscore inside a word is never markup, so `mse_mean` stays readable in a terminal.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])")


def text(raw: object) -> str:
    """Escape any text onto one line that is safe in a table cell, a heading or a link."""
    printable = "".join(char if char.isprintable() else " " for char in str(raw))
    return _MARKUP.sub(r"\\\g<0>", " ".join(printable.split()))


def link(label: object, target: str) -> str:
    return f"[{text(label)}]({target})"


def table(headers: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Return a Markdown table of cells that are escaped already."""
    return tabulate(rows, headers, tablefmt="github", disable_numparse=True)


def stressed(first: str, rest: str) -> str:
    """Return a sentence whose first words are bold."""
    return f"**{text(first)}** {text(rest)}"


def glossary(entries: Sequence[tuple[str, str]]) -> str:
    """Return a list of terms with their meanings. Commas part the terms of one entry."""
    return "\n".join(
        f"- **{text(term).replace(', ', '**, **')}**: {text(words)}" for term, words in entries
    )
