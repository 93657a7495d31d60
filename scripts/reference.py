"""Writes docs/reference.md from the code: python scripts/reference.py"""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

import harness
import harness.testing
from harness.api.catalogue import option_table
from harness.cli import commands
from harness.reports.markdown import table, text
from harness.running.registry import Registry

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
# The public names that are values or types, and so cannot have a docstring.
VALUES = {
    "Corruption": "The type of a function from examples and a generator to the mask that stays.",
    "Figure": "The type of a `Gallery`, `Curves`, `Points` or `Boxes`.",
    "IMPUTE": "The query `impute(train, count, ctx)`: (count, N, D) completions of `train`.",
    "LOG_LIKELIHOOD": "The query `log_likelihood(images, ctx)`, which need not be normalised.",
    "LOG_PROB": "The query `log_prob(images, ctx)`: (N,) log probabilities of the observed values.",
    "Mask": "The type of a bool array in which True means known.",
    "PREDICT": "The query `predict(images, ctx)`: (N, C, H, W) conditional means in [0, 1].",
    "SAMPLE": "The query `sample(images, draws, ctx)`: (draws, N, C, H, W) levels.",
    "hookimpl": "The decorator that marks a plugin's hook.",
    "CHECKS": "Every check, as a function of a `Subject`.",
}


def render() -> str:
    head = ["# Reference", "`python scripts/reference.py` writes this page from the code."]
    return "\n\n".join([*head, *_commands(), *_models(), *_python()]) + "\n"


def _commands() -> Iterator[str]:
    yield "## Commands"
    for name, command in commands.commands.items():
        ctx = click.Context(command, info_name=name)
        yield f"### `harness {name}`"
        yield f"    harness {name} {' '.join(command.collect_usage_pieces(ctx))}"
        yield inspect.cleandoc(command.help or "")
        flags = (one for one in command.params if isinstance(one, click.Option))
        rows = filter(None, (flag.get_help_record(ctx) for flag in flags))
        if cells := [
            ["`{}`".format(f.replace("|", r"\|")), text(words).replace("\\`", "`")]
            for f, words in rows
        ]:
            yield _compact(table(["option", "meaning"], cells))


def _models() -> Iterator[str]:
    yield "## Options of the models"
    registry = Registry()
    for name, (entry, *_) in sorted(registry.entries["model"].items()):
        classes = entry.load_all() if entry.plugin.startswith("harness_plugins.") else []
        for cls in classes:
            kinds = " and ".join(kind.__name__ for kind in cls.handles)
            if options := option_table(cls, entry.options):
                yield f"### `{name}` for `{kinds}`" if len(classes) > 1 else f"### `{name}`"
                yield _compact(options)


def _python() -> Iterator[str]:
    yield "## Python"
    for module in harness, harness.testing:
        for name in sorted(module.__all__, key=str.lower):
            yield f"### `{module.__name__}.{name}`"
            yield from [VALUES[name]] if name in VALUES else _described(name, getattr(module, name))


def _described(name: str, thing: Any) -> Iterator[str]:
    if not (isinstance(thing, type) and issubclass(thing, Exception)):
        yield f"`{name}{_signature(thing)}`"
    summary, *sections = re.split(r"\n\n(?:Args|Attributes):\n", inspect.getdoc(thing) or "")
    yield summary
    items = re.findall(r"(?ms)^    (\w+): (.*?)(?=^    \w+: |\Z)", "\n".join(sections))
    lines = [f"- `{parameter}`: {' '.join(words.split())}" for parameter, words in items]
    for method, member in vars(thing).items() if isinstance(thing, type) else ():
        if inspect.isfunction(member) and not method.startswith("_"):
            words = " ".join((inspect.getdoc(member) or "").partition("\n\n")[0].split())
            lines.append(f"- `.{method}{_signature(member)}`: {words}")
    yield from ["\n".join(lines)] if lines else []


def _signature(thing: Any) -> str:
    """Names only: how types and defaults print depends on the versions of libraries."""
    prefixes = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    parameters = inspect.signature(thing).parameters.values()
    names = (prefixes.get(one.kind, "") + one.name for one in parameters if one.name != "self")
    return f"({', '.join(names)})"


def _compact(markdown: str) -> str:
    return re.sub(r"-{4,}", "---", re.sub(r" {2,}", " ", markdown))


if __name__ == "__main__":
    PAGE.write_text(render(), "utf-8")
