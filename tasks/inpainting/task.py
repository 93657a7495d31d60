"""The inpainting task, for any corruption."""

from abc import abstractmethod
from functools import partial
from typing import Any

import numpy as np

import harness

from ..completions import CALLS, DRAWS_PER_CALL, Completions
from ..tables import scoring
from . import metrics

PICTURED = 12
PICTURED_COLUMNS = 1024  # large images are shown in smaller numbers

TruthAndShown = tuple[Any, Any]


class Inpainting(harness.Task):
    """Subclass this and define `corrupt` to make a task. Name `Table` in `handles` for tables."""

    needs = (harness.SAMPLE, harness.PREDICT)
    rank_by = "patch"

    @abstractmethod
    def corrupt(self, images: Any, rng: np.random.Generator) -> harness.Mask:
        """Which values stay observed, in training and test examples alike."""

    def corruption(self, setting: harness.Setting) -> harness.Corruption:
        """`corrupt`, unless the way of hiding depends on the dataset."""
        return self.corrupt

    def prepare(self, setting: harness.Setting) -> harness.Cases[TruthAndShown]:
        assert setting.train is not None and setting.test is not None  # noqa: PT018
        truth, corrupt = setting.test.examples, self.corruption(setting)
        # Corrupted before it is limited, so that example i has the same hole under any limit.
        shown = truth.keep(corrupt(truth, setting.test_rng()))[: setting.limit]
        truth = truth[: setting.limit]
        if np.array_equal(truth.observed, shown.observed):
            raise harness.UsageError("The corruption hides no known value: nothing can be scored.")
        if isinstance(truth, harness.Table):
            rank_by, form = "energy", {"columns": len(truth.columns)}
        else:
            rank_by, form = self.rank_by, {"levels": truth.levels}
        return harness.Cases(
            train=setting.training_images(corrupt),
            corruption=corrupt,
            test=(truth, shown),
            shown=shown,
            examples=len(truth),
            rank_by=rank_by,
            protocol={
                "data": harness.digest(setting.train.examples, setting.test.examples),
                "test_mask": harness.digest(shown.observed),
                "draws": CALLS * DRAWS_PER_CALL,
                **form,
            },
        )

    def evaluate(
        self, cases: harness.Cases[TruthAndShown], model: harness.Examinee
    ) -> harness.Outcome:
        truth, shown = cases.test
        if isinstance(truth, harness.Table):
            return scoring.evaluate(model, truth, shown, cases.train)
        pixels = (truth.observed & ~shown.observed).sum((1, 2, 3))
        chunks, figures, size = [], {}, harness.chunk_size(truth)
        for rows in model.chunks(len(truth), "completing", size):
            completions = Completions.ask(model, truth[rows], shown[rows])
            chunks.append(metrics.terms(completions))
            own = {name: chunks[-1][name] for name in metrics.MEANS}
            model.report(partial(completions.answers, rows.start, own))
            if rows.start == 0:
                figures["completions"] = _gallery(completions)
        scores = metrics.scores(chunks, pixels)
        if model.offers(harness.LOG_LIKELIHOOD):
            every = model.chunks(len(truth), "objective", size)
            nats = [-model.ask(harness.LOG_LIKELIHOOD, shown[rows]) for rows in every]
            scores["objective"] = metrics.OBJECTIVE.mean(np.concatenate(nats))
        if model.offers(harness.LOG_PROB):  # last, because it shows the model the truth
            nats = [
                model.ask(harness.LOG_PROB, shown[rows]) - model.ask(harness.LOG_PROB, truth[rows])
                for rows in model.chunks(len(truth), "likelihood", size)
            ]
            bits = np.concatenate(nats) / np.log(2)
            scores["nll"] = metrics.NLL.mean(bits / pixels.clip(1), pixels > 0)
        return harness.Outcome(scores, dict(figures))


def _gallery(completions: Completions) -> harness.Gallery:
    count = int(np.clip(PICTURED_COLUMNS // completions.truth.values.shape[3], 2, PICTURED))

    def strip(images: harness.Images) -> bytes:
        return harness.png(harness.mosaic(images.scaled()[None], images.observed[None]))

    return harness.Gallery(
        caption=(
            "The first test images. Hidden pixels are blue. "
            "Each model shows two draws, or its one prediction."
        ),
        shared={
            "truth": strip(completions.truth[:count]),
            "observed": strip(completions.shown[:count]),
        },
        own=harness.png(harness.mosaic(completions.distinct()[:2, :count])),
    )
