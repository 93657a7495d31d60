"""Works on the XML of a worksheet itself, since saving with openpyxl would lose much of a book."""

import copy
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any

from lxml import etree
from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter, range_boundaries

Address = tuple[int, int]  # a cell's row and column, counted from 1
Box = tuple[int, int, int, int]  # the left, top, right and bottom of some cells

BOOK = "xl/workbook.xml"
AFTER_CALCULATION = ("oleSize", "customWorkbookViews", "pivotCaches", "smartTagPr", "smartTagTypes",
    "webPublishing", "fileRecoveryPr", "webPublishObjects", "extLst")  # fmt: skip


def formulas_and_merges(stream: IO[bytes]) -> tuple[list[Address], list[Box]]:
    """Return the cells of a worksheet that have formulas, and its merged ranges."""
    formulas, merges, line = [], [], 0
    for _, element in etree.iterparse(stream, tag=("{*}row", "{*}mergeCell")):
        if (merged := element.get("ref")) is not None:
            merges.append(range_boundaries(merged))
            continue
        line = int(element.get("r", line + 1))
        if element.find("{*}c/{*}f") is not None:
            cells = _numbered(element, "c")
            formulas += [(line, at) for at, cell in cells if cell.find("{*}f") is not None]
        element.clear()
    return formulas, merges


def write_copy(
    book: zipfile.ZipFile, part: str, cells: Mapping[Address, Any], plain: bool, path: Path
) -> None:
    """Store a workbook with new cells in one part. If `plain`, they lose their number formats."""
    edited = {part: _with_cells(book.read(part), cells, plain)}
    if BOOK in book.namelist():
        edited[BOOK] = _recalculating(book.read(BOOK))
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as target:
        for entry in book.infolist():
            target.writestr(copy.copy(entry), edited.get(entry.filename) or book.read(entry))


def _with_cells(xml: bytes, cells: Mapping[Address, Any], plain: bool) -> bytes:
    root = etree.fromstring(xml)
    data = root.find("{*}sheetData")
    by_line: dict[int, dict[int, Any]] = {}
    for (line, at), value in cells.items():
        by_line.setdefault(line, {})[at] = value
    for line, row in _present(data, "row", {line: str(line) for line in by_line}):
        row.attrib.pop("spans", None)
        addresses = {at: f"{get_column_letter(at)}{line}" for at in by_line[line]}
        for at, cell in _present(row, "c", addresses):
            _set(cell, by_line[line][at], plain)
    if (stale := root.find("{*}dimension")) is not None:
        root.remove(stale)  # it is optional, and readers trust it
    return _serialised(root)


def _numbered(parent: Any, tag: str) -> Iterator[tuple[int, Any]]:
    """Yield the rows or cells with their numbers. One that names none follows the last."""
    number = 0
    for child in parent.findall(f"{{*}}{tag}"):
        if (address := child.get("r")) is None:
            number += 1
        else:
            number = int(address) if tag == "row" else coordinate_to_tuple(address)[1]
        yield number, child


def _present(parent: Any, tag: str, addresses: Mapping[int, str]) -> list[tuple[int, Any]]:
    """Return the rows or cells with these numbers. A file leaves out empty ones, so add those."""
    children = dict(_numbered(parent, tag))
    absent = addresses.keys() - children.keys()
    children |= {number: _child(parent, tag, r=addresses[number]) for number in absent}
    previous: Any = None
    for number in sorted(children):
        if number in absent and previous is None:
            parent.insert(0, children[number])
        elif number in absent:
            previous.addnext(children[number])
        previous = children[number]
    return [(number, children[number]) for number in addresses]


def _set(cell: Any, value: Any, plain: bool) -> None:
    del cell[:]
    for attribute in ["t", "s"] if plain else ["t"]:
        cell.attrib.pop(attribute, None)
    if isinstance(value, bool):
        cell.set("t", "b")
        _child(cell, "v").text = str(int(value))
    elif isinstance(value, int | float):
        _child(cell, "v").text = repr(value).removesuffix(".0")
    else:
        cell.set("t", "inlineStr")
        _child(_child(cell, "is"), "t").text = str(value)


def _recalculating(xml: bytes) -> bytes:
    """Have Excel compute the formulas on opening, since their saved values are out of date."""
    root = etree.fromstring(xml)
    if (settings := root.find("{*}calcPr")) is None:
        settings = _child(root, "calcPr")
        root.extend([child for tag in AFTER_CALCULATION for child in root.findall(f"{{*}}{tag}")])
    settings.set("fullCalcOnLoad", "1")
    return _serialised(root)


def _child(parent: Any, tag: str, **attributes: str) -> Any:
    return etree.SubElement(parent, etree.QName(etree.QName(parent).namespace, tag), attributes)


def _serialised(root: Any) -> bytes:
    return etree.tostring(root, xml_declaration=True, encoding="UTF-8", standalone=True)
