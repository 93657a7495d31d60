"""Says what was read: in a line for every run, and at length for `harness describe`."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from ..data.images import Images
from .arrays import ArrayStack
from .finding import Contents
from .members import Member
from .names import some

USES = {"known": "masks of what is known", "holes": "masks of the holes", "labels": "labels"}


def line(name: str, parts: dict[str, Images], contents: Contents | None, *notes: str) -> str:
    """`parts` are by what they are for, such as "training"."""
    (channels, rows, columns), levels = next(iter(parts.values())).form
    counts = " and ".join(f"{len(images):,} {part}".strip() for part, images in parts.items())
    values = sum(images.observed.size for images in parts.values())
    share = 1 - sum(np.count_nonzero(images.observed) for images in parts.values()) / values
    unknown = f"{share:.1%}" if share >= 0.001 else "under 0.1%" if share else "none"
    colours = {1: "grey", 3: "colour"}.get(channels, f"{channels} channels")
    form = f"{rows}x{columns}, {colours}, {levels} levels, {unknown} unknown"
    sentences = [f"Read {name}: {counts} images of {form}.", *notes]
    if contents and (classes := sorted({getattr(s, "label", "") for s in contents.stacks} - {""})):
        sentences.append(f"Classes: {some(classes)}.")
    if contents and contents.passed_over:
        sentences.append(f"Passed over: {_names(contents.passed_over)}.")
    return " ".join(filter(None, sentences))


def rows(contents: Contents) -> list[list[str]]:
    """For each group of files or arrays: what it is taken for, its size, names and storage."""
    groups = defaultdict(list)
    for stack in contents.stacks:
        groups[f"{stack.part or 'all'} images", getattr(stack, "label", "")].append(stack)
    found = []
    for (use, label), stacks in sorted(groups.items()):
        members, first = [stack.member for stack in stacks], stacks[0]
        axes = f", axes {first.layout}" if isinstance(first, ArrayStack) else ""
        use += f", class {label}" * bool(label)
        found.append([use, f"{sum(map(len, stacks)):,}", _names(members), _storage(members) + axes])
    others = {USES[use]: members for use, members in contents.uses.items()}
    for use, members in (others | {"passed over": contents.passed_over}).items():
        found += [[use, f"{len(members):,}", _names(members), _storage(members)]] * bool(members)
    return found


def _names(members: Sequence[Member]) -> str:
    return some(list(map(str, members)))


def _storage(members: Sequence[Member]) -> str:
    kinds = (f"{m.header.dtype} {m.header.shape}" if m.header else m.suffix for m in members)
    return some([kind or "no suffix" for kind, _ in Counter(kinds).most_common()])
