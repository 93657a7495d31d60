"""What is installed, as Markdown: for `harness list` and `harness describe`."""

import inspect
from pathlib import Path
from typing import Any

from ..contract import options
from ..errors import summarise
from ..reports.markdown import table, text
from ..running import suites
from ..running.datasets import last_part
from ..running.registry import INTERFACES, Entry, Kind, Registry
from ..running.request import Request
from ..support.files.members import locate


def listing(only: str | None, plugins: list[Path]) -> str:
    """Every name with the first line of its docstring, and each broken plugin with its cause."""
    registry = Registry(plugins)
    kinds = [kind for kind in INTERFACES if only in (None, f"{kind}s")]
    tables = [table([kind, "description"], _rows(registry, kind)) for kind in kinds]
    if only is None:
        tables.append(table(["suite"], [[text(name)] for name in suites.installed()]))
    if registry.broken:
        causes = [[text(plugin), text(cause)] for plugin, cause in registry.broken.items()]
        tables.append(table(["broken plugin", "cause"], causes))
    return "\n\n".join(tables)


def description(name: str, request: Request) -> str:
    """The model, dataset and task of this name, whichever there are; or else the files there."""
    registry = Registry(request.plugins)
    found = [registry.find(kind, name) for kind in INTERFACES if registry.claims(kind, name)]
    if not found and locate(name):
        data = request.source(name).load(registry)
        files = table(data.listing[0], [[*map(text, row)] for row in data.listing[1:]])
        return "\n\n".join([f"# {text(last_part(name))}", text(data.summary), files])
    if not found:
        known = {known for names in registry.entries.values() for known in names}
        raise registry.not_found("model, dataset, task or path", name, known)
    return "\n\n".join(block for entry in found for block in _blocks(entry))


def option_table(entry: Entry) -> str:
    """Empty for a class without options."""
    defaults = options.resolve(entry.load(), entry.options)
    rows: list[list[Any]] = [
        [
            name,
            options.spell_type(hint),
            options.spell(defaults[name]),
            options.described(hint).description,
        ]
        for name, hint in options.declared(entry.load()).items()
    ]
    headers = ["option", "type", "default", "description"]
    return table(headers, [list(map(text, row)) for row in rows]) if rows else ""


def _rows(registry: Registry, kind: Kind) -> list[list[str]]:
    rows = []
    for name in sorted(registry.entries[kind]):
        try:
            summary = registry.find(kind, name).summary()
        except Exception as error:
            summary = f"Broken: {summarise(error)}"
        rows.append([text(name), text(summary)])
    return rows


def _blocks(entry: Entry) -> list[str]:
    cls, settings = entry.load(), "" if entry.kind == "metric" else option_table(entry)
    blocks = [f"# {text(entry.name)}: a {entry.kind} from {text(entry.plugin)}"]
    blocks += [inspect.cleandoc(cls.__doc__ or ""), settings]
    if entry.kind == "task":
        methods = " or ".join(f"{query.method}()" for query in cls.needs)
        blocks.append(f"Needs {methods}. Ranked by {cls.rank_by}.")
    if kinds := getattr(cls, "handles", ()):
        blocks.append(f"It takes {' and '.join(kind.__name__ for kind in kinds)}.")
    if entry.kind == "model":
        blocks.append("Set one with --set KEY=VALUE." if settings else "It has no options.")
    return list(filter(None, blocks))
