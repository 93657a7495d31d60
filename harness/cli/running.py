"""The commands that fit a model: run, fill and inspect; and those for one that is no plugin."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ..api import functions
from ..filling.request import FILL
from ..results.records import Record
from ..running.request import CASES, RUN, SCORE, Request
from .common import FOLDER, published_option, reserved_stdout, traceback_option
from .flags import ReadingCommand, flags_for

REQUIRED: dict[str, Any] = {"required": True}

json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print a record per line, not the table."
)


@click.command(cls=ReadingCommand)
@flags_for(RUN, grid=True)
@published_option
@json_option
@traceback_option
def run(published: bool, as_json: bool, **given: Any) -> None:
    """Fit models, score them on tasks and print the leaderboard.

    Every combination of --model, --task, --dataset, --train-on, --seed and the values of --set
    runs. With --suite, the first four select among its runs, and the rest overrides its settings.
    """
    from ..running.sweep import sweep

    def work(announce: Callable[[Record], object]) -> tuple[list[Record], list[Record]]:
        return sweep(Request(RUN, **given), announce, beside_published=published)

    _print_runs(work, published, as_json)


@click.command(cls=ReadingCommand)
@click.argument("path", type=click.Path(path_type=Path))
@click.option("--out", required=True, type=FOLDER, metavar="FOLDER", help="A folder outside PATH.")
@flags_for(
    FILL, model={"multiple": True, "help": "A model, or several to choose from. By default, two."}
)
@traceback_option
def fill(path: Path, out: Path, **given: Any) -> None:
    """Learn from incomplete images or a table of your own, and fill the holes.

    Each model is first checked on known values that resemble the holes. Writes completions, draws
    and their uncertainty, and for a table a report. Known values stay exactly as they are, and no
    file is overwritten.
    """
    with reserved_stdout() as results:
        print(*functions.fill(path, out=out, **given), sep="\n", file=results)


@click.command(cls=ReadingCommand)
@flags_for(
    functions.INSPECT, model=REQUIRED, task={"default": "inpaint-12x12", "show_default": True}
)
@traceback_option
def inspect(**given: Any) -> None:
    """Draw what a model has learned, and print the pictures' paths.

    The model must define figures(). It is fitted first, unless a run has stored that fit.
    """
    with reserved_stdout() as results:
        print(*functions.inspect(**given), sep="\n", file=results)


@click.command(cls=ReadingCommand)
@flags_for(CASES, task=REQUIRED, out=REQUIRED | {"help": "A new folder."})
def cases(**given: Any) -> None:
    """Write what a model would see, for one that is no plugin.

    train.npz and test.npz each hold values, observed and levels, and no hidden value. A table
    gives train.csv and test.csv, and one that is scored under several masks has a folder of them
    for each: round-1, round-2 and so on. Give the answers to `harness score`.
    """
    from ..api import outside

    with reserved_stdout() as results:
        print(*outside.write_cases(**given), sep="\n", file=results)


@click.command()
@click.argument("folder", type=FOLDER)
@click.argument("answers", type=click.Path(path_type=Path))
@click.option("--name", required=True, metavar="NAME", help="The name of the row.")
@flags_for(SCORE)
@published_option
@json_option
def score(published: bool, as_json: bool, **given: Any) -> None:
    """Score answers that were made anywhere, on the same board as a plugin's.

    FOLDER is from `harness cases`. ANSWERS is an .npz file with draws (draw, N, C, H, W) in
    levels, prediction (N, C, H, W) in [0, 1], or both. For a table, it is a folder with
    draw-1.csv to draw-8.csv, prediction.csv, or both. Where the cases have rounds, it is a folder
    with such answers under each round's name.
    """
    from ..api import outside

    def work(announce: Callable[[Record], object]) -> tuple[list[Record], list[Record]]:
        record, everything = outside.score(**given)
        announce(record)
        return [record], everything

    _print_runs(work, published, as_json)


def _print_runs(
    work: Callable[..., tuple[list[Record], list[Record]]], published: bool, as_json: bool
) -> None:
    from ..api.results import boards_of

    with reserved_stdout() as results:

        def announce(record: Record) -> None:
            if as_json:
                print(record.to_json(), file=results, flush=True)

        done, everything = work(announce)
        if not as_json:
            print(boards_of(done, everything, published), file=results, flush=True)
    sys.exit(int(any(record.status == "failed" for record in done)))
