"""The two ways to make an inpainting task's cases: on held-out examples, and in sample.

Either hides values in all the examples before it applies a limit, so that an example has the same
hole under any limit.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import harness

ENOUGH_CELLS = 20_000
MOST_MASKS = 5

Corruptions = Callable[[int], harness.Corruption]  # by the number of the mask


@dataclass(frozen=True)
class Truth:
    """What the model is not shown: the examples that are scored, and all parts of the dataset."""

    examples: Any
    parts: tuple[Any, ...]


def held_out(
    setting: harness.Setting, corruptions: Corruptions
) -> tuple[Truth, list[harness.Round]]:
    """The model learns from the training part, and completes the test part."""
    assert setting.train is not None and setting.test is not None  # noqa: PT018
    test, corrupt = setting.test.examples, corruptions(0)
    shown = test.keep(corrupt(test, setting.test_rng()))[: setting.limit]
    truth = Truth(test[: setting.limit], (setting.train.examples, test))
    return truth, [harness.Round(setting.training_images(corrupt), shown, corrupt)]


def in_sample(
    setting: harness.Setting, corruptions: Corruptions
) -> tuple[Truth, list[harness.Round]]:
    """The model completes the examples that it learns from, under one fresh mask after another."""
    assert setting.whole is not None
    whole, rounds, scored = setting.whole.examples, list[harness.Round](), 0
    truth = Truth(whole[: setting.limit], (whole,))
    while scored < ENOUGH_CELLS and len(rounds) < MOST_MASKS:
        corrupt = corruptions(len(rounds))
        left = whole.keep(corrupt(whole, setting.test_rng("mask", len(rounds))))
        rounds.append(harness.Round(left[: setting.train_limit], left[: setting.limit], corrupt))
        scored += truth.examples.observed.sum() - rounds[-1].shown.observed.sum()
    return truth, rounds
