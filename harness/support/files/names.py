"""What the words in a name say: which part of a dataset it is, and what it holds."""

import re
from typing import Literal

Part = Literal["train", "validation", "test"]
Role = Literal["observed", "mask", "labels", "images"]

PARTS: dict[str, Part] = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation"], "validation"),
    **dict.fromkeys(["test", "testing", "t10k"], "test"),
}
ROLES: dict[Role, set[str]] = {  # a name has the first role that one of its words gives it
    "observed": {"observed"},
    "mask": {"mask", "masks", "missing"},
    "labels": {"y", "label", "labels", "target", "targets"},
    "images": {"x", "image", "images", "img", "imgs", "data"},
}
_OF_ROLES = set().union(*ROLES.values())


def words(name: str) -> list[str]:
    """Split a name into words and numbers, in lower case."""
    return [word.lower() for word in re.findall(r"t10k|[A-Z]?[a-z]+|[A-Z]+|\d+|[^\W_]", name)]


def part_of(name: str) -> Part | None:
    """Return the part of a dataset that a name's words give it, if any."""
    return next((PARTS[word] for word in words(name) if word in PARTS), None)


def role_of(name: str) -> Role | None:
    """Return what a name's words say that it holds, if anything."""
    return next((role for role, names in ROLES.items() if names.intersection(words(name))), None)


def without_role(name: str) -> tuple[str, ...]:
    """Return the words that a name shares with those of its mask and its labels."""
    return tuple(word for word in words(name) if word not in _OF_ROLES)


def is_split(parts: set[Part | None]) -> bool:
    """Return whether there is a part to train on and a part to score."""
    return "train" in parts and not parts.isdisjoint(["test", "validation"])


def some(names: list[str], most: int = 3) -> str:
    """List the first few names for a message, and count the rest."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
