"""The loops over a series' steps, each of which touches its own slots and those of its lags."""

from typing import Any

import numpy as np

from .banded import compiled, dot, subtract


@compiled
def add_steps(
    entries: Any,
    offsets: Any,
    borders: Any,
    pull: Any,
    values: Any,
    unknowns: Any,
    levels: Any,
    lags: Any,
    depths: Any,
    regimes: Any,
    grams: Any,
    features: Any,
) -> None:
    """Add each step's quadratic form to the unknowns' precision, and to the pull of what is known.

    A step's form is `grams[regime]`, over its own slots, those of each lag, its run's level and its
    features. `unknowns` numbers the hidden slots, with -1 for the known. `levels` gives the number
    of each row's first level, or -1.
    """
    width, size = values.shape[1], grams.shape[1]
    level_place, feature_place = len(lags) * width, size - features.shape[1]
    known, places, numbers = np.zeros(size), np.zeros(size, np.intp), np.zeros(size, np.intp)
    for row in range(len(values)):
        count, gram = 0, grams[regimes[row]]
        for lag in range(depths[row], -1, -1):  # from the earliest, so that the numbers rise
            for slot in range(width):
                known[lag * width + slot] = values[row - lags[lag], slot]
                number = unknowns[row - lags[lag], slot]
                if number >= 0:
                    places[count], numbers[count] = lag * width + slot, number
                    count += 1
        for at in range(features.shape[1]):
            known[feature_place + at] = features[row, at]
        hidden = count
        for slot in range(width if levels[row] >= 0 else 0):
            places[count], numbers[count] = level_place + slot, levels[row] + slot
            count += 1
        for one in range(count):
            line, column = gram[places[one]], numbers[one]
            pull[column] -= dot(line, known)
            in_band = hidden if one < hidden else count
            start = offsets[column] - column
            for other in range(one, in_band):
                entries[start + numbers[other]] += line[places[other]]
            start = offsets[column + 1] - width - borders[column]
            for other in range(in_band, count):
                entries[start + numbers[other]] += line[places[other]]


@compiled
def add_slopes(
    slopes: Any,
    curvatures: Any,
    values: Any,
    lags: Any,
    depths: Any,
    regimes: Any,
    weights: Any,
    features: Any,
) -> None:
    """Add the log density's first derivative in each of (row, slot), and minus its second."""
    width, size = weights.shape[1:]
    terms, pulls, squares = np.zeros(size), np.zeros(size), np.square(weights).sum(1)
    for row in range(len(values)):
        for lag in range(depths[row] + 1):
            for slot in range(width):
                terms[lag * width + slot] = values[row - lags[lag], slot]
        for at in range(features.shape[1]):
            terms[len(lags) * width + at] = features[row, at]
        pulls[:] = 0
        for line in weights[regimes[row]]:
            subtract(pulls, dot(line, terms), line)
        for lag in range(depths[row] + 1):
            for slot in range(width):
                slopes[row - lags[lag], slot] += pulls[lag * width + slot]
                curvatures[row - lags[lag], slot] += squares[regimes[row], lag * width + slot]
