"""A dataset as it was read, with the line that says so, whatever its kind."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..contract.splits import Split
from ..support.files.places import Place
from ..support.progress import Progress
from .images import finding, loading, summary
from .reading import OF_IMAGES, OF_TABLES, Reading
from .tables.table import Table


@dataclass(frozen=True)
class Found:
    """Two splits.

    Attributes:
        given: Whether the user made them, and so may have put an example in both.
        notes: Sentences about what was read.
        listing: A table, with its headings first, of what each file or column was taken for.
    """

    train: Split
    test: Split
    given: bool = False
    notes: Sequence[str] = ()
    listing: Sequence[Sequence[str]] = ()


def read(source: str | Any, reading: Reading, progress: Progress) -> Found:
    """The user's files at a path, or a DataFrame."""
    source = Place.of(source, "--dataset") if isinstance(source, str) else source
    if is_table(source):
        from .tables.loading import load

        loaded = load(source, reading)
        listing = [["column", "kind", "unknown", "values"], *loaded.rows()]
        found = Found(*loaded.splits(), len(loaded.sheets) > 1, loaded.notes(), listing)
    else:
        contents = finding.find(source, reading)
        train, test = loading.load_splits(contents, reading, progress)
        listing = [["taken for", "count", "names", "stored as"], *summary.rows(contents)]
        found = Found(train, test, bool(contents.stacks[0].part), summary.notes(contents), listing)
    own = "It names no parts, so a fixed sixth is the test part." * (not found.given)
    return replace(found, notes=[own, *found.notes])


def is_table(source: Place | Any) -> bool:
    return not isinstance(source, Place) or source.holds_tables


def adjusted(train: Split, test: Split, reading: Reading) -> Found:
    """A plugin's dataset, as the options for reading change it."""
    if not isinstance(train.examples, Table):
        reading.refuse(OF_TABLES, "tables, and these are images")
        train, test = loading.adjusted([train, test], reading)
        return Found(train, test)
    reading.refuse(OF_IMAGES, "images, and this is a table")
    if not (reading.ignore or reading.category):
        return Found(train, test)
    import pandas as pd

    from .tables.loading import load

    parts: list[Any] = [train.examples, test.examples]
    whole = load(pd.concat([part.to_pandas() for part in parts]), reading).table
    return Found(Split(whole[: len(train)], train.labels), Split(whole[len(train) :], test.labels))
