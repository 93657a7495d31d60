from collections.abc import Iterable
from typing import Any

import numpy as np

import harness

from .kind import Strings

BRIER = harness.Metric("Half the Brier score of a hidden symbol, from draws. Proper.")


def hide(strings: Strings, rng: np.random.Generator) -> harness.Mask:
    return rng.random(strings.values.shape) > 0.2


class LostSymbols(harness.Task):
    """Fill in a random fifth of the symbols of each string."""

    handles = (Strings,)
    needs = (harness.SAMPLE,)
    rank_by = "brier"

    def prepare(self, setting: harness.Setting) -> harness.Cases[Strings]:
        assert setting.test is not None
        truth = setting.test.images
        shown = truth.keep(hide(truth, setting.test_rng()))[: setting.limit]
        return harness.Cases(
            train=setting.training_images(hide),
            test=truth[: setting.limit],
            shown=shown,
            examples=len(shown),
            protocol={"data": harness.digest(setting.train, truth), "draws": 8},
        )

    def score(
        self, cases: harness.Cases[Strings], chunks: Iterable[harness.Completions], report: Any
    ) -> harness.Outcome:
        hidden, terms = cases.test.observed & ~cases.shown.observed, []
        for chunk in chunks:
            draws, truth = chunk.by_call(), cases.test[chunk.rows]
            errors = truth.distances(draws, truth.values).mean((0, 1))
            terms.append(errors - truth.distances(draws[0][:, None], draws[1]).mean((0, 1)) / 2)
        by_string = (np.concatenate(terms) * hidden).sum(1) / hidden.sum(1).clip(1)
        return harness.Outcome({"brier": BRIER.mean(by_string, hidden.any(1))})
