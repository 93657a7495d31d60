"""Clamped sampling (Gangloff et al.): fix a coarse level of a Potts field and sample downward."""

from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

import harness

from ..metrics import CALLS, DRAWS
from .common import FIELDS_PER_CALL, PottsTask, log_losses

Labels = NDArray[np.uint8]

ENERGY = harness.Metric(
    "Energy score of the draws, with the square root of disagreement as distance"
)
DISAGREEMENT = harness.Metric("Share of a draw's pixels that differ from the true field")
LOG_LOSS = harness.Metric("Nats per node, given the true level above it")
SEAM_RATIO = harness.Metric(
    "Rate of label changes across 2x2 blocks over the rate within them", "nearest", 1.0
)


def _check_refine(answer: Any, coarse: harness.Fields, steps: int, draws: int) -> Labels:
    count, height, width = coarse.labels.shape
    shape = (draws, count, height * 2**steps, width * 2**steps)
    return harness.checked_levels(answer, shape, coarse.classes)


def _check_transition(answer: Any, coarse: harness.Fields) -> NDArray[np.float64]:
    count, height, width = coarse.labels.shape
    return harness.checked_distributions(answer, (count, 2 * height, 2 * width, coarse.classes))


REFINE = harness.Query("refine", _check_refine)
TRANSITION = harness.Query("transition", _check_transition)


class ClampedSampling(PottsTask):
    """Sample 64x64 Potts fields given their 16x16 majority level."""

    needs = (REFINE,)
    rank_by = "energy"

    steps: ClassVar[int] = 2

    def prepare(self, setting: harness.Setting) -> harness.Cases[harness.Pyramids]:
        test = self.pyramids(self.steps, setting.test_rng("fields"))[: setting.limit]
        return harness.Cases(
            test=test,
            examples=len(test),
            protocol={"fields": harness.digest(test), "draws": DRAWS},
            train=self.training_pyramids(self.steps, setting),
        )

    def evaluate(
        self, cases: harness.Cases[harness.Pyramids], model: harness.Examinee
    ) -> harness.Outcome:
        coarse, *_, truth = cases.test.levels
        draws = np.empty((CALLS, DRAWS // CALLS, *truth.labels.shape), dtype=np.uint8)
        for rows in model.chunks(cases.examples, "sampling", FIELDS_PER_CALL):
            for call in draws:
                call[:, rows] = model.ask(REFINE, coarse[rows], self.steps, DRAWS // CALLS)

        metrics = score_draws(draws, truth.labels)
        if model.offers(TRANSITION):
            metrics["log_loss"] = _score_transitions(cases.test, model)
        blocks = coarse.labels.repeat(2**self.steps, axis=1).repeat(2**self.steps, axis=2)
        gallery = harness.Gallery(
            caption="Potts fields, their clamped level, and one draw from each model.",
            shared={"truth": self.picture(truth.labels), "clamped": self.picture(blocks)},
            own=self.picture(draws[0, 0]),
        )
        return harness.Outcome(metrics, {"draws": gallery})


def score_draws(draws: Labels, truth: Labels) -> dict[str, harness.Score]:
    """Score (call, draw, field, row, column). Draws are compared across the two calls only."""
    first, second = draws
    to_truth = (draws != truth).mean(axis=(-2, -1))
    between = (first[:, None] != second).mean(axis=(-2, -1))
    metrics = {
        "energy": ENERGY.mean(
            (np.sqrt(to_truth) - np.sqrt(between).mean(axis=(0, 1)) / 2).mean((0, 1))
        ),
        "disagreement": DISAGREEMENT.mean(to_truth.mean(axis=(0, 1))),
    }
    changes = draws[..., 1:] != draws[..., :-1]
    within, across = (changes[..., start::2].mean(axis=(0, 1, 3, 4)) for start in (0, 1))
    if within.any():  # Copied blocks change at the seams only: their ratio is infinite.
        metrics["seam_ratio"] = SEAM_RATIO.pooled(lambda a, w: a.sum() / w.sum(), across, within)
    return metrics


def _score_transitions(test: harness.Pyramids, model: harness.Examinee) -> harness.Score:
    """The log-loss, asked last and from the top down: no level is shown before it is scored."""
    losses = np.zeros(len(test))
    for coarse, fine in pairwise(test.levels):
        for rows in model.chunks(len(test), "transitions", FIELDS_PER_CALL):
            losses[rows] += log_losses(model.ask(TRANSITION, coarse[rows]), fine[rows])
    return LOG_LOSS.mean(losses / sum(level.labels[0].size for level in test.levels[1:]))
