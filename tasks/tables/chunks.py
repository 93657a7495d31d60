"""A model's completions of some rows of a table, and what each row contributes to each metric."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

import harness

from ..metrics import Floats


@dataclass(frozen=True)
class TableChunk:
    """Some rows with a model's answers.

    The distance between two completions of a row is Euclidean, with each category on an axis of
    its own, so that `energy` is proper.

    Attributes:
        dataset: All the known cells of the dataset, which give the scales.
        deviations: (column,): their plain standard deviations.
    """

    truth: harness.Table
    shown: harness.Table
    given: harness.Completions
    dataset: harness.Table
    deviations: Floats

    @cached_property
    def hidden(self) -> harness.Mask:
        """The cells that are scored: hidden from the model and known to the task."""
        return self.truth.observed & ~self.shown.observed

    @cached_property
    def draws(self) -> Floats:
        """(call, draw, row, column)"""
        return self.given.by_call()

    @cached_property
    def prediction(self) -> Floats:
        """The model's own, or else the mean and the commonest category of its draws."""
        if self.given.prediction is None:
            return self.shown.typical(np.concatenate(self.draws))
        return self.given.prediction

    def terms(self) -> dict[str, Floats]:
        """Return all that must be kept of the chunk: a few numbers for each row."""
        return self._on_the_scales() | self._in_plain_units()

    def answers(self, scores: dict[str, Floats]) -> harness.Answers:
        """Return the chunk for the harness to keep, and to add metrics to."""
        scored = self.hidden.any(1)
        return harness.Answers(
            truth=self.truth.values,
            observed=self.shown.observed,
            hidden=self.hidden,
            columns=self.truth.columns,
            draws=self.given.draws,
            prediction=self.prediction,
            examples=self.given.rows.start + np.arange(len(self.truth)),
            scores={name: np.where(scored, one, np.nan) for name, one in scores.items()},
        )

    def _on_the_scales(self) -> dict[str, Floats]:
        """Return the terms of the scores that rank, which no single cell can decide."""
        errors = self._distances(self.draws, self.truth.values)
        gaps = self._distances(self.draws[0][:, None], self.draws[1][None])
        count = self.hidden.sum(1).clip(1)

        def length(distances: Floats) -> Floats:
            return np.sqrt(np.square(distances).sum(-1) / count).mean((0, 1))

        variance = np.square(gaps).mean((0, 1)) / 2
        unbiased = np.square(errors).mean((0, 1)) - variance  # the error of the draws' expectation
        squares = np.square(self._distances(self.prediction, self.truth.values))
        if self.given.prediction is None:
            squares = np.where(self.truth.categorical, squares, unbiased)
        return {
            "energy": length(errors) - length(gaps) / 2,
            "crps": (errors.mean((0, 1)) - gaps.mean((0, 1)) / 2).sum(1) / count,
            "mse_mean": squares.sum(1) / count,
            "variance": variance.sum(1),
            "mse_of_expectation": unbiased.sum(1),
        }

    def _in_plain_units(self) -> dict[str, Floats]:
        """Return the sums behind the scores that papers report."""
        categories = self.hidden & self.truth.categorical
        numbers = self.hidden & ~categories

        def errors(completions: Floats) -> Floats:
            return np.where(numbers, (completions - self.truth.values) / self.deviations, 0)

        if self.given.prediction is None:
            squares = errors(self.draws).mean(1).prod(0)  # unbiased, as a product across the calls
            misses = errors(np.median(self.draws, (0, 1)))
        else:
            squares = np.square(misses := errors(self.prediction))
        return {
            "squares": squares.sum(1),
            "misses": abs(misses).sum(1),
            "numbers": numbers.sum(1),
            "right": (categories & (self.prediction == self.truth.values)).sum(1),
            "categories": categories.sum(1),
        }

    def _distances(self, some: Floats, others: Floats) -> Floats:
        return np.where(self.hidden, self.dataset.distances(some, others), 0)
