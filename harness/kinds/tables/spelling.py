"""How a table stores and spells the values that are filled in."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .formats.sheets import Change
from .loading import Loaded
from .parsing import values_of
from .scales import Floats


@dataclass(frozen=True)
class Spelling:
    """Turns one column's fillings into cells.

    Attributes:
        style: The format of a number.
        decimal: The decimal mark.
        categories: Each category as the table stores it, by its index. Empty for numbers.
    """

    style: str
    decimal: str
    categories: dict[float, Any]

    @classmethod
    def of(cls, loaded: Loaded, name: str, decimals: int | None) -> Self:
        """Return the spelling of a table's own cells, whose numbers have so many decimals."""
        field, decimal = loaded.schema.columns[name], loaded.schema.decimal or "."
        categories: dict[float, Any] = {}
        if field.categories:
            cells = loaded.cells[name]
            indices, stored = values_of(cells, field, decimal), cells.distinct.to_numpy(object)
            for at in np.flatnonzero(~np.isnan(indices)):
                categories.setdefault(indices[at], stored[at])
        return cls("z" if decimals is None else f"z.{decimals}f", decimal, categories)

    def change(self, rows: NDArray[np.intp], values: Floats, replaces: bool = False) -> Change:
        """Return the new cells for these rows."""
        distinct, index = np.unique(values, return_inverse=True)
        if self.categories:
            stored = np.array([self.categories[value] for value in distinct], object)
            texts = [str(value).strip() for value in stored]
        else:
            texts = [format(value, self.style) for value in distinct]
            stored = np.array(list(map(float, texts)))
            texts = [text.replace(".", self.decimal) for text in texts]
        return Change(rows, stored[index], np.array(texts, object)[index].tolist(), replaces)
