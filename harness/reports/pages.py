"""All the pages and pictures of a results folder: what they are, writing them, checking them."""

import difflib
import re
from collections.abc import Collection
from pathlib import Path

from ..contract.figures import Figure
from ..errors import UsageError
from ..results import editions, private
from ..results.boards import Board, boards, in_suite_order
from ..results.records import Record, folder_of
from ..support.folders import write_atomically
from . import drawing, index, leaderboard, suite_page
from .looks import looks_of
from .trends import trends

HTML = "index.html"
PAGE = "leaderboard.md"
BOARD_PAGE = "README.md"  # shown with the board's records by those who host repositories

# The files whose names a user may have taken, and what shows that they are ours.
SIGNS = {
    PAGE: rb"\A# Leaderboard\s*(\Z|## .*\s+.*Protocol \w{8}\. Ranked by)"
    rb"|\| board +\| dataset +\| trained on",
    HTML: rb'<meta name="generator" content="harness">',
    index.COVER: rb"tEXtSource",
}

Content = str | dict[str, Figure]  # Markdown, or each row's part of a picture


def publish(records: list[Record], folder: Path, rank_by: str | None = None) -> str:
    """Bring a folder's pages and pictures up to date, and return its first page."""
    found = boards([private.with_pictures(record, folder) for record in records], rank_by)
    contents, looks = _contents(found, folder, rank_by), looks_of(found)
    check_free(folder, contents)
    for name, content in contents.items():
        path = folder / name
        if isinstance(content, str):
            if _problems(path, content):
                write_atomically(path, content.encode())
        elif parts := drawing.drawable(content):
            if _is_private(name):
                private.folder(folder)
            if not (drawing.shows(path, parts, looks) and path.with_suffix(".pdf").exists()):
                pdf, png = drawing.draw(parts, looks, ["pdf", "png"])
                write_atomically(path.with_suffix(".pdf"), pdf)
                write_atomically(path, png)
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


def disagreements(records: list[Record], folder: Path, rank_by: str | None = None) -> list[str]:
    """Lines that say how the pages and pictures in a folder differ from what the records give."""
    contents = _contents(boards(records, rank_by), folder, rank_by)
    public = (name for name in contents if not _is_private(name))
    return [line for name in public for line in _problems(folder / name, contents[name])]


def _contents(found: list[Board], folder: Path, rank_by: str | None) -> dict[str, Content]:
    """Each page and picture by path. The first page comes last, so that its links always work."""
    records, suites = [run for board in found for run in board.records], editions.read(folder)
    whole = next((edition.suite for edition in suites.values() if edition.suite.parts), None)
    contents: dict[str, Content] = {trend.path: trend.parts for trend in trends(found, rank_by)}
    link = _own_page if whole else _heading
    for board in found:
        contents |= leaderboard.pictures(board, rank_by)
        if whole:
            contents[link(board)] = leaderboard.board_page(board, rank_by, f"../{PAGE}")
    for name, edition in suites.items():
        if edition.suite.has_page:
            own = boards(edition.select(records))
            contents[edition.page(name)] = suite_page.render(
                edition, own, lambda b: f"../{link(b)}"
            )
    if whole:
        found = in_suite_order(found, whole)
        if cover := index.cover(found, rank_by):
            contents[index.COVER] = cover
        return contents | {PAGE: index.render(whole, suites, found, rank_by, link)}
    return contents | {PAGE: leaderboard.page(found, rank_by)}


def _is_private(path: str) -> bool:
    return path.startswith(f"{private.FOLDER}/")


def _own_page(board: Board) -> str:
    return f"{folder_of(board.first)}/{BOARD_PAGE}"


def _heading(board: Board) -> str:
    anchor = re.sub(r"[^\w -]", "", board.title.lower()).replace(" ", "-")
    return f"{PAGE}#{anchor}"


def _problems(path: Path, content: Content) -> list[str]:
    if not path.exists():
        return [f"{path} is missing."]
    if not isinstance(content, str):
        return [] if drawing.shows(path, content) else [f"{path} is out of date."]
    sides = path.read_text("utf-8", errors="replace").splitlines(), content.splitlines()
    return list(difflib.unified_diff(*sides, str(path), "the records", n=0, lineterm=""))
