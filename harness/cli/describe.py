"""`harness describe`"""

import inspect
import types
import typing
from pathlib import Path
from typing import Annotated, Any, Literal

import click
import msgspec

from ..contract import options
from ..reports.markdown import table, text
from ..running.registry import INTERFACES, Entry, Registry
from .common import plugin_option, reserved_stdout

BOUNDS = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}


@click.command()
@click.argument("name")
@plugin_option
def describe(name: str, plugins: tuple[Path, ...]) -> None:
    """Show what a model, dataset or task is, with a model's options."""
    with reserved_stdout() as results:
        registry = Registry(plugins)
        found = [registry.find(kind, name) for kind in INTERFACES if registry.claims(kind, name)]
        if not found:
            known = {known for names in registry.entries.values() for known in names}
            raise registry.not_found("model, dataset or task", name, known)
        print("\n\n".join(block for entry in found for block in _blocks(entry)), file=results)


def _blocks(entry: Entry) -> list[str]:
    cls = entry.load()
    blocks = [f"# {text(entry.name)}: a {entry.kind} from {text(entry.plugin)}"]
    if cls.__doc__:
        blocks.append(inspect.cleandoc(cls.__doc__))
    if entry.kind == "task":
        methods = " or ".join(f"{query.method}()" for query in cls.needs)
        blocks.append(f"Needs {methods}. Ranked by {cls.rank_by}.")
    if entry.kind == "model":
        defaults = options.resolve(cls, entry.options)
        rows = [
            [text(name), text(_spell_type(hint)), text(options.spell(defaults[name]))]
            for name, hint in options.declared(cls).items()
        ]
        listing = [table(["option", "type", "default"], rows), "Set one with --set KEY=VALUE."]
        blocks += listing if rows else ["It has no options."]
    return blocks


def _spell_type(hint: Any) -> str:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is Annotated:
        bounds = [
            f"{words} {getattr(meta, bound)}"
            for meta in arguments[1:]
            if isinstance(meta, msgspec.Meta)
            for bound, words in BOUNDS.items()
            if getattr(meta, bound) is not None
        ]
        return ", ".join([_spell_type(arguments[0]), *bounds])
    if origin is Literal:
        return " or ".join(map(options.spell, arguments))
    if origin in (typing.Union, types.UnionType):
        return " or ".join(map(_spell_type, arguments))
    if origin in (list, tuple, set, frozenset) and arguments:
        items = (_spell_type(argument) for argument in arguments if argument is not ...)
        return f"list of ({'; '.join(items)})"
    return "null" if hint is type(None) else getattr(hint, "__name__", str(hint))
