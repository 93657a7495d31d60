"""What every format of table comes down to: cells as they are stored, and a way to change some."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..doubts import Doubt
from ..schema import Field, Layout


@dataclass(frozen=True)
class Change:
    """New cells for some rows of one column.

    Attributes:
        values: Floats, or categories as the table stores them.
        texts: The same as a text file spells them.
        replaces: True if the column is no longer what it was, and holds only these numbers.
    """

    rows: NDArray[np.intp]
    values: NDArray[Any]
    texts: list[str]
    replaces: bool = False


Changes = Mapping[int, Change]  # by the column's place


@dataclass(eq=False, kw_only=True)
class Sheet(ABC):
    """One table of a file. Rows and columns are known by their places, counted from 0.

    Attributes:
        name: What messages call it.
        cells: The rows below the header.
        headings: None if it has no header.
        lines: (row,): the line on which each starts. In a format without lines, its number.
        layout: How the cells were found.
        doubts: What is unclear about that.
        declared: What the file itself says about some columns.
        labels: For some columns, the names of their codes.
        locked: For some columns, the rows that are never written, such as formulas.
        typed: Whether the format has a gap of its own, so that a word such as NA is a word.
        where: The full path of its file.
    """

    name: str
    cells: pd.DataFrame
    headings: list[str] | None
    lines: NDArray[np.intp]
    layout: Layout = field(default_factory=Layout)
    doubts: list[Doubt] = field(default_factory=list)
    declared: dict[int, Field] = field(default_factory=dict)
    labels: dict[int, dict[Any, str]] = field(default_factory=dict)
    locked: dict[int, list[int]] = field(default_factory=dict)
    typed: bool = False
    where: str = ""

    @property
    def names(self) -> list[str]:
        """A name of its own for each column."""
        given = self.headings or [""] * self.cells.shape[1]
        counts = Counter(given)
        return [
            name if name and counts[name] == 1 else f"{name or 'column'} {number}"
            for number, name in enumerate(given, 1)
        ]

    @abstractmethod
    def write(self, changes: Changes, path: Path) -> pd.DataFrame | None:
        """Store a copy with these changes. A DataFrame returns its copy instead."""
