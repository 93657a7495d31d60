"""Says what was read: in a line for every run, and at length for `harness describe`."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from ...contract.splits import Incomplete
from ...support.files.members import Member
from ...support.files.names import some
from ..tables.table import Table
from .arrays import ArrayStack
from .finding import Contents
from .images import Mask

USES = {"known": "masks of what is known", "holes": "masks of the holes", "labels": "labels"}


def line(name: str, parts: dict[str, Incomplete], *notes: str) -> str:
    """`parts` are by what they are for, such as "training"."""
    first = next(iter(parts.values()))
    counts = " and ".join(f"{len(one):,} {part}".strip() for part, one in parts.items())
    if isinstance(first, Table):
        kinds = Counter(column.kind for column in first.columns).most_common()
        form = f"{len(first.columns)} columns ({', '.join(f'{n} {kind}' for kind, n in kinds)})"
    else:
        form = _form([first.observed], first.levels)
    masks = [one.observed for one in parts.values()]
    return _line(name, f"{counts} {first.noun} of {form}", masks, notes)


def of_stacks(name: str, masks: Sequence[Mask], levels: int, *notes: str) -> str:
    """The same for images that may differ in size."""
    count = sum(map(len, masks))
    return _line(
        name, f"{count:,} image{'s' * (count > 1)} of {_form(masks, levels)}", masks, notes
    )


def _line(name: str, what: str, masks: Sequence[Mask], notes: Sequence[str]) -> str:
    share = 1 - sum(map(np.count_nonzero, masks)) / sum(mask.size for mask in masks)
    unknown = f"{share:.1%}" if share >= 0.001 else "under 0.1%" if share else "none"
    return " ".join(filter(None, [f"Read {name}: {what}, {unknown} unknown.", *notes]))


def _form(masks: Sequence[Mask], levels: int) -> str:
    channels, sizes = masks[0].shape[1], {"x".join(map(str, mask.shape[2:])) for mask in masks}
    colours = {1: "grey", 3: "colour"}.get(channels, f"{channels} channels")
    return f"{min(sizes) if len(sizes) == 1 else 'several sizes'}, {colours}, {levels} levels"


def notes(contents: Contents) -> list[str]:
    """Sentences about the files of images."""
    classes = sorted({getattr(stack, "label", "") for stack in contents.stacks} - {""})
    return [
        f"Classes: {some(classes)}." * bool(classes),
        f"Passed over: {_names(contents.passed_over)}." * bool(contents.passed_over),
    ]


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
