"""Fits the models that `fill` checks and uses."""

from typing import Any

from ..contract.examinee import Examinee
from ..contract.examples import Corruption, Examples
from ..contract.holes import second_holes
from ..running.fitting import Lesson
from ..running.jobs import Entrant
from ..running.runner import Runner
from ..support.progress import reporter


def fitted(runner: Runner, entrant: Entrant, train: Examples, seed: int) -> Examinee:
    """Return the model fitted to data with its own holes. Fits and refits are stored and reused."""

    def fit(examples: Any, corruption: Corruption | None, seed: int) -> object:
        return runner.fit_to(entrant, Lesson(examples, second_holes(examples), seed)).model

    return Examinee(fit(train, None, seed), seed, entrant.device, reporter(entrant.name), None, fit)
