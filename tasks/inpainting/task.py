"""The inpainting task, for any corruption."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

import harness

from ..metrics import DRAWS
from ..series import scoring as of_series
from ..tables import scoring as of_tables
from . import scoring as of_images
from .protocol import Truth, held_out, in_sample


class Inpainting(harness.Task):
    """Subclass this and define `corrupt` to make a task. `handles` may name `Table` or `Series`."""

    needs = (harness.SAMPLE, harness.PREDICT)
    rank_by = "patch"

    @abstractmethod
    def corrupt(self, images: Any, rng: np.random.Generator) -> harness.Mask:
        """Return which values stay observed, in training and test examples alike."""

    def corruption(self, setting: harness.Setting, mask: int) -> harness.Corruption:
        """Return `corrupt`, unless the way of hiding depends on the data or the mask's number."""
        return self.corrupt

    def prepare(self, setting: harness.Setting) -> harness.Cases[Truth]:
        protocol = held_out if setting.whole is None else in_sample
        truth, rounds = protocol(setting, lambda mask: self.corruption(setting, mask))
        examples, masks = truth.examples, [one.shown.observed for one in rounds]
        if all(np.array_equal(examples.observed, mask) for mask in masks):
            raise harness.UsageError("The corruption hides no known value: nothing can be scored.")
        if isinstance(examples, harness.Series):
            rank_by, form = "path", {"columns": len(examples.columns)}
        elif isinstance(examples, harness.Table):
            rank_by, form = "energy", {"columns": len(examples.columns), "masks": len(masks)}
            form["in_sample"] = setting.whole is not None
        else:
            rank_by, form = self.rank_by, {"levels": examples.levels}
        return harness.Cases(
            train=rounds[0].train,
            shown=rounds[0].shown,
            corruption=rounds[0].corruption,
            later=rounds[1:],
            test=truth,
            examples=len(examples),
            rank_by=rank_by,
            protocol={
                "data": harness.digest(*truth.parts),
                "test_mask": harness.digest(*masks),
                "draws": DRAWS,
                **form,
            },
        )

    def evaluate(self, cases: harness.Cases[Truth], model: harness.Examinee) -> harness.Outcome:
        outcome = super().evaluate(cases, model)
        if isinstance(cases.shown, harness.Table):
            return outcome
        # Last, because the likelihood shows the model the truth.
        return replace(outcome, metrics=outcome.metrics | of_images.likelihoods(cases, model))

    def score(
        self,
        cases: harness.Cases[Truth],
        chunks: Iterable[harness.Completions],
        report: Callable[..., None],
    ) -> harness.Outcome:
        if isinstance(cases.shown, harness.Series):
            truth = cases.test
            return of_series.score(truth.examples, truth.parts, cases.shown, chunks, report)
        if isinstance(cases.shown, harness.Table):
            return of_tables.score(
                cases.test.examples, cases.test.parts, cases.rounds, chunks, report
            )
        return of_images.score(cases, chunks, report)
