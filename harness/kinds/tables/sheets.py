"""What every format of table comes down to: cells as they are stored, and a way to change some."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray


@dataclass(frozen=True)
class Change:
    """New cells for some rows of one column."""

    rows: NDArray[np.intp]
    values: NDArray[Any]  # floats, or objects that the column holds already
    texts: list[str]  # the same as a text file spells them


Changes = Mapping[int, Change]  # by the column's place


@dataclass(eq=False)
class Sheet(ABC):
    """One table of a file.

    Attributes:
        name: What messages call it.
        cells: The rows below the header, with the columns numbered from 0.
        headings: None if it has no header.
        declared: The places of the columns that the file itself calls categories.
        typed: Whether the format has a gap of its own, so that a word such as NA is a word.
    """

    name: str
    cells: pd.DataFrame
    headings: list[str] | None
    declared: set[int] = field(default_factory=set)
    typed: bool = False

    @abstractmethod
    def write(self, changes: Changes, path: Path, numeric: bool) -> Any:
        """Store a copy with these changes. With `numeric`, those columns become numbers."""


@dataclass(eq=False)
class Frame(Sheet):
    """A DataFrame from Python. Its copies are returned, not written."""

    source: Any = None

    @classmethod
    def of(cls, name: str, source: Any) -> Any:
        cells = source.reset_index(drop=True).set_axis(range(source.shape[1]), axis=1)
        declared = {at for at in cells if isinstance(cells[at].dtype, pd.CategoricalDtype)}
        return cls(name, cells, list(map(str, source.columns)), declared, True, source)

    def write(self, changes: Changes, path: Path, numeric: bool) -> Any:
        frame = self.source.copy()
        for at, change in changes.items():
            column = frame.iloc[:, at].reset_index(drop=True)
            if numeric:
                changed = pd.Series(np.nan, column.index)
                changed[change.rows] = change.values
            else:
                changed, texts = (
                    column.astype(object),
                    pd.api.types.is_string_dtype(column.dropna()),
                )
                changed[change.rows] = change.texts if texts else change.values
                changed = changed.astype(column.dtype)
            frame.isetitem(at, changed.array)
        return frame


class Parquet(Frame):
    def write(self, changes: Changes, path: Path, numeric: bool) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        super().write(changes, path, numeric).to_parquet(path)
