"""A model's completions with the truth, as tasks report them and as runs keep them."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from ..data.images import Mask


@dataclass(frozen=True, kw_only=True, eq=False)
class Answers:
    """What a model made of some test cases. Wherever a value was shown, its answers have that.

    Attributes:
        truth: (N, C, H, W) levels, with 0 where the data itself has no value.
        observed: Of the same shape: True where the model was shown the value.
        hidden: Of the same shape: True where a value was hidden from the model, and is scored.
        levels: The number of grey levels.
        draws: (draw, N, C, H, W) levels, one call's after the other's. None if it only predicts.
        prediction: (N, C, H, W) in [0, 1]. None if the model only draws.
        examples: (N,) each case's place among the test examples. A task may ask several of one.
        scores: By metric, a value for each case. NaN where a case has nothing to score.
    """

    truth: NDArray[Any]
    observed: Mask
    hidden: Mask
    levels: int
    draws: NDArray[Any] | None = None
    prediction: NDArray[Any] | None = None
    examples: NDArray[Any]
    scores: dict[str, NDArray[Any]]
