"""What a model is handed besides the data."""

from dataclasses import dataclass, field

import numpy as np

from ..data.images import Corruption
from ..support.progress import Progress, silent


@dataclass(frozen=True)
class Context:
    rng: np.random.Generator = field(default_factory=np.random.default_rng)
    device: str = "cpu"  # as torch spells it
    progress: Progress = silent
    corruption: Corruption | None = None  # the training corruption; given to `fit` only
