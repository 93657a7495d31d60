"""The commands that fit a model: run, fill and inspect."""

import sys
from pathlib import Path
from typing import Any

import click

from .. import api
from ..api.results import boards_of
from ..results.records import Record
from ..running import inspection
from ..running.request import FILL, FIT, RUN, Request
from ..running.sweep import sweep
from .common import FOLDER, published_option, request_options, reserved_stdout, traceback_option

REQUIRED = {"required": True}
INSPECT = (*FIT, "out")


@click.command()
@request_options(RUN, grid=True)
@published_option
@click.option("--json", "as_json", is_flag=True, help="Print a record per line, not the table.")
@traceback_option
def run(published: bool, as_json: bool, **given: Any) -> None:
    """Fit models, score them on tasks and print the leaderboard.

    Every combination of --model, --task, --dataset, --train-on and --seed runs. With --suite, the
    first four select among its runs, and other options override its settings.
    """
    with reserved_stdout() as results:

        def announce(record: Record) -> None:
            if as_json:
                print(record.to_json(), file=results, flush=True)

        done, everything = sweep(Request.of(RUN, **given), announce)
        if not as_json:
            print(boards_of(done, everything, published), file=results, flush=True)
    sys.exit(int(any(record.status == "failed" for record in done)))


@click.command()
@click.argument("path", type=click.Path(path_type=Path))
@click.option("--out", required=True, type=FOLDER, metavar="FOLDER", help="A folder outside PATH.")
@request_options(FILL, model=REQUIRED)
@traceback_option
def fill(path: Path, out: Path, **given: Any) -> None:
    """Train on incomplete images of your own, and fill their holes.

    PATH is an array or a folder of pictures, with NaN, transparency or a mask to mark what is
    missing. Writes completions, draws and a map of their uncertainty. Known pixels stay exactly as
    they are, and no file is overwritten.
    """
    with reserved_stdout() as results:
        print(*api.fill(path, out=out, **given), sep="\n", file=results)


@click.command()
@request_options(INSPECT, model=REQUIRED, task={"default": "inpaint-12x12", "show_default": True})
@traceback_option
def inspect(**given: Any) -> None:
    """Draw what a model has learned, and print the pictures' paths.

    The model must define figures(). It is fitted first, unless a run has stored that fit.
    """
    with reserved_stdout() as results:
        print(*inspection.inspect(Request.of(INSPECT, **given)), sep="\n", file=results)
