"""The commands about plugins: list, describe, new and check."""

import sys
from collections import Counter
from pathlib import Path
from typing import Any

import click

from ..running.registry import INTERFACES, Registry
from ..running.request import CHECK, Plugins, ReadsData, Request
from .common import reserved_stdout, traceback_option
from .flags import ReadingCommand, flags_for

PRINT = "-"  # what --schema stands for without a file
SCHEMA = {
    "is_flag": False,
    "flag_value": PRINT,
    "metavar": "[FILE.toml]",
    "help": "Alone and last: print the table's schema as TOML. With a file: read the table by it.",
}


@click.command("list")
@click.argument("only", required=False, type=click.Choice([f"{role}s" for role in INTERFACES]))
@flags_for([Plugins])
def list_plugins(only: str | None, **given: Any) -> None:
    """Show the models, datasets, tasks, metrics, kinds of data and suites that are installed."""
    from ..api import catalogue

    with reserved_stdout() as results:
        print(catalogue.listing(only, Request([Plugins], **given).part(Plugins)), file=results)


@click.command(cls=ReadingCommand)
@click.argument("name", metavar="NAME|PATH")
@flags_for([ReadsData, Plugins], schema=SCHEMA)
def describe(name: str, **given: Any) -> None:
    """Show what a model, dataset or task is, or what would be read from your own files."""
    from ..api import catalogue

    show = catalogue.description
    if given["schema"] == PRINT:
        show, given["schema"] = catalogue.schema, None
    request = Request([ReadsData, Plugins], **given)
    with reserved_stdout() as results:
        print(show(name, request.part(ReadsData), request.part(Plugins)), file=results)


@click.command()
@click.argument("name")
def new(name: str) -> None:
    """Start a plugin in the folder NAME: a model, a test and a CI workflow."""
    from ..scaffold import Names, write_package

    with reserved_stdout() as results:
        names = Names.choose(name, Registry())
        write_package(names, Path(name))
        print(
            f"Wrote {name}/. The model is in {name}/{names.module}.py. Next:\n\n"
            f"    pip install --editable ./{name}\n"
            f"    harness check --model {name}\n"
            f"    harness run --model {name} --task inpaint-12x12",
            file=results,
        )


@click.command(cls=ReadingCommand)
@flags_for(CHECK, model={"required": True})
@traceback_option
def check(**given: Any) -> None:
    """Test that a model keeps the contract, on a few small examples."""
    from ..testing.report import findings

    tally: Counter[str] = Counter()
    with reserved_stdout() as results:
        for status, description, tried in findings(Request(CHECK, **given)):
            tally[status] += 1
            subject = f"{given['model']}{tried and f' on {tried}'}"
            print(f"{status:<16}{description}", file=results, flush=True)
        counts = ", ".join(f"{count} {status.lower()}" for status, count in tally.items())
        print(f"\n{subject}: {counts}.", file=results)
    sys.exit(int(tally["FAILED"] > 0))
