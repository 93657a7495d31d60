"""`harness new`"""

from pathlib import Path

import click

from ..running.registry import Registry
from ..scaffold import Names, write_package
from .common import reserved_stdout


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
