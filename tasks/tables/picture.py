"""A table's figure: pairs of columns as they truly are, and as a model completes them."""

import numpy as np
from numpy.typing import NDArray

import harness

ROWS = 3000
PANELS = 5
SIDE, MARGIN, LABEL = 170, 8, 16  # pixels
GREY, BLUE = (205, 205, 205), (20, 80, 190)


class Scatter:
    """Collects one completion of the first rows."""

    def __init__(self, truth: harness.Table, shown: harness.Table) -> None:
        self.truth, self.hidden = truth[:ROWS], ~shown.observed[:ROWS]
        self.parts: list[NDArray[np.float64]] = []

    def add(self, completed: NDArray[np.float64]) -> None:
        if sum(map(len, self.parts)) < ROWS:
            self.parts.append(completed)

    def gallery(self) -> harness.Gallery:
        pairs = _telling_pairs(self.truth)
        return harness.Gallery(
            caption="Pairs of columns that depend on each other, under the first mask. Rows with "
            "one or both hidden are blue: as they truly are, and with each model's first draw or "
            "its prediction. Whole values are jittered.",
            shared={"truth": self._strip(self.truth.values, pairs, labelled=True)},
            own=self._strip(np.concatenate(self.parts)[:ROWS], pairs, labelled=False),
        )

    def _strip(self, values: NDArray[np.float64], pairs: list[list[int]], labelled: bool) -> bytes:
        from PIL import Image, ImageDraw  # `harness list` loads this module

        truth, top = self.truth, 2 * LABEL * labelled
        jitter = np.random.default_rng(0).uniform(-0.35, 0.35, values.shape) * truth.whole
        strip = Image.new("RGB", (len(pairs) * (SIDE + MARGIN) - MARGIN, top + SIDE), "white")
        pen, size = ImageDraw.Draw(strip), 1 if len(truth) > 500 else 2
        for number, pair in enumerate(pairs):
            left, known = number * (SIDE + MARGIN), truth.observed[:, pair].all(1)
            tail = max(0.005, min(1.5 / known.sum(), 0.1))  # a wild cell must not set the axis
            every = (truth.values + jitter)[known][:, pair]
            low, high = np.quantile(every, [tail, 1 - tail], 0, method="nearest")
            shares = 0.1 + 0.8 * ((values + jitter)[:, pair] - low) / (high - low).clip(1e-300)
            points = (abs([0, 1] - shares.clip(0, 1)) * (SIDE - 3)).astype(int) + [left, top]  # noqa: RUF005
            hidden = self.hidden[:, pair].any(1)
            for rows, colour in (known & ~hidden, GREY), (known & hidden, BLUE):
                for x, y in points[rows].tolist():
                    pen.rectangle((x, y, x + size, y + size), colour)
            pen.rectangle((left, top, left + SIDE - 1, top + SIDE - 1), outline=GREY)
            for line, (axis, at) in enumerate(zip("xy", pair, strict=True)) if labelled else ():
                name = " ".join(truth.columns[at].name.split())[:24]
                pen.text((left + 2, line * LABEL), f"{axis}: {name}", "black", font_size=12)
        return harness.png(strip.quantize(16))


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
