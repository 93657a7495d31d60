"""Draws the figures that records describe. Pillow and matplotlib load only when one is drawn."""

import io
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..contract.figures import Figure, Gallery
from ..support.hashing import digest
from .costs import Cost
from .diagram import Diagram
from .looks import Looks, short

if TYPE_CHECKING:
    from PIL.Image import Image

Part = Figure | Cost | Diagram

STYLE = 2  # raise it when pictures change their look, so that stored ones are drawn again
WIDTH = 1100  # pixels that a gallery's pictures are enlarged towards
MARGIN = 10
PAPER = "#e4e7eb"  # neither black nor white, so that every picture has an edge
# Fonts that journals accept, small SVG whose text stays text, and files that are alike each time.
SETTINGS: Any = {"pdf.fonttype": 42, "svg.fonttype": "none", "svg.hashsalt": "harness"}


def draw(parts: Mapping[str, Part], looks: Looks, formats: Sequence[str]) -> list[bytes]:
    """Draw every row's part of a figure in one picture, and return a file for each format.

    The formats are "png", "pdf" and, for a plot, "svg". A PNG or PDF is stamped with a digest of
    what it was drawn from.
    """
    kind, stamp = type(next(iter(parts.values()))), _stamp(parts, looks)
    alike: Any = {row: part for row, part in parts.items() if isinstance(part, kind)}
    buffers = {name: io.BytesIO() for name in formats}
    if kind is Gallery:
        from PIL.PngImagePlugin import PngInfo

        picture, notes = _gallery(alike), PngInfo()
        notes.add_text("Source", stamp)
        settings: Any = {
            "png": {"pnginfo": notes},
            "pdf": {"resolution": 150, "quality": 90, "subsampling": 0, "subject": stamp.encode()},
        }
        for name, buffer in buffers.items():
            (_compact(picture) if name == "png" else picture).save(buffer, name, **settings[name])
    else:
        import matplotlib

        from . import plots

        metadata = {
            "png": {"Source": stamp},
            "pdf": {"CreationDate": None, "Subject": stamp},
            "svg": {"Date": None},
        }
        with matplotlib.rc_context(SETTINGS):
            canvas = plots.BY_KIND[kind](alike, looks)
            for name, buffer in buffers.items():
                canvas.savefig(buffer, format=name, metadata=metadata[name])
    return [buffer.getvalue() for buffer in buffers.values()]


def drawable(parts: Mapping[str, Part]) -> dict[str, Part]:
    """Return the parts that have something to draw. A private record's gallery is empty."""
    return {row: part for row, part in parts.items() if getattr(part, "own", True)}


def shows(path: Path, parts: Mapping[str, Part], looks: Looks | None = None) -> bool:
    """Tell whether a file was drawn from these parts, and in these looks if any are given.

    It reads the file's stamp, because pixels vary with fonts and libraries.
    """
    return path.is_file() and _stamp(parts, looks).encode() in path.read_bytes()


def _stamp(parts: Mapping[str, Part], looks: Looks | None) -> str:
    styled = (row for row, part in parts.items() if not isinstance(part, Gallery | Diagram))
    lines = [looks[row] for row in styled] if looks else []
    return digest(STYLE, list(parts.items())) + (digest(lines) if lines else "")


def enlargement(width: int) -> int:
    """Return the whole factor that brings a picture of this width close to `WIDTH`."""
    return min(max(WIDTH // width, 1), 8)


def enlarged(picture: "Image", width: int | None = None) -> "Image":
    """Enlarge a picture by the factor that suits `width`, or its own."""
    from PIL.Image import Resampling

    factor = enlargement(width or picture.width)
    return picture.resize((picture.width * factor, picture.height * factor), Resampling.NEAREST)


def _compact(picture: "Image") -> "Image":
    """Give a picture a palette if that loses no colour. Its file is then half as large."""
    from PIL.Image import Quantize

    colours = picture.getcolors(256)
    return picture.quantize(len(colours), Quantize.MEDIANCUT) if colours else picture


def _gallery(parts: dict[str, Gallery]) -> "Image":
    """Stack the shared strips and then each row's own, each with its label on the left."""
    from PIL import Image, ImageDraw, ImageFont

    strips = [*next(iter(parts.values())).shared.items(), *((r, p.own) for r, p in parts.items())]
    labels = [short(label) for label, _ in strips]
    pictures = [Image.open(io.BytesIO(content), formats=["PNG"]) for _, content in strips]
    widest = max(picture.width for picture in pictures)
    scaled = [enlarged(picture, widest) for picture in pictures]
    font = ImageFont.load_default(16)
    left = 2 * MARGIN + math.ceil(max(font.getlength(label) for label in labels))
    width = left + max(picture.width for picture in scaled) + MARGIN
    page = Image.new("RGB", (width, sum(p.height + MARGIN for p in scaled) + MARGIN), PAPER)
    ink, top = Image.new("L", (left, page.height)), MARGIN
    for label, picture in zip(labels, scaled, strict=True):
        page.paste(picture, (left, top))
        middle = (left - MARGIN, top + picture.height / 2)
        ImageDraw.Draw(ink).text(middle, label, "white", font, anchor="rm")
        top += picture.height + MARGIN
    page.paste("black", (0, 0), ink.point(lambda shade: shade // 32 * 255 // 7))  # in few shades
    return page
