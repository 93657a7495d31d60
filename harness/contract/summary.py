"""The line that tells a user what was read."""

from collections.abc import Mapping, Sequence

import numpy as np

from .examples import Examples, Mask


def summary_of(name: str, parts: Mapping[str, Examples], *notes: str) -> str:
    """Describe a dataset's parts, which are given by what they are for, such as "training"."""
    first = next(iter(parts.values()))
    counts = " and ".join(f"{len(one):,} {purpose}".strip() for purpose, one in parts.items())
    masks = [one.observed for one in parts.values()]
    noun = first.noun.removesuffix("s") if counts == "1" else first.noun
    return summary_line(name, f"{counts} {noun} of {first.describe()}", masks, notes)


def summary_line(name: str, contents: str, masks: Sequence[Mask], notes: Sequence[str]) -> str:
    """Put together what was read, how much of it is unknown, and any notes."""
    share = 1 - sum(map(np.count_nonzero, masks)) / sum(mask.size for mask in masks)
    unknown = f"{share:.1%}" if share >= 0.001 else "under 0.1%" if share else "none"
    return " ".join(filter(None, [f"Read {name}: {contents}, {unknown} unknown.", *notes]))
