"""Spells out the keywords of the public functions, from the parts of a request that they take."""

import inspect
import textwrap
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ..contract.flags import settable
from ..contract.options import described, hints
from ..kinds.hooks import harness_kinds
from ..running.request import Part, ReadsData

BUILT_IN_READERS = [reader for _, *readers in harness_kinds().values() for reader in readers]


def fields_of(parts: Sequence[Any]) -> dict[str, Any]:
    """Return the class that has each keyword. Data also takes the built-in options for reading."""

    def owners() -> Iterator[Any]:
        for part in parts:
            yield from [part, *BUILT_IN_READERS] if issubclass(part, ReadsData) else [part]

    return {name: owner for owner in owners() for name in settable(owner)}


def takes[F: Callable[..., Any]](parts: Sequence[type[Part]]) -> Callable[[F], F]:
    """Spell out a function's `**keywords`, in its signature and at the end of its `Args:`."""

    def decorate(function: Any) -> Any:
        signature, lines = inspect.signature(function), ""
        *own, _ = signature.parameters.values()
        for name, owner in fields_of(parts).items():
            if name not in signature.parameters:
                default = getattr(owner(), name)
                own.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default))
                lines += f"\n{name}: {described(hints(owner)[name]).description}"
        function.__signature__ = signature.replace(parameters=own)
        function.__doc__ = inspect.cleandoc(function.__doc__) + textwrap.indent(lines, " " * 4)
        return function

    return decorate
