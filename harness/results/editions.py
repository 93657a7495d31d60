"""What a folder remembers of the suites that ran into it, so as to draw their pages again."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec

from ..errors import UsageError
from ..support.folders import slug, write_atomically
from .boards import Board, in_suite_order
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


def read_all(folders: Sequence[Path]) -> dict[str, Edition]:
    """Return the editions of several folders. Of two with one name, the earlier folder's counts."""
    found: dict[str, Edition] = {}
    for folder in filter(Path.is_dir, folders):
        found = read(folder) | found
    return found


def whole_of(editions: dict[str, Edition]) -> Suite | None:
    """Return the suite that includes others, if there is one."""
    return next((edition.suite for edition in editions.values() if edition.suite.parts), None)


def boards_by_suite(editions: dict[str, Edition], found: list[Board]) -> dict[str, list[Board]]:
    """Put each board under the first suite that has it, and any others under the empty name."""
    whole, left, grouped = whole_of(editions), list(found), {}
    for name in dict.fromkeys([*(whole.parts if whole else ()), *editions]):
        if edition := editions.get(name):
            own = {board for board, _ in edition.rows}
            grouped[name] = in_suite_order([b for b in left if b.first.board in own], edition.suite)
            left = [board for board in left if board.first.board not in own]
    return grouped | ({"": left} if left else {})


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
