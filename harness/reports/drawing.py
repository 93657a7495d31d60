"""Draws the figures that records describe. Pillow and matplotlib load only when one is drawn."""

import io
import math
from collections.abc import Iterable, Mapping
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..contract.figures import Boxes, Curves, Figure, Gallery
from ..support.hashing import digest

if TYPE_CHECKING:
    from PIL.Image import Image

STYLE = 1  # raise it when pictures change their look, so that stored ones are drawn again
WIDTH = 1100  # pixels that a gallery's pictures are enlarged towards
MARGIN = 10
LONGEST_LABEL = 40
PAPER = "#e4e7eb"  # neither black nor white, so that every picture has an edge
PANELS_ACROSS = 3
MOST_TICKS = 12
COLOURS = (*(f"C{index}" for index in range(10)), "black", "gold")
MARKERS = "osD^v<>pPX*h"
BOX_IN_LEGEND = {"marker": "s", "markersize": 9, "fillstyle": "full", "linestyle": ""}


def draw(parts: Mapping[str, Figure]) -> bytes:
    """One PNG from each row's part of a figure, stamped with what it was drawn from."""
    from PIL.PngImagePlugin import PngInfo

    kind = type(next(iter(parts.values())))
    painter: Any = {Gallery: _gallery, Curves: _curves, Boxes: _boxes}[kind]
    picture = painter({row: part for row, part in parts.items() if isinstance(part, kind)})
    buffer, notes = io.BytesIO(), PngInfo()
    notes.add_text("Source", _stamp(parts))
    picture.save(buffer, "PNG", pnginfo=notes, compress_level=3)
    return buffer.getvalue()


def shows(path: Path, parts: Mapping[str, Figure]) -> bool:
    """Whether a file was drawn from these parts. Its pixels vary with fonts and libraries."""
    return path.is_file() and _stamp(parts).encode() in path.read_bytes()


def _stamp(parts: Mapping[str, Figure]) -> str:
    return digest(STYLE, list(parts.items()))


def enlarged(picture: "Image", width: int | None = None) -> "Image":
    """Enlarge a picture by the whole factor that brings `width`, or its own, close to `WIDTH`."""
    from PIL.Image import Resampling

    factor = min(max(WIDTH // (width or picture.width), 1), 8)
    return picture.resize((picture.width * factor, picture.height * factor), Resampling.NEAREST)


def _gallery(parts: dict[str, Gallery]) -> "Image":
    from PIL import Image, ImageDraw, ImageFont

    strips = [*next(iter(parts.values())).shared.items(), *((r, p.own) for r, p in parts.items())]
    labels = [_short(label) for label, _ in strips]
    pictures = [Image.open(io.BytesIO(content), formats=["PNG"]) for _, content in strips]
    widest = max(picture.width for picture in pictures)
    scaled = [enlarged(picture, widest) for picture in pictures]
    font = ImageFont.load_default(16)
    left = 2 * MARGIN + math.ceil(max(font.getlength(label) for label in labels))
    width = left + max(picture.width for picture in scaled) + MARGIN
    page = Image.new("RGB", (width, sum(p.height + MARGIN for p in scaled) + MARGIN), PAPER)
    top = MARGIN
    for label, picture in zip(labels, scaled, strict=True):
        page.paste(picture, (left, top))
        middle = (left - MARGIN, top + picture.height / 2)
        ImageDraw.Draw(page).text(middle, label, "black", font, anchor="rm")
        top += picture.height + MARGIN
    return page


def _curves(parts: dict[str, Curves]) -> "Image":
    names = list(dict.fromkeys(name for part in parts.values() for name in part.series))
    lines = math.ceil(len(names) / PANELS_ACROSS) or 1
    across = math.ceil(len(names) / lines)
    canvas, styles = _canvas(max(3.2 * across, 6) + 2, 3.4 * lines), _styles(parts)
    for place, name in enumerate(names, 1):
        axes = _panel(canvas, lines, across, place)
        for rank, (row, part) in enumerate(parts.items()):
            if name in part.series:  # hollow markers, best on top: equal lines stay visible
                axes.plot(part.x, part.series[name], zorder=3 - rank / len(parts), **styles[row])
            axes.set(xlabel=_plain(part.x_label), title=_plain(name))
            if len(part.x) <= MOST_TICKS:
                axes.set_xticks(part.x, [f"{x:.3g}" for x in part.x])
    return _finish(canvas, styles)


def _boxes(parts: dict[str, Boxes]) -> "Image":
    groups = list(dict.fromkeys(group for part in parts.values() for group in part.groups))
    canvas, styles = _canvas(11, 3.8), _styles(parts)
    axes, step = _panel(canvas, 1, 1, 1), 0.8 / len(parts)
    for rank, (row, part) in enumerate(parts.items()):
        keys, colour = ("whislo", "q1", "med", "q3", "whishi"), styles[row]["color"]
        axes.bxp(
            [dict(zip(keys, five, strict=True)) for five in part.groups.values()],
            [groups.index(group) - 0.4 + (rank + 0.5) * step for group in part.groups],
            widths=0.75 * step,
            showfliers=False,
            showcaps=False,
            manage_ticks=False,
            patch_artist=True,
            boxprops={"facecolor": (colour, 0.35), "edgecolor": colour},
            whiskerprops={"color": colour},
            # In the row's colour, because the box of an exact method is nothing but its median.
            medianprops={"color": colour, "linewidth": 2.2, "solid_capstyle": "butt"},
        )
        axes.set_ylabel(_plain(part.y_label))
    axes.set_xticks(range(len(groups)), map(_plain, groups))
    for place in range(1, len(groups), 2):
        axes.axvspan(place - 0.5, place + 0.5, color="0.96", zorder=0)
    axes.set_xlim(-0.5, len(groups) - 0.5)
    axes.xaxis.grid(False)
    return _finish(canvas, {row: style | BOX_IN_LEGEND for row, style in styles.items()})


def _canvas(width: float, height: float) -> Any:
    import matplotlib.figure

    return matplotlib.figure.Figure((width, height), dpi=100, layout="constrained")


def _panel(canvas: Any, *position: int) -> Any:
    axes = canvas.add_subplot(*position)
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_axisbelow(True)
    axes.grid(color="0.9")
    return axes


def _styles(rows: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Given out by name, not by rank, so that boards with the same rows colour them alike."""
    names = list(rows)
    looks = dict(zip(sorted(names), zip(cycle(COLOURS), cycle(MARKERS)), strict=False))
    return {
        name: {"color": looks[name][0], "marker": looks[name][1], "fillstyle": "none"}
        for name in names
    }


def _finish(canvas: Any, styles: dict[str, dict[str, Any]]) -> "Image":
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.lines import Line2D
    from PIL import Image

    handles = [Line2D([], [], **style) for style in styles.values()]
    labels = [_plain(_short(row)) for row in styles]
    canvas.legend(handles, labels, loc="outside right upper", frameon=False)
    pixels, size = FigureCanvasAgg(canvas).print_to_buffer()
    return Image.frombytes("RGBA", size, pixels).convert("RGB")


def _short(label: str) -> str:
    """Shorten a label in the middle, because rows of one model differ at the end."""
    line, half = " ".join(label.split()), LONGEST_LABEL // 2
    return line if len(line) <= LONGEST_LABEL else f"{line[: half - 3]}...{line[-half:]}"


def _plain(label: str) -> str:
    return label.replace("$", r"\$")  # matplotlib would read it as mathematics
