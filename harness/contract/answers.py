"""A model's completions with the truth, as tasks report them and as runs keep them."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from .examples import Mask


@dataclass(frozen=True, kw_only=True, eq=False)
class Answers:
    """What a model made of some test cases. Wherever a value was shown, its answers have that.

    The shapes are those of images. A table has (N, D) in place of (N, C, H, W), in its own units.

    Attributes:
        truth: (N, C, H, W) levels, with 0 where the data itself has no value.
        observed: Of the same shape: True where the model was shown the value.
        hidden: Of the same shape: True where a value was hidden from the model, and is scored.
        levels: The number of grey levels. 0 for a table.
        columns: A table's columns.
        kind: The name under which `harness_kinds` registers the examples. A run fills it in.
        draws: (draw, N, C, H, W) levels, one call's after the other's. None if it only predicts.
        prediction: (N, C, H, W) in [0, 1]. None if a model of images only draws.
        examples: (N,) each case's place among the test examples. A task may ask several of one.
        scores: By metric, a value for each case. NaN where a case has nothing to score.
    """

    truth: NDArray[Any]
    observed: Mask
    hidden: Mask
    levels: int = 0
    columns: tuple[Any, ...] = ()
    kind: str = ""
    draws: NDArray[Any] | None = None
    prediction: NDArray[Any] | None = None
    examples: NDArray[Any]
    scores: dict[str, NDArray[Any]]
