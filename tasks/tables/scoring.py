"""The columns of a table's board."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np

import harness

from ..metrics import Floats, spread
from .chunks import TableChunk
from .picture import Scatter

MEANS = {
    "energy": harness.Metric(
        "Energy score of a row's hidden cells, in standard deviations, with far values drawn in. "
        "Proper: the true distribution scores best."
    ),
    "crps": harness.Metric("Continuous ranked probability score. Proper, cell by cell."),
    "mse_mean": harness.Metric("Squared error of the model's mean. A wrong category counts 1."),
}
RMSE = harness.Metric(
    "Root mean squared error of the hidden numbers, in plain standard deviations."
)
MAE = harness.Metric("Mean absolute error of the hidden numbers, in plain standard deviations.")
ACCURACY = harness.Metric("The share of hidden categories whose likeliest is right.", "higher")


def score(
    truth: harness.Table,
    parts: Sequence[harness.Table],
    rounds: Sequence[harness.Round],
    chunks: Iterable[harness.Completions],
    report: Callable[..., None],
) -> harness.Outcome:
    """Score the completions of every round. The dataset's `parts` give the scales.

    A row counts once, with its mean over the masks, since intervals need independent examples.
    """
    values = np.concatenate([part.values for part in parts])
    observed = np.concatenate([part.observed for part in parts])
    dataset, picture = truth.holding(values, observed), Scatter(truth, rounds[0].shown)
    deviations = dataset.moments()[1]
    totals: dict[str, Floats] = defaultdict(lambda: np.zeros(len(truth)))
    for answers in chunks:
        rows, shown = answers.rows, rounds[answers.round].shown
        chunk = TableChunk(truth[rows], shown[rows], answers, dataset, deviations)
        totals["masks"][rows] += chunk.hidden.any(1)
        for name, term in (terms := chunk.terms()).items():
            totals[name][rows] += term
        report(partial(chunk.answers, {name: terms[name] for name in MEANS}))
        if answers.round == 0:
            picture.add(chunk.draws[0, 0])
    return harness.Outcome(_scores(totals), {"draws": picture.gallery()})


def _scores(totals: dict[str, Floats]) -> dict[str, harness.Score]:
    scored, masks = totals["masks"] > 0, totals["masks"].clip(1)
    scores = {name: metric.mean(totals[name] / masks, scored) for name, metric in MEANS.items()}
    return scores | pooled_scores(totals, scored)


def pooled_scores(totals: dict[str, Floats], scored: harness.Mask) -> dict[str, harness.Score]:
    """Return the columns that pool all the hidden cells, from each example's sums of its terms."""
    scores = spread(totals["variance"], totals["mse_of_expectation"], scored)
    if (numbers := totals["numbers"]).any():
        scores["rmse"] = RMSE.pooled(_root, totals["squares"], numbers, scored=scored)
        scores["mae"] = MAE.pooled(ratio, totals["misses"], numbers, scored=scored)
    if (categories := totals["categories"]).any():
        scores["accuracy"] = ACCURACY.pooled(ratio, totals["right"], categories, scored=scored)
    return scores


def ratio(sums: Floats, counts: Floats) -> float:
    return float(sums.sum() / counts.sum())


def _root(squares: Floats, counts: Floats) -> float:
    """Return the root of the pooled error, whose unbiased estimate can fall below 0."""
    return max(ratio(squares, counts), 0) ** 0.5
