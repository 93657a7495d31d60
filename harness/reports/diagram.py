"""The critical-difference diagram, as lines and labels that matplotlib and LaTeX both draw.

It is Figure 1 of Demšar, "Statistical Comparisons of Classifiers over Multiple Data Sets".
Lengths are in points, from the left end of the axis, and upwards.
"""

import math
from typing import Literal

import msgspec

from ..contract.metrics import ALPHA
from ..results.summaries import Summary
from .digits import mean_ranks
from .looks import LONGEST_LABEL, NARROW_LABEL, short

AXIS, OVERHANG, INDENT = 170, 8, 11  # The lines to the names overhang the axis.
TICK, LINE, BAR_STEP = 3, 12, 5
THIN, THICK = 0.5, 2.2
MOST_TICKS = 14


class Line(msgspec.Struct, frozen=True):
    """A line that is level or upright, from its lower left end."""

    x: float
    y: float
    width: float = 0
    height: float = 0
    thickness: float = THIN


class Label(msgspec.Struct, frozen=True):
    x: float
    y: float
    text: str
    side: Literal["left", "center", "right"] = "center"  # of the text, that lies at x


class Diagram(msgspec.Struct, frozen=True):
    caption: str
    lines: list[Line]
    labels: list[Label]
    narrow: bool

    @property
    def letters(self) -> tuple[int, int]:
        """The lengths of the longest names to the left and to the right of the axis."""
        left = max(len(label.text) for label in self.labels if label.x < 0)
        return left, max((len(label.text) for label in self.labels if label.x > AXIS), default=0)

    @property
    def top(self) -> float:
        return max(label.y for label in self.labels) + LINE / 2

    @property
    def bottom(self) -> float:
        return min(label.y for label in self.labels) - LINE / 2


def of(summary: Summary, names: list[str], narrow: bool = False) -> Diagram:
    """Lay out a summary's diagram, given its rows' labels. A `narrow` one has all on the left."""
    count, ranks = len(names), [one.rank for one in summary.standings]
    names = [short(name, NARROW_LABEL if narrow else LONGEST_LABEL) for name in names]

    def at(rank: float) -> float:
        return round(AXIS * (rank - 1) / (count - 1), 1)

    lines, labels = [Line(0, 0, AXIS)], [Label(AXIS / 2, 21, "mean rank (lower is better)")]
    for rank in range(1, count + 1, math.ceil(count / (MOST_TICKS // 2 if narrow else MOST_TICKS))):
        lines.append(Line(at(rank), 0, height=TICK))
        labels.append(Label(at(rank), 9, str(rank)))
    # Rounded, so that the last bits of a library do not make the picture another.
    if (ruler := at(1 + (difference := round(summary.critical_difference, 2)))) <= AXIS:
        lines += [Line(0, 33, ruler), *(Line(x, 31, height=4) for x in (0, ruler))]
        labels.append(Label(0, 42, f"critical difference: {difference:.2f}", "left"))
    for number, (first, last) in enumerate(summary.groups, 1):
        left, right = at(ranks[first]) - 2, at(ranks[last]) + 2
        lines.append(Line(left, -BAR_STEP * number, round(right - left, 1), thickness=THICK))
    for place, (name, shown) in enumerate(zip(names, mean_ranks(ranks), strict=True)):
        x, is_left = at(ranks[place]), narrow or place < count / 2
        y = -BAR_STEP * len(summary.groups) - LINE * (place + 1 if is_left else count - place)
        lines.append(Line(x, y, height=-y))
        if is_left:
            lines.append(Line(-OVERHANG, y, x + OVERHANG))
            labels.append(Label(-INDENT, y, f"{name} ({shown})", "right"))
        else:
            lines.append(Line(x, y, round(AXIS + OVERHANG - x, 1)))
            labels.append(Label(AXIS + INDENT, y, f"({shown}) {name}", "left"))
    caption = (
        f"Mean ranks by {summary.metric} over {len(summary.datasets)} datasets. A bar joins models "
        f"that cannot be told apart. {tests(summary)}"
    )
    return Diagram(caption, lines, labels, narrow)


def tests(summary: Summary) -> str:
    """Say what the tests across datasets found."""
    test = "Friedman's test" if len(summary.names) > 2 else "The sign test"
    p_value = "p under 0.001" if summary.p_value < 0.001 else f"p = {summary.p_value:.2g}"
    if summary.p_value > ALPHA:
        return f"{test} finds no difference between the models ({p_value})."
    return (
        f"{test} finds that the models differ ({p_value}). At the 5% level, Nemenyi's test tells "
        f"apart the mean ranks that differ by {summary.critical_difference:.2f} or more."
    )
