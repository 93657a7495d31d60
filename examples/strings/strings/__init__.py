"""A new kind of data for harness: strings of symbols, such as stretches of DNA."""

import harness

from .files import StringReader
from .kind import Strings
from .model import Chain
from .task import LostSymbols


@harness.hookimpl
def harness_kinds() -> dict[str, list[type]]:
    return {"strings": [Strings, StringReader]}


@harness.hookimpl
def harness_tasks() -> dict[str, type]:
    return {"lost-symbols": LostSymbols}


@harness.hookimpl
def harness_models() -> dict[str, type]:
    return {"chain": Chain}
