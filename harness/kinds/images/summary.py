"""Says which files were taken for what: in a few notes, and at length for `harness describe`."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from ...contract.examples import Mask
from ...contract.summary import summary_line
from ...support.files.members import Member
from ...support.files.names import some
from .arrays import ArrayStack
from .finding import Contents
from .images import described

USES = {"known": "masks of what is known", "holes": "masks of the holes", "labels": "labels"}


def of_stacks(name: str, masks: Sequence[Mask], levels: int, *notes: str) -> str:
    """Return the line that says what was read, for images that may differ in size."""
    count, form = sum(map(len, masks)), described([mask.shape for mask in masks], levels)
    return summary_line(
        name, f"{count:,} {'image' if count == 1 else 'images'} of {form}", masks, notes
    )


def notes(contents: Contents) -> list[str]:
    """Return sentences that name the classes, and the files that were passed over."""
    classes = sorted({getattr(stack, "label", "") for stack in contents.stacks} - {""})
    found = [f"Classes: {some(classes)}."] if classes else []
    if contents.passed_over:
        found.append(f"Passed over: {_names(contents.passed_over)}.")
    return found


def rows(contents: Contents) -> list[list[str]]:
    """Return a row for each group of files or arrays: its use, size, names and storage."""
    groups = defaultdict(list)
    for stack in contents.stacks:
        groups[f"{stack.part or 'all'} images", getattr(stack, "label", "")].append(stack)
    found = []
    for (use, label), stacks in sorted(groups.items()):
        members, first = [stack.member for stack in stacks], stacks[0]
        axes = f", axes {first.layout}" if isinstance(first, ArrayStack) else ""
        use += f", class {label}" if label else ""
        found.append([use, f"{sum(map(len, stacks)):,}", _names(members), _storage(members) + axes])
    others = {USES[use]: members for use, members in contents.uses.items()}
    for use, members in (others | {"passed over": contents.passed_over}).items():
        if members:
            found.append([use, f"{len(members):,}", _names(members), _storage(members)])
    return found


def _names(members: Sequence[Member]) -> str:
    return some(list(map(str, members)))


def _storage(members: Sequence[Member]) -> str:
    kinds = (f"{m.header.dtype} {m.header.shape}" if m.header else m.suffix for m in members)
    return some([kind or "no suffix" for kind, _ in Counter(kinds).most_common()])
