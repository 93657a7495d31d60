"""Large training data goes to a model itself, not a copy, and comes back from a temporary file."""

import dataclasses
import pickle
import tempfile
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..contract.cases import Cases
from ..contract.examples import Examples

MOST_COPIED_BYTES = 2**27


class Lent:
    """Cases whose training data is on disk. Nothing that the model holds is read again."""

    def __init__(self, cases: Cases[Any]) -> None:
        self._rest, self._kind = dataclasses.replace(cases, train=None), type(cases.train)
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        pickle.dump(vars(cases.train), self._file, protocol=5)
        self._file.flush()

    def restored(self) -> Cases[Any]:
        with self._file:
            self._file.seek(0)
            train = object.__new__(self._kind)
            vars(train).update(pickle.load(self._file))
        return dataclasses.replace(self._rest, train=train)


def is_worth_lending(cases: Cases[Any], datasets: Iterable[Examples]) -> bool:
    """Whether the training data is large, and shares no memory with a dataset or the test."""
    if not isinstance(cases.train, Examples):
        return False
    own = _arrays(cases.train)
    others = _arrays([*datasets, cases.test, cases.shown, cases.corruption, cases.later])
    large = sum(array.nbytes for array in own) > MOST_COPIED_BYTES
    return large and not any(np.may_share_memory(one, other) for one in own for other in others)


def _arrays(holder: Any) -> list[Any]:
    if dataclasses.is_dataclass(holder):
        holder = list(vars(holder).values())
    if isinstance(holder, list | tuple):
        return [array for part in holder for array in _arrays(part)]
    return [holder] if isinstance(holder, np.ndarray) else []
