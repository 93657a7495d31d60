"""Which records came from the same code, and which a later version of their model has outdated."""

from collections.abc import Iterable

from .records import Record


def versions(records: Iterable[Record], by_defaults: bool = False) -> list[list[Record]]:
    """Group one model's records by the code that made them, the latest group first.

    Two runs agree if every part of `code` that both used is equal: a file that only one of them
    opened says nothing. With `by_defaults`, their options must resolve alike too.
    """
    groups: list[tuple[dict[str, object], list[Record]]] = []
    for record in sorted(records, key=lambda record: record.finished, reverse=True):
        parts: dict[str, object] = {"model": None, **record.code}
        parts["options"] = record.resolved_options if by_defaults else None
        for known, group in groups:
            if all(known.get(name, part) == part for name, part in parts.items()):
                known.update(parts)
                group.append(record)
                break
        else:
            groups.append((parts, [record]))
    return [sorted(group, key=lambda record: record.seed) for _, group in groups]


def outdated(records: Iterable[Record]) -> frozenset[tuple[str, str, int]]:
    """Return the runs whose model has since been run with other code, on any board."""
    by_model: dict[tuple[str, bool], list[Record]] = {}
    for record in records:
        by_model.setdefault((record.model, record.outside), []).append(record)
    earlier = (group for own in by_model.values() for group in versions(own)[1:])
    return frozenset(record.run for group in earlier for record in group)
