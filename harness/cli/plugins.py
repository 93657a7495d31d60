"""The commands about plugins: list, describe, new and check."""

import sys
from collections import Counter
from pathlib import Path
from typing import Any

import click

from ..api import catalogue
from ..running.registry import INTERFACES, Registry
from ..running.request import CHECK, READING, Request
from ..scaffold import Names, write_package
from .common import request_options, reserved_stdout, traceback_option


@click.command("list")
@click.argument("only", required=False, type=click.Choice([f"{kind}s" for kind in INTERFACES]))
@request_options(["plugins"])
def list_plugins(only: str | None, **given: Any) -> None:
    """Show the models, datasets, tasks, metrics and suites that are installed."""
    with reserved_stdout() as results:
        print(catalogue.listing(only, Request.of(given, **given).plugins), file=results)


@click.command()
@click.argument("name", metavar="NAME|PATH")
@request_options([*READING, "plugins"])
def describe(name: str, **given: Any) -> None:
    """Show what a model, dataset or task is, or what would be read from your own files."""
    with reserved_stdout() as results:
        print(catalogue.description(name, Request.of(given, **given)), file=results)


@click.command()
@click.argument("name")
def new(name: str) -> None:
    """Start a plugin in the folder NAME: a model, a test and a CI workflow."""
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


@click.command()
@request_options(
    CHECK,
    model={"required": True},
    dataset={"help": "Use a few of its examples, not made-up ones."},
    task={"help": "Check the calls that this task makes."},
)
@traceback_option
def check(**given: Any) -> None:
    """Test that a model keeps the contract, on a few small examples."""
    from ..testing.report import outcomes

    tally: Counter[str] = Counter()
    with reserved_stdout() as results:
        for status, description, tried in outcomes(Request.of(CHECK, **given)):
            tally[status] += 1
            subject = f"{given['model']}{tried and f' on {tried}'}"
            print(f"{status:<16}{description}", file=results, flush=True)
        counts = ", ".join(f"{count} {status.lower()}" for status, count in tally.items())
        print(f"\n{subject}: {counts}.", file=results)
    sys.exit(int(tally["FAILED"] > 0))
