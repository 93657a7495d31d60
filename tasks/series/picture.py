"""A series' figure: stretches of the truth with their gaps, and each model's draws over them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import harness

from ..metrics import Floats

PANELS, MOST_STEPS = 4, 72
WIDTH, HEIGHT, MARGIN, LABEL = 240, 120, 8, 16  # pixels
FINER = 3  # It is drawn so much larger, and then shrunk, which smooths the lines.
ROOM = 0.3  # of the truth's range, above and below it
BLACK, GREY, GAP = (30, 30, 30), (165, 165, 165), (240, 240, 240)
BLUE, BAND = (20, 80, 190), (188, 209, 242)


@dataclass(frozen=True)
class Panel:
    """Some steps of one run, in one column."""

    rows: slice
    column: int


def gallery(
    truth: harness.Series, shown: harness.Series, answers: harness.Completions
) -> harness.Gallery:
    panels = _panels(truth, truth.observed & ~shown.observed)
    draws = np.concatenate(answers.by_call())
    return harness.Gallery(
        caption="Stretches of single columns. What was shown is black. Gaps are shaded, and their "
        "truth is grey. Each model's first two draws, or its prediction, are blue, in a band that "
        "spans all its draws.",
        shared={"truth": _strip(truth, shown, panels, None)},
        own=_strip(truth, shown, panels, draws),
    )


def _panels(truth: harness.Series, hidden: harness.Mask) -> list[Panel]:
    """Choose stretches that are about a third hidden, in different columns where there are any."""
    firsts = np.flatnonzero(truth.steps % MOST_STEPS == 0)
    ends = np.append(firsts[1:], len(hidden))
    gaps, known = (np.add.reduceat(one, firsts, dtype=int) for one in (hidden, truth.observed))
    varies = np.maximum.reduceat(truth.values, firsts) > np.minimum.reduceat(truth.values, firsts)
    merits = np.minimum(2 * gaps, known - gaps) * np.where(varies & ~truth.categorical, 1, 0.01)
    panels = []
    for _ in range(min(PANELS, merits.size)):
        stretch, column = divmod(int(merits.argmax()), merits.shape[1])
        panels.append(Panel(slice(firsts[stretch], ends[stretch]), column))
        merits[stretch] /= 4
        merits[:, column] /= 4
        merits[stretch, column] = -np.inf
    return panels


def _strip(
    truth: harness.Series, shown: harness.Series, panels: Sequence[Panel], draws: Floats | None
) -> bytes:
    from PIL import Image, ImageDraw  # `harness list` loads this module

    top = LABEL if draws is None else 0
    strip = Image.new("RGB", (len(panels) * (WIDTH + MARGIN) - MARGIN, top + HEIGHT), "white")
    pen = ImageDraw.Draw(strip)
    for number, panel in enumerate(panels):
        left, plot = number * (WIDTH + MARGIN), Image.new("RGB", (FINER * WIDTH, FINER * HEIGHT))
        _plot(ImageDraw.Draw(plot), truth, shown, panel, draws)
        strip.paste(plot.reduce(FINER), (left, top))
        pen.rectangle((left, top, left + WIDTH - 1, top + HEIGHT - 1), outline=GREY)
        if top:
            name = " ".join(truth.columns[panel.column].name.split())[:24]
            steps = panel.rows.stop - panel.rows.start
            pen.text((left + 2, 0), f"{name}, {steps} steps", "black", font_size=12)
    return harness.png(strip.quantize(48))


def _plot(
    pen: Any, truth: harness.Series, shown: harness.Series, panel: Panel, draws: Floats | None
) -> None:
    cells, (width, height) = (panel.rows, panel.column), pen.im.size
    values, known, seen = truth.values[cells], truth.observed[cells], shown.observed[cells]
    times = truth.times[panel.rows] - truth.times[panel.rows.start]
    across = width * (0.02 + 0.96 * times / (times[-1] or 1))
    low, high = (values[known].min(), values[known].max()) if known.any() else (0, 0)

    def points(heights: Floats) -> list[tuple[float, float]]:
        shares = ((heights - low) / ((high - low) or 1) + ROOM) / (1 + 2 * ROOM)
        return list(zip(across.tolist(), (height * (1 - shares.clip(-9, 9))).tolist(), strict=True))

    def line(heights: Floats, segments: harness.Mask, colour: Any) -> None:
        places = points(heights)
        for at in np.flatnonzero(segments).tolist():
            pen.line(places[at : at + 2], colour, FINER + 1)

    pen.rectangle((0, 0, width, height), "white")
    borders = np.concatenate([[0], (across[:-1] + across[1:]) / 2, [width]])
    for at in np.flatnonzero(~seen):
        pen.rectangle((borders[at], 0, borders[at + 1], height), GAP)
    drawn = np.empty((0, len(values))) if draws is None else draws[:, panel.rows, panel.column]
    if len(drawn):
        pen.polygon(points(drawn.max(0)) + points(drawn.min(0))[::-1], BAND)
    line(values, known[:-1] & known[1:], GREY)
    for draw in drawn[:2]:
        line(draw, ~(seen[:-1] & seen[1:]), BLUE)
    line(values, seen[:-1] & seen[1:], BLACK)
    for x, y in np.array(points(values))[seen].tolist():
        pen.circle((x, y), 1.3 * FINER, BLACK)
