"""`harness inspect`"""

from pathlib import Path
from typing import Any

import click

from ..contract.context import Context
from ..contract.figures import png
from ..errors import UsageError
from ..reports.drawing import enlarged
from ..results.records import slug
from ..running.fitting import fit
from ..running.registry import Registry
from ..support import seeding
from ..support.environment import choose_device
from ..support.folders import write_atomically
from ..support.hashing import digest
from .common import (
    blamed_on_model,
    device_option,
    plugin_option,
    reading_options,
    reserved_stdout,
    set_option,
    traceback_option,
)


@click.command()
@click.option("--model", required=True, metavar="NAME", help="A model that defines figures().")
@click.option("--task", default="inpaint-12x12", show_default=True, help="What it trains for.")
@click.option("--dataset", default="mnist", metavar="NAME|PATH", show_default=True)
@click.option(
    "--train-on",
    type=click.Choice(["incomplete", "complete"]),
    default="incomplete",
    show_default=True,
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@set_option
@click.option("--train-limit", type=click.IntRange(1), help="Train on only the first N examples.")
@reading_options
@device_option
@plugin_option
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), default="results", show_default=True
)
@traceback_option
def inspect(model: str, plugins: tuple[Path, ...], out: Path, **how: Any) -> None:
    """Draw what a model has learned, and print the pictures' paths.

    The model is fitted first, unless a run has stored that fit.
    """
    with reserved_stdout() as results:
        if not hasattr(Registry(plugins).find("model", model).load(), "figures"):
            raise UsageError(f"{model} has nothing to show: it does not define figures().")
        folder = out / "inspect" / slug(model, Path(how["dataset"]).name, digest(model, how)[:8])
        folder.mkdir(parents=True, exist_ok=True)
        ctx = Context(seeding.generator(how["seed"], "figures"), choose_device(how["device"]))
        with blamed_on_model(model):
            fitted: Any = fit(model, plugins=plugins, **how)
            seeding.seed_globals(how["seed"], "figures")
            pictures = {name: png(enlarged(image)) for name, image in fitted.figures(ctx).items()}
        for number, (name, picture) in enumerate(pictures.items(), 1):
            write_atomically(path := folder / f"{slug(str(number), name)}.png", picture)
            print(path, file=results)
