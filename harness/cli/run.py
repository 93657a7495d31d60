"""`harness run`"""

import sys
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from ..reports.leaderboard import render
from ..results.published import with_published
from ..results.records import Record
from ..running.jobs import Kit
from ..running.sweep import Sweep, execute
from .common import (
    device_option,
    plugin_option,
    published_option,
    reading_options,
    reserved_stdout,
    set_option,
    traceback_option,
)


@click.command()
@click.option("--model", multiple=True, metavar="NAME", help="See `harness list`.")
@click.option("--task", multiple=True, metavar="NAME", help="See `harness list`.")
@click.option(
    "--dataset", multiple=True, metavar="NAME|PATH", help="Or your own images.  [default: mnist]"
)
@click.option(
    "--train-on",
    multiple=True,
    type=click.Choice(["incomplete", "complete"]),
    help="Whether training images are corrupted too.  [default: incomplete]",
)
@click.option("--seed", multiple=True, type=click.IntRange(0), help="[default: 0]")
@click.option("--suite", metavar="NAME|FILE.toml", help="A list of grids, installed or in a file.")
@set_option
@click.option("--limit", type=click.IntRange(1), help="Score only the first N test examples.")
@click.option("--train-limit", type=click.IntRange(1), help="Train on only the first N examples.")
@click.option(
    "--split",
    type=click.Choice(["test", "validation"]),
    help="validation holds out a sixth of the training images.  [default: test]",
)
@reading_options
@device_option
@plugin_option
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="results",
    show_default=True,
    help="The folder for records and the leaderboard.",
)
@published_option
@click.option("--json", "as_json", is_flag=True, help="Print a record per line, not the table.")
@click.option("--force", is_flag=True, help="Fit and score again, whatever is stored.")
@click.option(
    "--jobs",
    type=click.IntRange(0),
    default=1,
    show_default=True,
    help="Worker processes, which share the cores or GPUs. 0 uses none, for a debugger.",
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on this dask.distributed cluster.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="Fail a run that takes longer to fit and score.",
)
@traceback_option
def run(
    suite: str | None,
    plugins: tuple[Path, ...],
    out: Path,
    beside: bool,
    as_json: bool,
    force: bool,
    jobs: int,
    scheduler: str | None,
    timeout: float | None,
    **grid: Any,
) -> None:
    """Fit models, score them on tasks and print the leaderboard.

    --model, --task, --dataset, --train-on and --seed repeat, and make a grid. With --suite, the
    first four select among its runs, and other options override its settings.
    """
    if click.get_current_context().get_parameter_source("device") is ParameterSource.DEFAULT:
        del grid["device"]  # so that a suite's own choice stands
    sweep = Sweep(
        given={name: value for name, value in grid.items() if value not in (None, (), {})},
        suite=suite,
        kit=Kit(plugins),
        out=out,
        force=force,
        jobs=jobs,
        scheduler=scheduler,
        timeout=timeout,
    )
    with reserved_stdout() as results:

        def announce(record: Record) -> None:
            if as_json:
                print(record.to_json(), file=results, flush=True)

        done, everything = execute(sweep, announce)
        if not as_json:
            touched = {record.board for record in done}
            shown = [record for record in everything if record.board in touched]
            print(render(with_published(shown) if beside else shown), file=results, flush=True)
    sys.exit(int(any(record.status == "failed" for record in done)))
