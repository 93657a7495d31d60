"""Metrics, and the scores with intervals that they give."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

BLOCKS = 100
ALPHA = 0.05

# An "unranked" value is on a scale of the model's own: it is recorded, and never compared.
Direction = Literal["lower", "higher", "nearest", "unranked"]
DIRECTIONS = get_args(Direction)


class Score(msgspec.Struct, frozen=True, kw_only=True):
    """A metric's value in one run.

    Attributes:
        value: The metric.
        low: The lower end of its 95% interval over the choice of examples. None with too few.
        high: The upper end.
        direction: Which way is better, as in `Metric`.
        target: The best value, for the direction "nearest".
        meaning: The line that explains the column.
        left_out: The number of examples that had nothing to score.
        blocks: Jackknife pseudo-values over fixed blocks of examples. For a mean they are the block
            means. For any smooth statistic they behave alike, so one paired test serves all.
    """

    value: float
    low: float | None
    high: float | None
    direction: Direction
    target: float | None = None
    meaning: str = ""
    left_out: int = 0
    blocks: list[float] = []

    @property
    def margin(self) -> float:
        """Half the interval, or 0 where there is none."""
        return 0.0 if self.high is None else self.high - self.value

    def loss(self, value: float) -> float:
        """A value of this metric on a scale where lower is better."""
        if self.direction == "nearest":
            return abs(value - (self.target or 0.0))
        return value if self.direction == "lower" else -value


@dataclass(frozen=True)
class Metric:
    """What a column means and which way is better. Its methods turn results into a `Score`.

    Attributes:
        meaning: The line that explains the column.
        direction: "lower", "higher", "nearest", or "unranked" for a value that is never compared.
        target: The best value, for "nearest".
    """

    meaning: str
    direction: Direction = "lower"
    target: float | None = None

    def mean(self, per_example: ArrayLike, scored: ArrayLike | None = None) -> Score:
        """The average over examples. Those where `scored` is False are left out and counted."""
        (values,), left_out = _kept([per_example], scored)
        error = values.std(ddof=1) / np.sqrt(len(values)) if len(values) > 1 else 0.0
        blocks = _pseudo_values(np.mean, [values])
        return self._score(values.mean(), error, len(values) - 1, blocks, left_out)

    def pooled(
        self, statistic: Callable[..., Any], *columns: ArrayLike, scored: ArrayLike | None = None
    ) -> Score:
        """`statistic(*columns)`, whose first axes run over examples, with a jackknife interval."""
        kept, left_out = _kept(columns, scored)
        blocks = _pseudo_values(statistic, kept)
        error = blocks.std(ddof=1) / np.sqrt(len(blocks)) if len(blocks) else 0.0
        return self._score(statistic(*kept), error, len(blocks) - 1, blocks, left_out)

    def _score(
        self, value: float, error: float, freedom: int, blocks: NDArray[Any], left_out: int
    ) -> Score:
        if not np.isfinite(value):
            raise FloatingPointError(f"A metric came out as {value}: {self.meaning}")
        low, high = Estimate(float(value), float(error), freedom if len(blocks) else 0).interval()
        return Score(
            value=float(value),
            low=low,
            high=high,
            direction=self.direction,
            target=self.target,
            meaning=self.meaning,
            left_out=left_out,
            blocks=[float(f"{block:.7g}") for block in blocks],
        )


@dataclass(frozen=True)
class Estimate:
    """A value whose error follows Student's t. No degrees of freedom means an unknown error."""

    value: float
    error: float
    freedom: float

    def interval(self, alpha: float = ALPHA) -> tuple[float, float] | tuple[None, None]:
        from scipy.special import stdtrit

        if self.freedom <= 0:
            return None, None
        margin = float(stdtrit(self.freedom, 1 - alpha / 2)) * self.error
        return self.value - margin, self.value + margin

    def p_value(self) -> float:
        """The two-sided p-value against a true value of 0."""
        from scipy.special import stdtr

        if self.freedom <= 0 or self.value == 0:
            return 1.0
        return float(2 * stdtr(self.freedom, -abs(self.value) / self.error)) if self.error else 0.0


def _kept(columns: Sequence[ArrayLike], scored: ArrayLike | None) -> tuple[list[NDArray[Any]], int]:
    arrays = [np.asarray(column) for column in columns]
    keep = np.ones(len(arrays[0]), bool) if scored is None else np.asarray(scored, bool)
    return [array[keep] for array in arrays], int((~keep).sum())


def _pseudo_values(statistic: Callable[..., Any], columns: list[NDArray[Any]]) -> NDArray[Any]:
    """The jackknife's value for each block. Empty if the statistic needs every block."""
    examples = len(columns[0])
    count = min(BLOCKS, examples)
    if count < 2:
        return np.empty(0)
    # Scattered, because runs of neighbouring examples share a writer or a class.
    block_of = np.random.default_rng(0).permutation(examples) % count
    with np.errstate(all="ignore"):
        rest = [statistic(*(c[block_of != block] for c in columns)) for block in range(count)]
        values = count * float(statistic(*columns)) - (count - 1) * np.array(rest, float)
    return values if np.isfinite(values).all() else np.empty(0)
