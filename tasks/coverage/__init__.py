"""Coverage: whether intervals that are pooled over a table's imputations hold the truth."""

import harness

from .references import CompleteCases, WholeSample
from .task import AtRandom, Coverage, Dropout

__all__ = ["Coverage"]


@harness.hookimpl
def harness_tasks() -> dict[str, type]:
    return {
        "coverage-dropout-30": Dropout,
        "coverage-dropout-{rate}": Dropout,
        "coverage-mar-30": AtRandom,
        "coverage-mar-{rate}": AtRandom,
    }


@harness.hookimpl
def harness_models() -> dict[str, type]:
    return {"whole-sample": WholeSample, "complete-cases": CompleteCases}
