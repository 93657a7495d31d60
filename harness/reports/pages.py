"""Writes and checks the Markdown pages and the pictures of a results folder."""

import difflib
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import msgspec

from ..errors import UsageError
from ..results import editions, private
from ..results.boards import Board, boards, in_suite_order
from ..results.records import Record, folder_of
from ..support.folders import write_atomically
from . import drawing, index, latex, leaderboard, suite_page
from .drawing import Part
from .looks import looks_of
from .summary import Sheet
from .trends import trends

HTML = "index.html"
PAGE = "leaderboard.md"
BOARD_PAGE = "README.md"  # shown with the board's records by those who host repositories

# The files whose names a user may have taken, and what shows that they are ours.
SIGNS = {
    PAGE: rb"\A# Leaderboard\s*(\Z|## .*\s+.*Protocol \w{8}\. Ranked by)"
    rb"|\A# Leaderboard\s+## Across datasets\s[\s\S]*Protocol \w{8}\. Ranked by"
    rb"|\| board +\| dataset +\| trained on",
    HTML: rb'<meta name="generator" content="harness">',
    index.COVER: rb"tEXtSource",
}
# The files that are written only while certain records or suites are there, and their signs.
PASSING_SIGNS = {
    f"figures/*-{'[0-9a-f]' * 8}.png": rb"tEXtSource\0[0-9a-f]{20}",
    "figures/summary-*.tex": rb"\A% Written by harness",
    index.COVER: SIGNS[index.COVER],
    f"*/{BOARD_PAGE}": rb"The records are the JSON files in this folder\. \[All boards\]\S+\s*\Z",
    "suite-*/overview.md": rb"is a 95% interval\..*\s+## Boards",
    "suite-*/reproduction.md": rb"is a 95% interval\..*\s+## Boards",
}

Content = str | Mapping[str, Part]  # a text, or each row's part of a picture


class View(msgspec.Struct, frozen=True):
    """The options with which a page shows its records."""

    rank_by: str | None = None
    beside_published: bool = False


def publish(
    records: list[Record], folder: Path, rank_by: str | None = None, others: Sequence[Path] = ()
) -> str:
    """Bring a folder's Markdown and pictures up to date, and return its first page.

    The suites that ran into the folders `others` get their pages here too.
    """
    found = boards([private.with_pictures(record, folder) for record in records], rank_by)
    contents, looks = _contents(found, folder, rank_by, others), looks_of(found)
    check_free(folder, contents)
    for name, content in contents.items():
        path = folder / name
        if isinstance(content, str):
            if _problems(path, content):
                write_atomically(path, content.encode())
        elif parts := drawing.drawable(content):
            if _is_private(name):
                private.folder(folder)
            if not all(drawing.shows(one, parts, looks) for one in _both_formats(path)):
                pdf, png = drawing.draw(parts, looks, ["pdf", "png"])
                write_atomically(path.with_suffix(".pdf"), pdf)
                write_atomically(path, png)
    for path in list(_left_over(folder, contents)):
        path.unlink(missing_ok=True)
    return str(contents[PAGE])


def check_free(folder: Path, names: Collection[str] = (PAGE,)) -> None:
    """Refuse a folder in which a page would replace a file of the user's own."""
    for name, sign in SIGNS.items():
        path = folder / name
        if name in names and path.is_file() and not re.search(sign, path.read_bytes()):
            raise UsageError(
                f"{path} was not written by harness, and would be replaced. "
                "Rename it, or give another --out."
            )


def disagreements(
    records: list[Record], folder: Path, rank_by: str | None = None, others: Sequence[Path] = ()
) -> list[str]:
    """Return lines that say how a folder's Markdown and pictures differ from the records."""
    contents = _contents(boards(records, rank_by), folder, rank_by, others)
    public = (name for name in contents if not _is_private(name))
    lines = [line for name in public for line in _problems(folder / name, contents[name])]
    return lines + [f"{path} shows records that are gone." for path in _left_over(folder, contents)]


def _left_over(folder: Path, contents: Collection[str]) -> Iterator[Path]:
    """Yield the pages and pictures that the harness once wrote, and the records no longer give."""
    for pattern, sign in PASSING_SIGNS.items():
        for path in sorted(folder.glob(pattern)):
            is_wanted = path.relative_to(folder).as_posix() in contents
            if not is_wanted and re.search(sign, path.read_bytes()):
                files = _both_formats(path) if path.suffix == ".png" else [path]
                yield from filter(Path.exists, files)


def _both_formats(picture: Path) -> list[Path]:
    return [picture, picture.with_suffix(".pdf")]


def _contents(
    found: list[Board], folder: Path, rank_by: str | None, others: Sequence[Path]
) -> dict[str, Content]:
    """Return each page and picture by path. The first page comes last, so its links always work."""
    records = [run for board in found for run in board.records]
    suites, whole = editions.read_all([folder, *others]), editions.whole_of(editions.read(folder))
    contents: dict[str, Content] = {trend.path: trend.parts for trend in trends(found, rank_by)}
    link = _own_page if whole else _heading
    for board in found:
        contents |= leaderboard.pictures(board, rank_by)
        if whole:
            contents[link(board)] = leaderboard.board_page(board, rank_by, f"../{PAGE}")
    for name, edition in suites.items():
        if edition.suite.has_page:
            own = boards(edition.select(records))
            ranked = suite_page.sheets(name, edition, own)
            page = suite_page.render(edition, own, ranked, lambda b: f"../{link(b)}")
            contents |= _files_of(ranked.values()) | {edition.page(name): page}
    if whole:
        found = in_suite_order(found, whole)
    contents |= _files_of(sheets := leaderboard.sheets_of(found, rank_by))
    if not whole:
        return contents | {PAGE: leaderboard.page(found, sheets, rank_by)}
    if cover := index.cover(found, rank_by):
        contents[index.COVER] = cover
    return contents | {PAGE: index.render(whole, suites, found, sheets, rank_by, link)}


def _files_of(sheets: Iterable[Sheet]) -> dict[str, Content]:
    """Return the diagram and the LaTeX of each summary that has several datasets."""
    files: dict[str, Content] = {}
    for sheet in sheets:
        if drawn := sheet.diagram:
            files |= {
                f"{sheet.stem}.png": {"": drawn},
                f"{sheet.stem}.tex": latex.document([sheet]),
            }
    return files


def _is_private(path: str) -> bool:
    return path.startswith(f"{private.FOLDER}/")


def _own_page(board: Board) -> str:
    return f"{folder_of(board.first)}/{BOARD_PAGE}"


def _heading(board: Board) -> str:
    """Return the link to a board's heading on the first page."""
    anchor = re.sub(r"[^\w -]", "", board.title.lower()).replace(" ", "-")
    return f"{PAGE}#{anchor}"


def _problems(path: Path, content: Content) -> list[str]:
    """Return lines that say how a file differs from its content, or none if it agrees."""
    if not path.exists():
        return [f"{path} is missing."]
    if not isinstance(content, str):
        present = filter(Path.exists, _both_formats(path))  # a repository may leave out the PDFs
        return [f"{one} is out of date." for one in present if not drawing.shows(one, content)]
    sides = path.read_text("utf-8", errors="replace").splitlines(), content.splitlines()
    return list(difflib.unified_diff(*sides, str(path), "the records", n=0, lineterm=""))
