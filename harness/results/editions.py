"""What a folder remembers of the suites that ran into it, so as to draw their pages again."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from ..errors import UsageError
from ..support.folders import slug, write_atomically
from .published import is_published, on_same_boards
from .records import Record
from .suites import Suite

FILE = ".suites.json"  # hidden, or it would be read as a record


class Edition(msgspec.Struct, frozen=True):
    """A suite as it ran into a folder: its settings, and the rows that belong on its page."""

    suite: Suite
    changes: dict[str, Any]  # the settings in which the call departed from the suite
    rows: frozenset[tuple[str, str]]  # by board and row
    beside_published: bool = False  # whether it has run with --published

    def select(self, records: Iterable[Record]) -> list[Record]:
        """Return the records of its page: its own, and outside or published ones on its boards."""
        boards = {board for board, _ in self.rows}
        chosen = [
            one
            for one in records
            if (one.board, one.row) in self.rows
            or (one.board in boards and (one.outside or is_published(one)))
        ]
        if self.beside_published and not any(map(is_published, chosen)):
            return chosen + on_same_boards(chosen)
        return chosen

    def page(self, name: str) -> str:
        """Return the path of the suite's page within its folder."""
        return f"{slug('suite', name)}/{'reproduction' if self.suite.published else 'overview'}.md"


def read(folder: Path) -> dict[str, Edition]:
    """Return a folder's editions by the names of their suites."""
    path = folder / FILE
    try:
        return msgspec.json.decode(path.read_bytes(), type=dict[str, Edition])
    except FileNotFoundError:
        return {}
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise UsageError(f"{path} is damaged ({error}). Delete it; no score is lost.") from None


def remember(folder: Path, fresh: dict[str, Edition]) -> None:
    """Store editions. A suite may run in parts, whose rows add up if the calls change it alike."""
    editions = read(folder)
    for name, edition in fresh.items():
        if (earlier := editions.get(name)) and earlier.beside_published:
            edition = msgspec.structs.replace(edition, beside_published=True)
        if earlier and earlier.changes == edition.changes:
            edition = msgspec.structs.replace(edition, rows=earlier.rows | edition.rows)
        editions[name] = edition
    # Only these two are sorted: a suite's parts stay in the order that it includes them.
    stored = {
        name: msgspec.structs.asdict(editions[name]) | {"rows": sorted(editions[name].rows)}
        for name in sorted(editions)
    }
    content = msgspec.json.format(msgspec.json.encode(stored), indent=1)
    write_atomically(folder / FILE, content + b"\n")
