"""Curves, box plots, clouds of points and diagrams, with matplotlib."""

import math
from typing import Any

import matplotlib.figure
import numpy as np
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from ..contract.figures import Boxes, Curves, Points
from .costs import Cost
from .diagram import AXIS, INDENT, Diagram
from .looks import LONGEST_LABEL, NARROW_LABEL, Looks, short

PANELS_ACROSS = 3
MOST_TICKS = 12
ALONE = {"linestyle": "", "markersize": 8, "fillstyle": "full"}
HOLLOW: Any = {"linestyle": "", "markersize": 7, "fillstyle": "none", "markeredgewidth": 1.4}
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
        if len(places) <= MOST_TICKS:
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
        y_label = first.y_label
        if first.target is not None:
            axes.axhline(first.target, color="0.3", linestyle="--", linewidth=1)
            y_label += f" (best at {first.target:g})"
        axes.set(xlabel=_plain(first.x_label), ylabel=_plain(y_label), title=_plain(name))
        axes.set_xscale("log")
        _tick_plainly(axes.xaxis)
    return _with_legend(canvas, marks)


def costs(parts: dict[str, Cost], looks: Looks) -> Any:
    """Plot scores against times. The names stand in a column, each with a line to its point."""
    names = sorted(parts, key=lambda name: parts[name].value)
    first, values = parts[names[0]], np.array([parts[name].value for name in names])
    labels = [short(name, NARROW_LABEL if first.narrow else LONGEST_LABEL) for name in names]
    # In inches. A fixed layout is twice as quick, and a folder has one such plot for each board.
    left, below, fan = 0.85, 0.55, 0.3 if first.narrow else 0.6
    width, height = 1.7 if first.narrow else 5, max(2.6, 1.4 * LEGEND_LINE * len(names))
    size = left + width + fan + 0.2 + LEGEND_LETTER * max(map(len, labels)), below + height + 0.1
    canvas = matplotlib.figure.Figure(size, dpi=100)
    axes = _panel(canvas, 1, 1, 1)
    axes.set_position(np.divide([left, below, width, height], [*size, *size]))
    axes.set(xscale="log", ylabel=_plain(first.y_label))
    seconds = "seconds" if first.narrow else "seconds to fit and evaluate"
    axes.set_xlabel(f"{seconds} (fewer is better)")
    for name, part in parts.items():
        axes.plot(part.seconds, part.value, zorder=3, **looks[name] | HOLLOW)
    # The panel takes in a usual interval, lest a gap within the noise look large.
    usual = np.median([part.margin for part in parts.values()])
    reach = values[0] - min(usual, abs(values[0]) / 2), values[-1] + usual
    axes.update_datalim([(first.seconds, end) for end in reach])
    axes.margins(0.08)
    # One poor row must not squeeze the others, nor an exact one, whose score is only rounding.
    if 1e-6 * abs(np.median(values)) < values[0] < values[-1] / 2:
        axes.set_yscale("log")
        _tick_plainly(axes.yaxis)
    _tick_plainly(axes.xaxis, few=first.narrow)
    axes.set_ylim(axes.get_ylim())  # a wider interval may leave the panel
    axes.yaxis.grid(False)
    points = [(parts[name].seconds, parts[name].value) for name in names]
    places = (axes.transScale + axes.transLimits).transform(points)  # as shares of the panel
    levels, end = _spread(places[:, 1], 0.85 * LEGEND_LINE / height), 1 + fan / width
    beside: Any = {"transform": axes.transAxes, "clip_on": False}
    for name, label, (x, y), level in zip(names, labels, places, levels, strict=True):
        part, colour = parts[name], looks[name]["color"]
        ends = part.value - part.margin, part.value + part.margin
        axes.vlines(part.seconds, *ends, colour, linewidth=1)
        line = [x, 1, end - 0.07 / width], [y, y, level]
        axes.add_artist(Line2D(*line, color=colour, linewidth=0.5, alpha=0.6, **beside))
        axes.add_artist(Line2D([end], [level], **looks[name] | HOLLOW, **beside))
        axes.text(end + 0.12 / width, level, _plain(label), va="center", **beside)
    return canvas


def diagram(parts: dict[str, Diagram], looks: Looks) -> Any:
    """Draw a critical-difference diagram, a little larger than its points say."""
    (drawn,), scale = parts.values(), 1.25 / 72
    across = 0.6 * scale if drawn.narrow else 1.3 * scale
    left, right = (INDENT + LEGEND_LETTER / across * letters for letters in drawn.letters)
    size = (left + AXIS + right) * across, (drawn.top - drawn.bottom) * scale
    canvas = matplotlib.figure.Figure(size, dpi=100)
    axes = canvas.add_axes((0, 0, 1, 1), xlim=(-left, AXIS + right), ylim=(drawn.bottom, drawn.top))
    axes.set_axis_off()
    for line in drawn.lines:
        ends = (line.x, line.x + line.width), (line.y, line.y + line.height)
        axes.plot(*ends, color="black", linewidth=1.4 * line.thickness, solid_capstyle="butt")
    for label in drawn.labels:
        axes.text(label.x, label.y, _plain(label.text), ha=label.side, va="center_baseline")
    return canvas


BY_KIND: dict[type, Any] = {
    Curves: curves,
    Boxes: boxes,
    Points: points,
    Cost: costs,
    Diagram: diagram,
}


def _spread(heights: Any, gap: float) -> Any:
    """Move rising heights as little as possible, so that they are `gap` apart and within 0 to 1."""
    from scipy.optimize import isotonic_regression

    steps = gap * np.arange(len(heights))
    return isotonic_regression(heights - steps).x.clip(0, 1 - steps[-1]) + steps


def _tick_plainly(axis: Any, few: bool = False) -> None:
    """Label a logarithmic axis with a few plain numbers."""
    low, high = axis.get_view_interval()
    wide = LogLocator(subs=[1] if high > (20 if few else 100) * low else [1, 2, 5])
    wide.set_params(numticks=4 if few else 9)
    axis.set_major_locator(
        wide if high > 5 * low else MaxNLocator(3 if few else 7, steps=[1, 2, 5, 10])
    )
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter("{x:,g}")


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
