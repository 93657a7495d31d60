"""What a model is handed besides the data."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..support.progress import Progress, silent
from .curves import unlogged
from .examples import Corruption


@dataclass(frozen=True)
class Context:
    """The last argument of every call to a model or a dataset.

    Attributes:
        rng: A generator that follows `--seed`, and is this call's own.
        device: Where to compute, as torch spells it.
        progress: Wraps a long loop in a progress bar: `ctx.progress(batches, "training")`.
        corruption: During `fit`, the task's way of hiding values, for a supervised model to make
            its inputs. A fit that never looks at it serves every task with the same training data.
        log: During `fit`, keeps numbers as curves with the record: `ctx.log(loss=loss)`.
    """

    rng: np.random.Generator = field(default_factory=np.random.default_rng)
    device: str = "cpu"
    progress: Progress = silent
    corruption: Corruption | None = None
    log: Callable[..., None] = unlogged


class FitContext(Context):
    """Notes whether the corruption was looked at. Copying the context counts as looking."""

    looked_at_corruption = False

    def __getattribute__(self, name: str) -> Any:
        if name in ("corruption", "__dict__", "__reduce_ex__"):
            object.__setattr__(self, "looked_at_corruption", True)
        return super().__getattribute__(name)


@dataclass(frozen=True)
class OwnMasks:
    """A task's corruption as a model gets it: a mask that the task keeps is never handed out."""

    _corruption: Corruption

    def __call__(self, examples: Any, rng: np.random.Generator) -> Any:
        return copy.deepcopy(self._corruption(examples, rng))
