"""The parts of a table that `fill` writes: where each goes, and which of its cells may change."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .cells import Flags
from .lines import blank_rows
from .parts import Part


@dataclass(frozen=True)
class Output:
    """One part that is written.

    Attributes:
        span: Its rows among those of the whole table.
        places: Where it has each column.
        path: Where its copy goes within a folder of fillings.
    """

    part: Part
    span: slice
    places: dict[str, int]
    path: Path

    def records(self) -> Flags:
        """Return False for the empty rows above and below it, which spreadsheets save too."""
        used = ~blank_rows(list(self.part.columns.values())) | self.part.sheet.typed
        return np.maximum.accumulate(used) & np.maximum.accumulate(used[::-1])[::-1]

    def writable(self, name: str) -> Flags:
        """Return False for the cells of a column that its format keeps, such as formulas."""
        return ~np.isin(self.part.rows, self.part.sheet.locked.get(self.places[name], ()))


def outputs_of(every: list[Part]) -> list[Output]:
    """Return an output for each part but that of --train."""
    parts = [part for part in every if part.role != "train"]
    ends = np.cumsum([len(part.rows) for part in parts])
    return [
        Output(part, slice(end - len(part.rows), end), part.places(parts[0]), path)
        for part, end, path in zip(parts, ends, _paths(parts), strict=True)
    ]


def _paths(parts: list[Part]) -> list[Path]:
    """Return a path for each part. Only two sheets of one workbook share theirs."""
    names = [Path(Path(part.sheet.name).name) for part in parts]
    if len({str(name).casefold() for name in names}) == len({part.sheet.where for part in parts}):
        return names
    return [folder / name for folder, name in zip(("train", "test"), names, strict=True)]
