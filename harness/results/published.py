"""Records that installed packages publish, to set beside a user's own."""

import gzip
from collections.abc import Sequence
from importlib import metadata, resources
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ..support.progress import say
from .records import Record, latest, read_all

ENTRY_POINTS = "harness.published"  # NAME = "package", where the package's folder holds records
PACKED = "records.json.gz"  # all of a package's records in one file
MARK = "published:"


def published() -> list[Record]:
    """Return every published record, marked so that a user's own run is a separate row."""
    points = metadata.entry_points(group=ENTRY_POINTS)
    folders = [Path(str(resources.files(point.module))) for point in points]
    records = latest(record for folder in folders for record in held_in(folder))
    return [replace(record, model=f"{MARK} {record.model}") for record in records]


def held_in(folder: Path) -> list[Record]:
    """Read a package's records, from its packed file if it has one."""
    if (packed := folder / PACKED).exists():
        return msgspec.json.decode(gzip.decompress(packed.read_bytes()), type=list[Record])
    return read_all(folder)


def is_published(record: Record) -> bool:
    return record.model.startswith(f"{MARK} ")


def on_same_boards(own: Sequence[Record]) -> list[Record]:
    """Return the published records that share a board with one of these."""
    boards = {record.board for record in own}
    return [record for record in published() if record.board in boards]


def with_published(own: Sequence[Record], quietly: bool = False) -> list[Record]:
    """Add the published records of the same boards, which then rank by the published metric."""
    others = on_same_boards(own)
    if not (others or quietly):
        say("No published row has the same task, data, limits and split as these runs.")
    ranking = {record.board: record.rank_by for record in others}
    return [*(replace(one, rank_by=ranking.get(one.board, one.rank_by)) for one in own), *others]
