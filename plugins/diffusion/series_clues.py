"""What the network of `masked-diffusion` is told about each hidden slot of a series."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

import harness

from ..shared.autoregression.fitted import Autoregression, Guess
from ..shared.autoregression.process import Conditional
from ..shared.lines import neighbours

Singles = NDArray[np.float32]

PARTNERS = 6  # other slots that a slot is told about
REACHES = 1000, 100, 12, 3, 0  # steps either way, over which the size of surprises is averaged
IMAGINED = 3  # surprises of the next wider reach's size
LEAST_SIZE = 0.05
DEEP = 16  # steps from the nearest known value, from which the depth is 1


class Clues(NamedTuple):
    """For some hidden slots."""

    features: Any  # (cell, feature)
    slots: Any
    centres: Any  # the Gaussian's means
    units: Any  # its standard deviations, times the size of the surprises nearby
    depths: Any  # in its gap: from 0 beside a known value to 1, on a logarithmic scale


@dataclass(frozen=True)
class Informant:
    """Describes a slot's surroundings in units that follow the variance of that time.

    A known value's *surprise* is how hard it pulls against what the Gaussian expects of it.

    Attributes:
        usual: (slot,): the mean size of a surprise in the training data.
        partners: (slot, partner): those whose innovations it depends on most.
        signs: Of those dependences.
        offsets: The steps around a slot that are described one by one.
        span: The first and the last time of the training data. A later time counts as the last.
    """

    usual: Singles
    partners: NDArray[np.intp]
    signs: Singles
    offsets: NDArray[np.intp]
    span: NDArray[np.float64]

    @classmethod
    def of(cls, gaussian: Autoregression, train: harness.Series) -> Self:
        guess, conditional = gaussian.conditioned(train)
        usual = (abs(conditional.surprises()) * guess.known).sum(0) / guess.known.sum(0).clip(1)
        width, lags = len(usual), gaussian.process.calendar.lags
        precision = gaussian.process.grams[
            -gaussian.process.calendar.groups :, :width, :width
        ].mean(0)
        partial = -precision / np.sqrt(np.outer(precision.diagonal(), precision.diagonal()))
        partners = np.argsort(2 * np.eye(width) - abs(partial), 1)[:, : min(PARTNERS, width - 1)]
        signs = np.sign(np.take_along_axis(partial, partners, 1)).astype(np.float32)
        reach = np.union1d([1, 2, 3], lags[1:][-4:])
        usual, span = usual.clip(1e-3).astype(np.float32), np.quantile(train.times, [0, 1])
        return cls(usual, partners, signs, np.r_[-reach, reach], span)


class Surroundings:
    """The Gaussian's guess at a series, ready to give clues about any of its hidden slots."""

    def __init__(self, informant: Informant, guess: Guess, conditional: Conditional) -> None:
        self._informant, self._guess, self._cycles = informant, guess, conditional.features[:, 1:]
        series, known = guess.series, guess.known
        self._means = guess.means.astype(np.float32)
        self._surprises = (conditional.surprises() * known / informant.usual).astype(np.float32)
        self._firsts, self._lasts = series.starts[series.runs], series.starts[series.runs + 1] - 1
        self._nearest = neighbours(series, known)
        sizes = abs(self._surprises).clip(max=20)
        self._shared = self._sizes(sizes.sum(1)[:, None], known.sum(1)[:, None], REACHES, 1)
        self._own = self._sizes(sizes, known, REACHES[:-1], self._shared[0])

    def clues(self, rows: NDArray[np.intp], slots: NDArray[np.intp]) -> Clues:
        centres, deviations = self._means[rows, slots], self._guess.deviations[rows, slots]
        sizes = np.stack([one[rows, slots] for one in self._own], 1)
        size = np.sqrt(sizes[:, 1] * sizes[:, 2])[:, None]
        units = deviations.astype(np.float32)[:, None] * size
        around, inside = self._around(rows, self._informant.offsets)
        cells, nearest = (around, slots[:, None]), self._nearest[:, rows, slots].T
        last_known = (self._means[nearest, slots[:, None]] - centres[:, None]) * (nearest >= 0)
        distances = np.where(nearest >= 0, abs(nearest - rows[:, None]), np.inf)
        shared = np.hstack([one[rows] for one in self._shared])
        parts = [
            np.arcsinh((self._means[cells] - centres[:, None]) * inside / units) / 2,
            np.arcsinh(self._surprises[cells] * inside / size),
            np.where(inside, self._guess.known[cells], -1),
            np.arcsinh(last_known / units) / 2,
            np.where(nearest >= 0, 2 / np.sqrt(distances), -1),
            np.log(np.hstack([sizes, shared]) / size) * 2,
            np.log(np.hstack([size, units**0.5])) / 2,
            np.arcsinh(centres[:, None]),
            self._cycles[rows],
            np.interp(self._guess.series.times[rows, None], self._informant.span, [-1, 1]),
            *self._of_partners(rows, slots, size),
        ]
        depths = np.log(distances.min(1).clip(max=DEEP), dtype=np.float32) / math.log(DEEP)
        return Clues(
            np.concatenate(parts, 1, dtype=np.float32), slots, centres, units[:, 0], depths
        )

    def _of_partners(
        self, rows: NDArray[np.intp], slots: NDArray[np.intp], size: Singles
    ) -> list[Any]:
        others, signs = self._informant.partners[slots], self._informant.signs[slots]
        before, now, after = self._around(rows, np.array([-1, 0, 1]))[0].T[..., None]
        means = self._means[now, others]
        return [
            self._guess.known[now, others] - 0.5,
            np.log(self._own[-1][now, others] / size),
            np.arcsinh(means) * signs / 2,
            *(
                np.arcsinh(self._surprises[at, others] * signs / size)
                for at in (before, now, after)
            ),
            *(np.arcsinh(2 * (self._means[at, others] - means) * signs) for at in (before, after)),
        ]

    def _around(
        self, rows: NDArray[np.intp], offsets: NDArray[np.intp]
    ) -> tuple[Any, harness.Mask]:
        """Return (row, offset): the rows so far away, kept within the run, and which lay in it."""
        wanted = rows[:, None] + offsets
        found = wanted.clip(self._firsts[rows, None], self._lasts[rows, None])
        return found, found == wanted

    def _sizes(
        self, sums: Any, counts: Any, reaches: tuple[int, ...], widest: Any
    ) -> list[Singles]:
        """Return the mean size within each reach, which leans on that of the next wider one."""
        sums, counts = (np.pad(one.cumsum(0, float), [(1, 0), (0, 0)]) for one in (sums, counts))
        found = [widest]
        for reach in reaches:
            first, last = self._around(np.arange(len(self._firsts)), np.array([-reach, reach]))[0].T
            total = sums[last + 1] - sums[first] + IMAGINED * found[-1]
            mean = total / (counts[last + 1] - counts[first] + IMAGINED)
            found.append(mean.clip(LEAST_SIZE).astype(np.float32))
        return found[1:]
