"""Options that are built from the request's fields, and habits that several commands share."""

import contextlib
import os
import sys
import typing
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO

import click

from ..contract.options import Several, described, flag, hints, spell
from ..running.request import AXES, Request
from ..support.progress import show_tracebacks

FOLDER = click.Path(file_okay=False, path_type=Path)

published_option = click.option(
    "--published", is_flag=True, help="Show the published rows beside your own."
)
traceback_option = click.option(
    "--traceback",
    is_flag=True,
    expose_value=False,
    callback=lambda ctx, option, wanted: show_tracebacks() if wanted else None,
    help="Show the full traceback when a model fails.",
)


def request_options(
    names: Sequence[str], grid: bool = False, **own: dict[str, Any]
) -> Callable[[Any], Any]:
    """Give a command these fields of a request. One that is not given arrives as None.

    With `grid`, the axes repeat. `own` has click's settings for those that this command alters.
    """

    def decorate(command: Any) -> Any:
        for name in reversed(names):
            about, default = described(hints(Request)[name]), getattr(Request(), name)
            kind = typing.get_origin(typing.get_args(hints(Request)[name])[0])
            repeats = (
                grid if name in (*AXES, "train_task") else kind in (list, dict) or default == ()
            )
            usual = f"  [default: {spell(str(default) if name == 'out' else default)}]"
            settings = {
                "help": f"{about.description}{' Repeats.' * repeats}{usual * bool(default)}",
                "metavar": (about.extra or {})["metavar"],
                "multiple": repeats,
                "callback": _pairs if kind is dict else lambda ctx, option, given: given or None,
                "is_flag": default is False or None,
                "type": click.Path(exists=True, dir_okay=False) if name == "plugins" else None,
            }
            command = click.option(flag(Request, name), name, **settings | own.get(name, {}))(
                command
            )
        return command

    return decorate


@contextlib.contextmanager
def reserved_stdout() -> Iterator[TextIO]:
    """Keeps standard output for results. What plugins print, even from C, goes to the other."""
    sys.stdout.flush()
    with os.fdopen(os.dup(1), "w", encoding="utf-8") as results:
        os.dup2(2, 1)
        with contextlib.redirect_stdout(sys.stderr):
            yield results


def _pairs(ctx: click.Context, option: click.Parameter, given: Sequence[str]) -> Any:
    pairs: dict[str, Several] = {}
    for key, equals, value in (item.partition("=") for item in given):
        if not equals:
            raise click.BadParameter(f"{key!r} is not KEY=VALUE.")
        pairs.setdefault(key, Several()).append(value)
    return pairs or None
