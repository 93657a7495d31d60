"""Curves, box plots and clouds of points, with matplotlib."""

import math
from typing import Any

import matplotlib.figure
import numpy as np
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, NullLocator

from ..contract.figures import Boxes, Curves, Points
from .looks import SECONDS, Looks, short

PANELS_ACROSS = 3
MOST_TICKS = 12
ALONE = {"linestyle": "", "markersize": 8, "fillstyle": "full"}
LEGEND_LINE, LEGEND_LETTER, LEGEND_HANDLE = 0.23, 0.08, 0.7  # inches


def curves(parts: dict[str, Curves], looks: Looks) -> Any:
    """Plot a panel for each series, with a line for each row."""
    names = list(dict.fromkeys(name for part in parts.values() for name in part.series))
    lines = math.ceil(len(names) / PANELS_ACROSS) or 1
    across = math.ceil(len(names) / lines)
    canvas = _canvas(max(3.4 * across, 6.5), 3.2 * lines)
    places = {x for part in parts.values() for x in part.x}
    styles = {row: looks[row] | {"fillstyle": "none"} for row in parts}  # equal lines stay visible
    for row, part in parts.items():
        styles[row] |= {"marker": ""} if len(part.x) > MOST_TICKS else {}
        styles[row] |= ALONE if len(part.x) == 1 else {}
    for place, name in enumerate(names, 1):
        axes = _panel(canvas, lines, across, place)
        for rank, (row, part) in enumerate(parts.items()):
            if name not in part.series:
                continue
            values, margins = np.array(part.series[name]), np.array(part.margins.get(name, 0))
            axes.plot(part.x, values, zorder=3 - rank / len(parts), **styles[row])  # best on top
            band = part.x, values - margins, values + margins
            if len(part.x) == 1:
                axes.vlines(*band, color=looks[row]["color"])
            elif margins.any():
                axes.fill_between(*band, color=looks[row]["color"], alpha=0.18, linewidth=0)
            axes.set(xlabel=_plain(part.x_label), title=_plain(name))
        if axes.get_xlabel() == SECONDS:
            axes.set_xscale("log")
            wide = max(places) > 300 * min(places)
            axes.xaxis.set_major_locator(LogLocator(subs=[1] if wide else [1, 2, 5]))
            axes.xaxis.set_major_formatter("{x:,g}")
            axes.xaxis.set_minor_formatter(NullFormatter())
        elif len(places) <= MOST_TICKS:
            axes.set_xticks(sorted(places), [f"{x:.4g}" for x in sorted(places)])
    return _with_legend(canvas, styles)


def boxes(parts: dict[str, Boxes], looks: Looks) -> Any:
    """Plot each group's boxes side by side, one for each row."""
    groups = list(dict.fromkeys(group for part in parts.values() for group in part.groups))
    canvas = _canvas(11, 3.8)
    axes, step = _panel(canvas, 1, 1, 1), 0.8 / len(parts)
    marks = {row: looks[row] | {"linestyle": "", "markerfacecolor": "white"} for row in parts}
    for rank, (row, part) in enumerate(parts.items()):
        keys, colour = ("whislo", "q1", "med", "q3", "whishi"), looks[row]["color"]
        places = [groups.index(group) - 0.4 + (rank + 0.5) * step for group in part.groups]
        axes.bxp(
            [dict(zip(keys, five, strict=True)) for five in part.groups.values()],
            places,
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
        # The rows of one model share a colour, so a mark on the whisker tells them apart.
        axes.plot(places, [five[-1] for five in part.groups.values()], **marks[row], markersize=5)
        axes.set_ylabel(_plain(part.y_label))
    axes.set_xticks(range(len(groups)), map(_plain, groups))
    for place in range(1, len(groups), 2):
        axes.axvspan(place - 0.5, place + 0.5, color="0.96", zorder=0)
    axes.set_xlim(-0.5, len(groups) - 0.5)
    axes.xaxis.grid(False)
    return _with_legend(canvas, marks)


def points(parts: dict[str, Points], looks: Looks) -> Any:
    """Plot a panel for each group, with each row's points and a large mark at their mean."""
    names = list(dict.fromkeys(name for part in parts.values() for name in part.panels))
    across = 2 if len(names) == 4 else min(len(names), PANELS_ACROSS)
    lines, first = math.ceil(len(names) / (across or 1)), next(iter(parts.values()))
    canvas = _canvas(11 if across > 1 else 6.5, 3.6 * (lines or 1))
    marks = {row: looks[row] | {"linestyle": ""} for row in parts}
    for place, name in enumerate(names, 1):
        axes = _panel(canvas, lines, across, place)
        for row, part in parts.items():
            if part.panels.get(name):
                x, y = np.array(part.panels[name]).T
                axes.plot(x, y, **marks[row], markersize=5, alpha=0.4, markeredgewidth=0)
                centre = x.mean(), y.mean()
                axes.plot(*centre, **marks[row], markersize=10, markeredgecolor="white", zorder=3)
        if first.target is not None:
            axes.axhline(first.target, color="0.3", linestyle="--", linewidth=1)
        axes.set(xlabel=_plain(first.x_label), ylabel=_plain(first.y_label), title=_plain(name))
        axes.set_xscale("log")
        low, high = axes.get_xlim()
        wide = LogLocator(subs=[1] if high > 300 * low else [1, 2, 5])
        axes.xaxis.set_major_locator(wide if high > 5 * low else MaxNLocator(6))
        axes.xaxis.set_minor_locator(NullLocator())
        axes.xaxis.set_major_formatter("{x:,g}")
    return _with_legend(canvas, marks)


BY_KIND: dict[type, Any] = {Curves: curves, Boxes: boxes, Points: points}


def _canvas(width: float, height: float) -> Any:
    return matplotlib.figure.Figure((width, height), dpi=100, layout="constrained")


def _panel(canvas: Any, *position: int) -> Any:
    axes = canvas.add_subplot(*position)
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_axisbelow(True)
    axes.grid(color="0.9")
    return axes


def _with_legend(canvas: Any, styles: Looks) -> Any:
    """Add a legend below the panels, and make the canvas taller by as much."""
    handles = [Line2D([], [], **style) for style in styles.values()]
    labels = [_plain(short(row)) for row in styles]
    width, height = canvas.get_size_inches()
    across = max(int(width / (LEGEND_LETTER * max(map(len, labels)) + LEGEND_HANDLE)), 1)
    canvas.set_size_inches(width, height + LEGEND_LINE * math.ceil(len(labels) / across))
    canvas.legend(handles, labels, loc="outside lower center", ncols=across, frameon=False)
    return canvas


def _plain(label: str) -> str:
    return label.replace("$", r"\$")  # matplotlib would read it as mathematics
