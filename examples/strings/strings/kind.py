from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

import harness


@dataclass(frozen=True, eq=False)
class Strings(harness.Examples):
    """Strings of one length, with each symbol as its place in the alphabet."""

    values: np.ndarray  # (string, position)
    observed: harness.Mask
    alphabet: str

    noun = "strings"

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> Self:
        return replace(self, values=self.values[rows], observed=self.observed[rows])

    def describe(self) -> str:
        return f"{self.values.shape[1]} symbols from {self.alphabet}"

    def checked_draws(self, answer: Any, draws: int) -> np.ndarray:
        return harness.checked_levels(answer, (draws, *self.values.shape), len(self.alphabet))

    def distances(self, some: np.ndarray, others: np.ndarray) -> np.ndarray:
        return (some != others).astype(float)

    @classmethod
    def made_up(cls, count: int, rng: np.random.Generator) -> list[list[harness.Split]]:
        values = (rng.random((count, 12)) < 0.3).cumsum(1) % 4
        return [[harness.Split(cls(values, np.ones(values.shape, bool), "ACGT"))]]
