"""The options and habits that several commands share."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import click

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


@contextlib.contextmanager
def reserved_stdout() -> Iterator[TextIO]:
    """Keeps standard output for results. What plugins print, even from C, goes to the other."""
    sys.stdout.flush()
    with os.fdopen(os.dup(1), "w", encoding="utf-8") as results:
        os.dup2(2, 1)
        with contextlib.redirect_stdout(sys.stderr):
            yield results
