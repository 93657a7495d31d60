"""Builds a command's flags from the parts of a request that it takes."""

import itertools
import typing
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from ..api.keywords import fields_of
from ..contract.flags import flag, metavar
from ..contract.options import Several, described, hints, spell
from ..running.readers import kinds_in
from ..running.registry import Registry
from ..running.request import AXES


class ReadingCommand(click.Command):
    """A command that reads data, and so also takes the options of the kinds that plugins add."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, list(args))
        except click.NoSuchOption:  # only now are the plugins worth loading in this process
            words = [part for word in args for part in word.split("=", 1)]
            files = [file for word, file in itertools.pairwise(words) if word == "--plugin"]
            readers = [one for kind in kinds_in(Registry(files)) for one in kind.readers]
            known = {parameter.name for parameter in self.params}
            added = ((name, one) for name, one in fields_of(readers).items() if name not in known)
            self.params += [
                click.Option([flag(one, name), name], **_settings(name, one)) for name, one in added
            ]
            return super().parse_args(ctx, args)


def flags_for(parts: Sequence[Any], grid: bool = False, **own: Any) -> Callable[[Any], Any]:
    """Give a command a flag for each field of these parts. One that is not given arrives as None.

    With `grid`, the axes repeat. `own` has click's settings for the flags that this command alters.
    """

    def decorate(command: Any) -> Any:
        for name, owner in reversed(fields_of(parts).items()):
            settings = _settings(name, owner, grid) | own.get(name, {})
            command = click.option(flag(owner, name), name, **settings)(command)
        return command

    return decorate


def _settings(name: str, owner: type, grid: bool = False) -> dict[str, Any]:
    hint, default = hints(owner)[name], getattr(owner(), name)
    container = typing.get_origin(typing.get_args(hint)[0])
    repeats = grid if name in (*AXES, "train_task") else container in (list, dict) or default == ()
    words = [described(hint).description or ""]
    words += [" Repeats."] if repeats else []
    words += (
        [f"  [default: {spell(str(default) if isinstance(default, Path) else default)}]"]
        if default
        else []
    )
    return {
        "help": "".join(words),
        "metavar": metavar(owner, name),
        "multiple": repeats,
        "callback": _pairs if container is dict else _none_unless_given,
        "is_flag": default is False or None,
        "type": click.Path(exists=True, dir_okay=False) if name == "plugins" else None,
    }


def _none_unless_given(ctx: click.Context, option: click.Parameter, given: Any) -> Any:
    return given or None


def _pairs(ctx: click.Context, option: click.Parameter, given: Sequence[str]) -> Any:
    pairs: dict[str, Several] = {}
    for key, equals, value in (item.partition("=") for item in given):
        if not equals:
            raise click.BadParameter(f"{key!r} is not KEY=VALUE.")
        pairs.setdefault(key, Several()).append(value)
    return pairs or None
