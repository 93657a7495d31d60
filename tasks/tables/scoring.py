"""The scores of a table's completions.

An error in a number is in standard deviations of its column, and a wrong category is an error of 1.
That is a Euclidean distance, with each category on an axis of its own, so `energy` stays proper.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

import harness

from ..completions import CALLS, DRAWS_PER_CALL, Floats
from ..metrics import pooled_root, spread
from .picture import Scatter

MEANS = {
    "energy": harness.Metric(
        "Energy score of a row's hidden cells, in standard deviations. "
        "Proper: the true distribution scores best."
    ),
    "crps": harness.Metric("Continuous ranked probability score. Proper, cell by cell."),
    "mse_mean": harness.Metric("Squared error of the model's mean. A wrong category counts 1."),
}
RMSE = harness.Metric("Root of the mean's squared error over all hidden numbers.")
ACCURACY = harness.Metric("The share of hidden categories whose likeliest is right.", "higher")


@dataclass(frozen=True)
class Completions:
    truth: harness.Table
    shown: harness.Table
    scales: Floats  # (column,)
    draws: Floats  # (call, draw, row, column)
    prediction: Floats  # (row, column)
    predicted: bool  # whether that is the model's own, not a summary of its draws

    @classmethod
    def ask(
        cls, model: harness.Examinee, truth: harness.Table, shown: harness.Table, scales: Floats
    ) -> "Completions":
        """Ask a model. One that only predicts is a point mass: both calls give its prediction."""
        prediction = model.ask(harness.PREDICT, shown) if model.offers(harness.PREDICT) else None
        if model.offers(harness.SAMPLE):
            draws = np.stack(
                [model.ask(harness.SAMPLE, shown, DRAWS_PER_CALL) for _ in range(CALLS)]
            )
        else:
            draws = np.stack([np.asarray(prediction)[None]] * CALLS)
        mean = shown.typical(np.concatenate(draws)) if prediction is None else prediction
        return cls(truth, shown, scales, draws, mean, prediction is not None)

    @property
    def hidden(self) -> harness.Mask:
        return self.truth.observed & ~self.shown.observed

    def terms(self) -> dict[str, Floats]:
        """All that must be kept of a chunk: a few numbers for each row."""
        hidden, categorical, truth = self.hidden, self.truth.categorical, self.truth.values
        errors = self._distances(self.draws, truth)
        gaps = self._distances(self.draws[0][:, None], self.draws[1][None])
        count = hidden.sum(1).clip(1)

        def root(distances: Floats) -> Floats:
            return np.sqrt(np.square(distances).sum(-1) / count).mean((0, 1))

        variance = np.square(gaps).mean((0, 1)) / 2
        unbiased = np.square(errors).mean((0, 1)) - variance  # the error of the draws' expectation
        squares = np.square(self._distances(self.prediction, truth))
        squares = squares if self.predicted else np.where(categorical, squares, unbiased)
        numbers, categories = (hidden[:, some].sum(1) for some in (~categorical, categorical))
        return {
            "energy": root(errors) - root(gaps) / 2,
            "crps": (errors.mean((0, 1)) - gaps.mean((0, 1)) / 2).sum(1) / count,
            "mse_mean": squares.sum(1) / count,
            "variance": variance.sum(1),
            "mse_of_expectation": unbiased.sum(1),
            "of_numbers": squares[:, ~categorical].sum(1) / numbers.clip(1),
            "right": categories - squares[:, categorical].sum(1),
            "numbers": numbers,
            "categories": categories,
        }

    def answers(self, first: int, terms: dict[str, Floats]) -> harness.Answers:
        return harness.Answers(
            truth=self.truth.values,
            observed=self.shown.observed,
            hidden=self.hidden,
            columns=self.truth.columns,
            draws=np.concatenate(self.draws) if self.draws.shape[1] > 1 else None,
            prediction=self.prediction,
            examples=first + np.arange(len(self.truth)),
            scores={name: np.where(self.hidden.any(1), terms[name], np.nan) for name in MEANS},
        )

    def _distances(self, some: Floats, others: Floats) -> NDArray[np.float64]:
        """Cell by cell, and 0 where a cell is not scored."""
        gaps = np.where(self.truth.categorical, some != others, abs(some - others) / self.scales)
        return np.where(self.hidden, gaps, 0)


def evaluate(
    model: harness.Examinee, truth: harness.Table, shown: harness.Table, train: harness.Table
) -> harness.Outcome:
    """`train` is as the model saw it. Its known cells give the scales."""
    chunks, scales, picture = [], train.moments()[1], Scatter(truth, shown)
    for rows in model.chunks(len(truth), "completing", harness.chunk_size(truth)):
        completions = Completions.ask(model, truth[rows], shown[rows], scales)
        chunks.append(completions.terms())
        model.report(partial(completions.answers, rows.start, chunks[-1]))
        picture.add(completions.draws[0, 0])
    terms = {name: np.concatenate([chunk[name] for chunk in chunks]) for name in chunks[0]}
    numbers, categories = terms["numbers"], terms["categories"]
    scored = numbers + categories > 0
    scores = {name: metric.mean(terms[name], scored) for name, metric in MEANS.items()}
    scores |= spread(terms["variance"], terms["mse_of_expectation"], scored)
    if numbers.any():
        scores["rmse"] = RMSE.pooled(pooled_root, terms["of_numbers"], numbers, scored=scored)
    if categories.any():
        scores["accuracy"] = ACCURACY.pooled(
            lambda right, count: right.sum() / count.sum(),
            terms["right"],
            categories,
            scored=scored,
        )
    return harness.Outcome(scores, {"draws": picture.gallery()})
