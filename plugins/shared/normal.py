"""One multivariate normal over incomplete rows: its conditionals, and its fit by EM."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import harness

Floats = NDArray[np.floating]

ENTRIES_AT_A_TIME = 2**22
MOST_WORK = 2**27  # rows times squared columns. More rows hardly change the estimate.
MOST_ROUNDS, TOLERANCE = 50, 5e-4


@dataclass(frozen=True)
class Conditionals:
    """The normal distribution of some rows' hidden values. Each row's list of them is padded."""

    rows: slice
    filled: Floats  # (row, column): the difference from the mean, expected where it is hidden
    places: NDArray[np.intp]  # (row, hidden value): its column
    covariances: Floats  # (row, hidden value, hidden value), 0 in the padding

    def scattered(self, values: NDArray[Any]) -> Floats:
        """Spread values from (row, hidden value) to (row, column), with 0 where one is known."""
        whole = np.zeros_like(self.filled)
        np.put_along_axis(whole, self.places, values, 1)
        return whole


def conditionals(
    centred: Floats, observed: harness.Mask, precision: Floats
) -> Iterator[Conditionals]:
    """Yield the distribution of the hidden values given the known ones, some rows at a time.

    It works from the precision, so that only a matrix the size of the hole is inverted.
    """
    counts = (~observed).sum(1)
    step = max(ENTRIES_AT_A_TIME // int(counts.max(initial=1)) ** 2, 1)
    for rows in (np.s_[start : start + step] for start in range(0, len(centred), step)):
        known, size = centred[rows] * observed[rows], counts[rows].max()
        places = np.argsort(observed[rows], 1, kind="stable")[:, :size]
        real = np.arange(size) < counts[rows, None]
        both = real[:, :, None] & real[:, None]
        blocks = precision.take(places[:, :, None] * len(precision) + places[:, None])
        covariances = np.linalg.inv(np.where(both, blocks, np.eye(size, dtype=blocks.dtype))) * both
        found = Conditionals(rows, known, places, covariances)
        pull = np.take_along_axis(known @ precision, places, 1)
        known -= found.scattered((covariances @ pull[..., None])[..., 0])
        yield found


def enough_rows(width: int) -> int:
    """Return the most rows that a Gaussian of so many columns is fitted to."""
    return max(MOST_WORK // max(width, 64) ** 2, 10 * width)


def expectation_maximisation(
    values: Floats,
    observed: harness.Mask,
    ridge: float,
    rng: np.random.Generator,
    rounds: int = MOST_ROUNDS,
    start: tuple[Floats, Floats] | None = None,
) -> tuple[Floats, Floats]:
    """Return the likeliest mean and precision, by the EM of Dempster, Laird and Rubin.

    `ridge` is added to each variance. `start` is a mean and a precision near the result.
    """
    width = values.shape[1]
    rows = rng.permutation(len(values))[: enough_rows(width)]
    rows = rows[np.argsort(observed[rows].sum(1), kind="stable")]  # so that there is little padding
    values, observed = values[rows], observed[rows]
    covariance: Floats
    mean, covariance = (values * observed).sum(0) / observed.sum(0).clip(1), np.eye(width)
    if start:
        mean, covariance = start[0], np.linalg.inv(start[1])
    for _ in range(rounds):
        first, second = np.zeros(width), np.zeros((width, width))
        for part in conditionals(values - mean, observed, np.linalg.inv(covariance)):
            pairs = (part.places[:, :, None] * width + part.places[:, None]).ravel()
            second += np.bincount(pairs, part.covariances.ravel(), width**2).reshape(width, width)
            second += part.filled.T @ part.filled
            first += part.filled.sum(0)
        before, shift = covariance, first / len(values)
        mean = mean + shift
        covariance = second / len(values) - np.outer(shift, shift) + ridge * np.eye(width)
        if abs(covariance - before).max(initial=0) < TOLERANCE:
            break
    return mean, np.linalg.inv(covariance)
