"""Finds the reader for a user's files, or for a plugin's dataset, among the registered kinds."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ..contract.examples import Examples
from ..contract.flags import flag, settable
from ..contract.readers import Input, Reader
from ..errors import UsageError, unknown
from ..support.progress import log
from .registry import Registry


@dataclass(frozen=True)
class Kind:
    """A kind of data, as it is registered."""

    name: str
    examples: type[Examples]
    readers: list[type[Reader]]


def kinds_in(registry: Registry) -> list[Kind]:
    """Return the kinds that load. `harness list` shows why any other does not."""
    found = []
    for name in registry.entries["kind"]:
        try:
            examples, *readers = registry.find("kind", name).load_all()
            found.append(Kind(name, examples, readers))
        except UsageError:
            log.debug("The kind %s is unusable", name, exc_info=True)
    return found


def name_of_kind(registry: Registry, examples: Any) -> str:
    """Return the name under which these examples' kind is registered, or nothing."""
    names = {kind.examples: kind.name for kind in kinds_in(registry)}
    return next((names[cls] for cls in type(examples).__mro__ if cls in names), "")


class Readers:
    """The registered readers, with the options for reading that a user gave."""

    def __init__(self, registry: Registry, options: Mapping[str, Any]) -> None:
        self._options = options
        self._kinds = {reader: kind for kind in kinds_in(registry) for reader in kind.readers}

    def check(self, others: Collection[str]) -> None:
        """Refuse an option that no reader has. `others` are the other keywords, to suggest."""
        known = {name for reader in self._kinds for name in settable(reader)}
        for name in sorted(self._options.keys() - known):
            raise unknown("key", name, {*known, *others})

    def paths(self) -> dict[str, str]:
        """Return the options that name further files."""
        names = (name for reader in self._kinds for name in reader.paths)
        return {name: text for name in names if isinstance(text := self._options.get(name), str)}

    def of_input(self, given: Input) -> Reader:
        """Return the reader with the highest precedence that claims the input."""
        return self._configured(self.class_for(given))

    def class_for(self, given: Input) -> type[Reader]:
        for precedence in sorted({reader.precedence for reader in self._kinds}, reverse=True):
            peers = (reader for reader in self._kinds if reader.precedence == precedence)
            match [reader for reader in peers if reader.claims(given, self._options)]:
                case [reader]:
                    return reader
                case [_, *_] as several:
                    raise UsageError(f"It could be {self._names(several)}. Uninstall one kind.")
        raise UsageError("No kind of data that is installed can read it.")

    def of_examples(self, examples: Any) -> Reader:
        """Return the reader whose options apply to a dataset that a plugin has made."""
        for cls in type(examples).__mro__:
            for reader, kind in self._kinds.items():
                if kind.examples is cls:
                    return self._configured(reader)
        return self._configured(Reader)

    def _configured(self, cls: type[Reader]) -> Reader:
        for name in sorted(self._options.keys() - set(settable(cls))):
            owners = [reader for reader in self._kinds if name in settable(reader)]
            if not owners:
                raise unknown("key", name, settable(cls))
            actual = self._names([cls]) if cls in self._kinds else "this kind of data"
            purpose = self._names(owners)
            raise UsageError(f"{flag(owners[0], name)} is for {purpose}, not for {actual}.")
        return cls.of(self._options)

    def _names(self, readers: Iterable[type[Reader]]) -> str:
        return " or ".join(dict.fromkeys(self._kinds[reader].name for reader in readers))
