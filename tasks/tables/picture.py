"""A table's figure: pairs of columns as they truly are, and as a model completes them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import harness

from ..metrics import Floats

ROWS = 2000
PANELS = 5
# In pixels: a panel's frame, the room for its axes to the left and below, and that for the key.
SIDE, LEFT, BELOW, KEY, MARGIN = 140, 62, 32, 24, 6
FONT = 12
MOST_TICKS = 6
# The strips are stored in every record, so they have few colours: three shades of ink among them.
PALETTE = [
    (255, 255, 255),
    (170, 170, 170),
    (85, 85, 85),
    (0, 0, 0),
    (200, 200, 200),
    (20, 80, 190),
]
GREY, BLUE = 4, 5
MEANINGS = {GREY: "both cells were shown to the model", BLUE: "one or both were hidden"}


class Scatter:
    """Collects one completion of the first rows."""

    def __init__(self, truth: harness.Table, shown: harness.Table) -> None:
        self.truth, self.hidden = truth[:ROWS], ~shown.observed[:ROWS]
        self.parts: list[Floats] = []

    def add(self, completed: Floats) -> None:
        if sum(map(len, self.parts)) < ROWS:
            self.parts.append(completed)

    def gallery(self) -> harness.Gallery:
        truth, pairs = self.truth, _telling_pairs(self.truth)
        jitter = np.random.default_rng(0).uniform(-0.35, 0.35, truth.values.shape) * truth.whole
        completed = np.concatenate(self.parts)[:ROWS]
        return harness.Gallery(
            caption="Pairs of columns that depend on each other, under the first mask. A blue "
            "point had a cell hidden: the top strip shows its truth, and the others a model's "
            "first draw or its prediction. Whole values are jittered, and far ones lie on the "
            "frame.",
            shared={"truth": self._strip(truth.values + jitter, jitter, pairs, with_key=True)},
            own=self._strip(completed + jitter, jitter, pairs, with_key=False),
        )

    def _strip(
        self, values: Floats, jitter: Floats, pairs: list[list[int]], with_key: bool
    ) -> bytes:
        from PIL import Image, ImageDraw  # `harness list` loads this module

        truth, top = self.truth, KEY if with_key else MARGIN
        size = max(len(pairs), 2) * (LEFT + SIDE) + MARGIN, top + SIDE + BELOW
        ink, dots = Image.new("L", size), Image.new("L", size)
        pen, dot = ImageDraw.Draw(dots), 1 if len(truth) > 500 else 2
        for number, pair in enumerate(pairs):
            left, known = number * (LEFT + SIDE) + LEFT, truth.observed[:, pair].all(1)
            across, up = (
                Axis.of(truth.columns[at], (truth.values + jitter)[known, at]) for at in pair
            )
            _draw_axes(ink, left, top, across, up)
            xs = left + across.places(values[:, pair[0]]) - dot // 2
            ys = top + SIDE - up.places(values[:, pair[1]]) - dot // 2
            hidden = self.hidden[:, pair].any(1)
            for rows, colour in (known & ~hidden, GREY), (known & hidden, BLUE):
                for x, y in zip(xs[rows].tolist(), ys[rows].tolist(), strict=True):
                    pen.rectangle((x, y, x + dot, y + dot), colour)
        left = MARGIN
        for colour, meaning in MEANINGS.items() if with_key else ():
            pen.rectangle((left, 6, left + 9, 15), colour)
            ImageDraw.Draw(ink).text((left + 14, 11), meaning, 255, anchor="lm", font_size=FONT)
            left += 30 + round(pen.textlength(meaning, font_size=FONT))
        strip = Image.fromarray(np.maximum(np.asarray(ink) // 64, np.asarray(dots)))
        strip.putpalette([part for colour in PALETTE for part in colour])
        return harness.png(strip)


@dataclass(frozen=True)
class Axis:
    """One column along a side of a panel, which runs from `low` to `high`."""

    column: harness.Column
    low: float
    high: float

    @classmethod
    def of(cls, column: harness.Column, values: Floats) -> "Axis":
        tail = max(0.005, min(1.5 / len(values), 0.1))  # a wild cell must not set the axis
        low, high = np.quantile(values, [tail, 1 - tail], method="nearest").tolist()
        is_constant = math.isclose(low, high, abs_tol=1e-300)
        room = max(abs(low), 1) if is_constant else (high - low) / 8
        return cls(column, low - room, high + room)

    def places(self, values: Any) -> NDArray[np.intp]:
        """Return the pixels from the start of the side to these values."""
        shares = (np.asarray(values, float) - self.low) / (self.high - self.low)
        return np.rint(shares.clip(0, 1) * SIDE).astype(np.intp)

    def ticks(self) -> dict[int, str]:
        """Return labels by their places: a few round numbers, or categories."""
        least = (self.high - self.low) / (MOST_TICKS - 1)
        power = 10.0 ** math.floor(math.log10(least))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
        if names := self.column.categories:
            step = math.ceil(len(names) / MOST_TICKS)
        elif self.column.kind == "integer":
            step = max(step, 1)
        values = step * np.arange(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        if names:
            labels = {int(at): names[int(at)] for at in values if 0 <= at < len(names)}
        else:
            labels = dict(zip(values.tolist(), _numbers(values, step), strict=True))
        return dict(zip(self.places(list(labels)).tolist(), labels.values(), strict=True))


def _numbers(values: Floats, step: float) -> list[str]:
    """Format an axis's numbers briefly: 20k for 20,000, if that tells them apart."""
    unit, suffix = (1e6, "M") if step >= 5e5 else (1e3, "k") if step >= 1e3 else (1, "")
    if step >= 1e10:
        return [f"{value:.11g}" for value in values]
    return [f"{value / unit:.11g}{suffix}" if value else "0" for value in values]


