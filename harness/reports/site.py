"""Writes or checks all that a folder shows: its Markdown, its pictures and any HTML page."""

from collections.abc import Sequence
from pathlib import Path

from ..results.published import with_published
from ..results.records import Record
from . import html, pages
from .contrasts import Sources
from .pages import View


def publish(own: list[Record], sources: Sources, out: Path, view: View) -> str:
    """Bring the pages in `out` up to date with the records of `sources`. Return the first page."""
    records, others = _inputs(own, sources, view)
    first_page = pages.publish(records, out, view.rank_by, others)
    html.refresh(own, sources, out)
    return first_page


def disagreements(own: list[Record], sources: Sources, out: Path, view: View) -> list[str]:
    """Return lines that say how the pages in `out` differ from what `publish` would leave."""
    records, others = _inputs(own, sources, view)
    return pages.disagreements(records, out, view.rank_by, others) + stale_html(own, sources, out)


def stale_html(own: list[Record], sources: Sources, out: Path) -> list[str]:
    """Return a line that names a folder's HTML page, if it has one and that is stale."""
    path = out / pages.HTML
    return [f"{path} is out of date."] if html.is_stale(path, own, sources) else []


def _inputs(own: list[Record], sources: Sources, view: View) -> tuple[list[Record], Sequence[Path]]:
    """Return the records of a view, and the folders whose suites it ranks among published rows."""
    if view.beside_published:
        return with_published(own), [folder for folder in sources.folders if folder.is_dir()]
    return own, []
