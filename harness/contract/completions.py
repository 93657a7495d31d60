"""A model's answers about some incomplete examples, whether it is a plugin or not."""

from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

CALLS = 2  # independent ones, among which the draws that are scored are divided


@dataclass(frozen=True, eq=False)
class Completions:
    """The checked draws and prediction for some examples. One of the two may be None.

    Attributes:
        draws: (draw, ...) in the shape of the examples' values. Where they are scored, each half
            of them comes from a call of its own.
        prediction: In the shape of the examples' values.
        round: Which of `Cases.rounds` the examples belong to.
        rows: Which of that round's examples they are.
    """

    draws: NDArray[Any] | None
    prediction: NDArray[Any] | None
    round: int = 0
    rows: slice = field(default_factory=lambda: slice(0, None))

    def by_call(self) -> NDArray[Any]:
        """Return (call, draw, ...). Without draws, each call gives the prediction as its one draw.

        Compare draws only across the calls: within one, a model could spread them out on purpose.
        """
        if self.draws is not None:
            return self.draws.reshape(CALLS, -1, *self.draws.shape[1:])
        assert self.prediction is not None
        return self.prediction[None, None].repeat(CALLS, 0)