def _draw_axes(ink: Any, left: int, top: int, across: Axis, up: Axis) -> None:
    """Draw a panel's frame, ticks and names, in white on black."""
    from PIL import Image, ImageDraw

    pen, bottom = ImageDraw.Draw(ink), top + SIDE

    def fitted(text: str, room: float) -> str:
        text = " ".join(text.split())[:40]
        while len(text) > 1 and pen.textlength(text, font_size=FONT) > room:
            text = text.removesuffix(".")[:-1] + "." if len(text) > 2 else text[0]
        return text

    def write(pen: Any, x: float, y: float, text: str, anchor: str) -> None:
        pen.text((x, y), text, 255, anchor=anchor, font_size=FONT)

    pen.rectangle((left, top, left + SIDE, bottom), outline=128)
    ticks = across.ticks()
    gap = min(np.diff(list(ticks)), default=SIDE) - 2
    # A name can be cut short, but a number would become another. So wide ones take turns.
    widest = max((pen.textlength(label, font_size=FONT) for label in ticks.values()), default=0)
    stride = 1 if across.column.categories else math.ceil(widest / gap) or 1
    for x, label in list(ticks.items())[::stride]:
        pen.line((left + x, bottom, left + x, bottom + 3), 128)
        write(pen, left + x, bottom + 3, fitted(label, gap * stride), "ma")
    write(pen, left + SIDE / 2, bottom + 16, fitted(across.column.name, SIDE), "ma")
    room, widest = LEFT - FONT - 10, 0
    for y, label in up.ticks().items():
        shown = fitted(label, room) if up.column.categories else label
        pen.line((left - 3, bottom - y, left, bottom - y), 128)
        write(pen, left - 5, bottom - y, shown, "rm")
        widest = max(widest, pen.textlength(shown, font_size=FONT))
    name = Image.new("L", (SIDE, FONT + 3))
    write(ImageDraw.Draw(name), SIDE / 2, 0, fitted(up.column.name, SIDE), "ma")
    name = name.rotate(90, expand=True)
    ink.paste(255, (left - min(round(widest), room) - FONT - 10, top), name)


def _telling_pairs(table: harness.Table) -> list[list[int]]:
    """The most correlated, with each column once, and with few-valued columns last."""
    scaled = table.scales.measured(table.values) * table.observed
    rich = np.array([min(len(np.unique(column)), 10) for column in table.values.T])
    strength = abs(scaled.T @ scaled) * np.outer(rich, rich)
    shared = table.observed.T.astype(float) @ table.observed
    strength[np.tri(len(rich), dtype=bool) | (shared == 0)] = -1
    pairs: list[list[int]] = []
    while len(pairs) < PANELS and strength.max() >= 0:
        pairs.append(list(divmod(int(strength.argmax()), len(rich))))
        strength[pairs[-1]] = strength[:, pairs[-1]] = -1
    return pairs or [[int(table.observed.sum(0).argmax())] * 2]
