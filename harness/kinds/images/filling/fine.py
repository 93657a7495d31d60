"""Images whose files hold more than 8 bits, for the models that can use them."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ....contract.checks import checked_array
from ....contract.completions import Completions
from ....contract.examples import Mask
from ....contract.filler import Filler
from ..images import Images


class FineImages(Images):
    """Images of 256 levels whose `scaled` has the files' precision, and whose draws may keep it.

    Args:
        grey: (image, channel, row, column), from 0 to 255, with fractions.
        observed: True where a value is known.
    """

    _grey: NDArray[Any]

    def __init__(self, grey: NDArray[Any], observed: Mask) -> None:
        super().__init__(np.rint(grey).astype(np.uint8), observed, 256)
        vars(self)["_grey"] = grey * self.observed

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(self._grey[rows], self.observed[rows])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._grey, self.observed)

    def keep(self, observed: Mask) -> Self:
        return type(self)(self._grey, super().keep(observed).observed)

    def holding(self, values: NDArray[Any], observed: Mask | None = None) -> Any:
        return Images(values, observed, self.levels)

    def scaled(self) -> NDArray[Any]:
        return np.divide(self._grey, 255, dtype=float)

    def as_draw(self, shades: NDArray[Any]) -> NDArray[Any]:
        return 255 * shades.clip(0, 1)

    def checked_draws(self, answer: Any, draws: int) -> NDArray[Any]:
        return checked_array(answer, (draws, *self.values.shape), 0, 255)


class Coarse(Filler):
    """Shows a model plain `Images`, in the levels that it has learned from."""

    def _fill_chunk(self, shown: Images, wanted: Mask, draws: int) -> Completions:
        return super()._fill_chunk(shown.holding(shown.values, shown.observed), wanted, draws)
