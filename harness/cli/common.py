"""Options and habits that several commands share."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TextIO

import click

from ..errors import UsageError, summarise
from ..support.progress import log, say, show_tracebacks


def _pairs(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    for item in given:
        if "=" not in item:
            raise click.BadParameter(f"{item!r} is not KEY=VALUE.")
    return dict(item.split("=", 1) for item in given)


def _show_tracebacks(ctx: click.Context, param: click.Parameter, wanted: bool) -> None:
    if wanted:
        show_tracebacks()


plugin_option = click.option(
    "--plugin",
    "plugins",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="FILE.py",
    help="A plugin that is not installed.",
)
set_option = click.option(
    "--set",
    "options",
    multiple=True,
    callback=_pairs,
    metavar="[MODEL.]KEY=VALUE",
    help="An option, for one model or for each that has it.",
)
device_option = click.option(
    "--device", type=click.Choice(["auto", "cpu", "cuda"]), default="auto", show_default=True
)
published_option = click.option(
    "--published", "beside", is_flag=True, help="Show the published rows beside your own."
)
traceback_option = click.option(
    "--traceback",
    is_flag=True,
    expose_value=False,
    callback=_show_tracebacks,
    help="Show the full traceback when a model fails.",
)


def reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for name, kind, metavar, text in [
        ("--value-range", str, "BLACK,WHITE", "The scale of your values, where it is unclear."),
        ("--layout", str, "AXES", "The axes of your array, such as NHWC, where they are unclear."),
        ("--resize", str, "ROWSxCOLUMNS", "Bring every image to this size."),
        ("--levels", click.IntRange(2, 256), "N", "Grey levels.  [default: all that there are]"),
    ]:
        command = click.option(name, type=kind, metavar=metavar, help=text)(command)
    return command


@contextlib.contextmanager
def blamed_on_model(model: str) -> Iterator[None]:
    """For a model that runs in this process: a line and exit code 1, as a failed run has."""
    try:
        yield
    except UsageError:
        raise
    except Exception as error:
        log.debug("%s failed", model, exc_info=True)
        say(f"Failed: {model}: {summarise(error)}")
        sys.exit(1)


@contextlib.contextmanager
def reserved_stdout() -> Iterator[TextIO]:
    """Keeps standard output for results. What plugins print, even from C, goes to the other."""
    sys.stdout.flush()
    with os.fdopen(os.dup(1), "w", encoding="utf-8") as results:
        os.dup2(2, 1)
        with contextlib.redirect_stdout(sys.stderr):
            yield results
