"""The columns of a series' board: a table's, and a score that also sees the path of a draw."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

import harness

from ..metrics import Floats
from ..tables import scoring as of_tables
from ..tables.chunks import TableChunk
from .picture import gallery

CELLS_AT_A_TIME = 2**17

PATH = harness.Metric(
    "Mean of two energy scores: of a step's hidden cells, and of their changes from the step "
    "before. So it sees a jagged draw. Proper: the true distribution scores best."
)


def score(
    truth: harness.Series,
    parts: Sequence[harness.Series],
    shown: harness.Series,
    chunks: Iterable[harness.Completions],
    report: Callable[..., None],
) -> harness.Outcome:
    """Score the completions of some runs.

    All `parts` give the scales of the ranking scores. The training part alone gives the plain
    deviations, as papers have it. Steps depend on their neighbours, so intervals count stretches.
    """
    values = np.concatenate([part.values for part in parts])
    observed = np.concatenate([part.observed for part in parts])
    dataset = harness.Table(values, observed, truth.columns)
    varies = np.array([len(np.unique(v[k])) > 1 for v, k in _columns(parts[0])])
    deviations = np.where(varies, parts[0].moments()[1], dataset.moments()[1])
    found, figures = defaultdict(list), dict[str, harness.Figure]()
    for answers in chunks:
        runs, asked = truth[answers.rows], shown[answers.rows]
        for rows, chunk in _blocks(runs, asked, answers, dataset, deviations):
            terms: dict[str, Any] = chunk.terms() | {"steps": chunk.hidden.any(1)}
            changes, terms["pairs"] = _changes(runs, asked, answers.by_call(), rows, dataset)
            terms["changes"] = changes
            for name, term in terms.items():
                found[name].append(term)
            scores = {name: terms[name] for name in of_tables.MEANS}
            scores["path"] = (terms["energy"] + changes) / 2
            report(partial(_answers, chunk, scores, answers.rows.start + runs.runs[rows]))
        figures = figures or {"draws": gallery(runs, asked, answers)}
    starts = truth.stretches()
    sums = {
        n: np.add.reduceat(np.concatenate(one, dtype=float), starts) for n, one in found.items()
    }
    return harness.Outcome(_scores(sums), figures)


def _columns(table: harness.Table) -> Iterator[tuple[Floats, harness.Mask]]:
    return zip(table.values.T, table.observed.T, strict=True)


def _blocks(
    truth: harness.Series,
    shown: harness.Series,
    answers: harness.Completions,
    dataset: harness.Table,
    deviations: Floats,
) -> Iterator[tuple[slice, TableChunk]]:
    """Yield some steps at a time as rows of a table, since one run may fill the memory."""
    size = max(CELLS_AT_A_TIME // len(truth.columns), 1)
    for rows in (slice(at, at + size) for at in range(0, len(truth.values), size)):
        given = harness.Completions(
            None if answers.draws is None else answers.draws[:, rows],
            None if answers.prediction is None else answers.prediction[rows],
        )
        yield rows, TableChunk(truth.table[rows], shown.table[rows], given, dataset, deviations)


def _changes(
    truth: harness.Series, shown: harness.Series, draws: Floats, rows: slice, dataset: harness.Table
) -> tuple[Floats, harness.Mask]:
    """Return each step's energy score of the changes from the step before, and if it has one.

    A change is scored if the data has both of its ends, and the model lacked one or both.
    """
    now, follows = np.arange(len(truth.values))[rows], truth.steps[rows] > 0
    before = now - follows
    scored = truth.observed[now] & truth.observed[before] & follows[:, None]
    scored &= ~(shown.observed[now] & shown.observed[before])

    def changes(values: Floats) -> Floats:
        later, earlier = values[..., now, :], values[..., before, :]
        moves = dataset.scales.measured(later) - dataset.scales.measured(earlier)
        return np.where(dataset.unordered, later != earlier, moves) * scored

    def length(differences: Floats) -> Floats:
        return np.sqrt(np.square(differences).sum(-1) / scored.sum(1).clip(1)).mean((0, 1))

    drawn = changes(draws)
    apart = length(drawn[0][:, None] - drawn[1][None])
    return length(drawn - changes(truth.values)) - apart / 2, scored.sum(1) > 0


def _answers(chunk: TableChunk, scores: dict[str, Floats], runs: Floats) -> harness.Answers:
    return replace(chunk.answers(scores), examples=runs)


def _scores(sums: dict[str, Floats]) -> dict[str, harness.Score]:
    """Return the columns, from the sums over each stretch."""
    steps, scored = sums["steps"], sums["steps"] > 0
    terms = sums["energy"], steps, sums["changes"], sums["pairs"]
    scores = {"path": PATH.pooled(_path, *terms, scored=scored)}
    for name, metric in of_tables.MEANS.items():
        scores[name] = metric.pooled(of_tables.ratio, sums[name], steps, scored=scored)
    return scores | of_tables.pooled_scores(sums, scored)


def _path(energy: Floats, steps: Floats, changes: Floats, pairs: Floats) -> float:
    return float(energy.sum() / steps.sum() + changes.sum() / pairs.sum().clip(1)) / 2
