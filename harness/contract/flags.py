"""The fields of frozen values that a user sets, as flags on the command line or as keywords."""

from collections.abc import Mapping
from typing import Any

import msgspec

from ..errors import UsageError
from .options import described, hints


def about(description: str, metavar: str | None = None, flag: str | None = None) -> msgspec.Meta:
    """Describe a field for its command-line flag and for docstrings."""
    return msgspec.Meta(description=description, extra={"metavar": metavar, "flag": flag})


def settable(cls: type[msgspec.Struct]) -> list[str]:
    """Return the names of the fields that a user can set: those that have a description."""
    return [name for name in cls.__struct_fields__ if described(hints(cls)[name]).description]


def flag(cls: type, name: str) -> str:
    """Return a field's name as the command line spells it."""
    return _extra(cls, name).get("flag") or f"--{name.replace('_', '-')}"


def metavar(cls: type, name: str) -> str | None:
    """Return the word that stands for a field's value in the help."""
    return _extra(cls, name).get("metavar")


def converted[S: msgspec.Struct](cls: type[S], given: Mapping[str, Any]) -> S:
    """Make a frozen value of those of the given fields that it has. An error names the flag."""
    own = {name: value for name, value in given.items() if name in cls.__struct_fields__}
    try:
        return msgspec.convert(own, cls, strict=False, dec_hook=lambda kind, text: kind(text))
    except msgspec.ValidationError as error:
        problem, _, place = str(error).replace("`", "").partition(" - at $.")
        if name := place.partition("[")[0]:
            if problem.startswith("Invalid enum") and metavar(cls, name):
                problem = f"expected {metavar(cls, name)}"
            value = own[name]
            shown = value[0] if isinstance(value, list) and len(value) == 1 else value
            problem = f"Bad {flag(cls, name)} {shown!r}: {problem}"
        raise UsageError(f"{problem}.") from None


def _extra(cls: type, name: str) -> dict[str, Any]:
    return described(hints(cls)[name]).extra or {}
