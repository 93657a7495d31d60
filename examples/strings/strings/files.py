from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

import harness

from .kind import Strings


class StringReader(harness.Reader, frozen=True, kw_only=True):
    """Reads a .seq file, which has a string on each line."""

    gap: Annotated[str, Meta(description="The symbol that marks a gap in a string.")] = "?"

    @classmethod
    def claims(cls, given: harness.Input, options: Mapping[str, Any]) -> bool:
        return given.path.suffix == ".seq"

    def read(self, given: harness.Input, progress: Any) -> harness.Found:
        return harness.Found([harness.Split(self._strings(given))])

    def fillable(self, given: harness.Input, others: harness.Input | None) -> harness.Fillable:
        if others:
            raise harness.UsageError("Strings are filled without --train.")
        return StringFile(given.name, self._strings(given))

    def _strings(self, given: harness.Input) -> Strings:
        lines = given.path.read_text("utf-8-sig").split()
        if len(set(map(len, lines))) != 1:
            raise harness.UsageError("Its strings must all have one length.")
        symbols = np.array([list(line) for line in lines])
        known = symbols != self.gap
        alphabet = np.unique(symbols[known])
        return Strings(alphabet.searchsorted(symbols) * known, known, "".join(alphabet))


class StringFile(harness.Fillable):
    """Writes strings back as they were read, and their uncertainty as a table of numbers."""

    models = ("chain",)

    def __init__(self, name: str, strings: Strings) -> None:
        super().__init__(name, strings)
        self.name = name

    def write(self, gaps: harness.Gaps, fillings: Mapping[str, np.ndarray], folder: Path) -> None:
        for name, filling in fillings.items():
            (folder / name).mkdir()
            if name == "uncertainty":
                np.savetxt(folder / name / self.name, gaps.whole(filling) * gaps.wanted, "%.2f")
            else:
                symbols = np.array(list(gaps.shown.alphabet))[gaps.whole(filling)]
                np.savetxt(folder / name / self.name, symbols, "%s", "", encoding="utf-8")
