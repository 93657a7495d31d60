"""What is installed, as Markdown: for `harness list` and `harness describe`."""

import inspect
from typing import Any

from ..contract import options
from ..contract.flags import flag, settable
from ..contract.readers import Input
from ..errors import summarise
from ..reports.markdown import table, text
from ..running.readers import Readers
from ..running.registry import INTERFACES, Entry, Registry, Role, installed_suites
from ..running.request import Plugins, ReadsData
from ..support.files.members import locate


def listing(only: str | None, plugins: Plugins) -> str:
    """List every name with the first line of its docstring, and each broken plugin's cause."""
    registry = Registry(plugins.plugins)
    roles = [role for role in INTERFACES if only in (None, f"{role}s")]
    tables = [table([role, "description"], _rows(registry, role)) for role in roles]
    if only is None:
        tables.append(table(["suite"], [[text(name)] for name in installed_suites()]))
    if registry.broken:
        causes = [[text(plugin), text(cause)] for plugin, cause in registry.broken.items()]
        tables.append(table(["broken plugin", "cause"], causes))
    return "\n\n".join(tables)


def description(name: str, data: ReadsData, plugins: Plugins) -> str:
    """Describe all that is registered under a name, or else the files at that path."""
    registry = Registry(plugins.plugins)
    found = [registry.find(role, name) for role in INTERFACES if registry.claims(role, name)]
    if locate(name) and all(entry.role == "kind" for entry in found):  # a folder called images
        read = data.source(name).load(registry)
        headings, *rows = read.listing or [[]]
        files = [table(headings, [[*map(text, row)] for row in rows])] if rows else []
        return "\n\n".join([f"# {text(Input(name).name)}", text(read.summary), *files])
    if not found:
        known = {known for names in registry.entries.values() for known in names}
        raise registry.not_found("model, dataset, task or path", name, known)
    return "\n\n".join(block for entry in found for block in _blocks(entry) if block)


def schema(name: str, data: ReadsData, plugins: Plugins) -> str:
    """Return the schema by which a user's files would be read."""
    reader = Readers(Registry(plugins.plugins), data.reading).of_input(given := Input(name))
    return reader.schema_of(given)


def option_table(cls: type, named: dict[str, str]) -> str:
    """Tabulate a class's options, with the values that its name gives. Empty if it has none."""
    defaults = options.resolve(cls, named)
    rows: list[list[Any]] = [
        [
            name,
            options.spell_type(hint),
            options.spell(defaults[name]),
            options.described(hint).description,
        ]
        for name, hint in options.declared(cls).items()
    ]
    headers = ["option", "type", "default", "description"]
    return table(headers, [list(map(text, row)) for row in rows]) if rows else ""


def _rows(registry: Registry, role: Role) -> list[list[str]]:
    rows = []
    for name in sorted(registry.entries[role]):
        try:
            summary = registry.find(role, name).summary()
        except Exception as error:
            summary = f"Broken: {summarise(error)}"
        rows.append([text(name), text(summary)])
    return rows


def _blocks(entry: Entry) -> list[str]:
    classes = entry.load_all()
    blocks = [f"# {text(entry.name)}: a {entry.role} from {text(entry.plugin)}"]
    if entry.role in ("metric", "kind"):
        return [*blocks, inspect.cleandoc(classes[0].__doc__ or ""), *map(_flags, classes[1:])]
    settings = [option_table(cls, entry.options) for cls in classes]
    for cls, own in zip(classes, settings, strict=True):
        kinds = " and ".join(kind.__name__ for kind in getattr(cls, "handles", ()))
        if len(classes) > 1:
            blocks.append(f"## For {kinds or 'other data'}")
        blocks += [inspect.cleandoc(cls.__doc__ or ""), own]
        if entry.role == "task":
            methods = " or ".join(f"{query.method}()" for query in cls.needs)
            blocks.append(f"Needs {methods}. Ranked by {cls.rank_by}.")
        if kinds and len(classes) == 1:
            blocks.append(f"It takes {kinds}.")
    if entry.role == "model":
        blocks.append("Set one with --set KEY=VALUE." if any(settings) else "It has no options.")
    return blocks


def _flags(reader: Any) -> str:
    hints = options.hints(reader)
    rows = [
        [flag(reader, n), text(options.described(hints[n]).description)] for n in settable(reader)
    ]
    return table(["option for reading", "description"], rows) if rows else ""
