"""Puts records into a results folder, and draws its pages."""

import functools
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ..errors import UsageError
from ..reports import pages, site
from ..reports.contrasts import Sources
from ..results import answers, editions, private, records
from ..results.editions import Edition
from ..results.records import Record
from ..support.folders import locked, writing_to
from ..support.progress import say
from .readers import kinds_in
from .registry import Registry
from .request import Plugins


def check_folder(out: Path) -> list[Record]:
    """Find out now, not after training, if results cannot be written or read back."""
    with writing_to(out):
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=out, prefix=".", buffering=0) as probe:
            probe.write(b"A full disk still has room for an empty file.")
    editions.read(out)
    pages.check_free(out)
    return records.read_all(out)


def store(whole: Record, answered: bytes | None, out: Path) -> Record:
    """Write a record, and return it as it is stored: with nothing that shows private data."""
    record = private.publishable(whole)
    try:
        with writing_to(out):
            private.keep(whole, out)
            records.write(record, out)
            answers.store(answered, record, out)
    except UsageError:
        say(f"This record was not stored. Save it as a .json file:\n{record.to_json()}")
        raise
    for name, error in whole.lost.items():
        say(f"The metric {name} failed, and has no column: {error}")
    return record


def publish(out: Path, made: dict[str, Edition], plugins: Plugins) -> list[Record]:
    """Draw a folder's pages, and return its records."""
    # Read under the lock, so that the last page written has seen every command's records.
    with writing_to(out), locked(out / ".lock", f"Waiting for another command to draw {out}"):
        if made:
            editions.remember(out, made)
        everything = records.read_all(out)
        site.publish(everything, sources_of([out], plugins), out, pages.View())
    say(f"Records, pictures and {pages.PAGE} are in {out}")
    for name, edition in made.items():
        if edition.suite.has_page:
            say(f"The page of {name} is {out / edition.page(name)}")
    return everything


def sources_of(folders: Sequence[Path], plugins: Plugins) -> Sources:
    """Return what pages draw on. The plugins are loaded only if a page pictures an example."""
    registry = functools.cache(lambda: Registry(plugins.plugins))
    return Sources(folders, lambda: {kind.name: kind.examples for kind in kinds_in(registry())})
