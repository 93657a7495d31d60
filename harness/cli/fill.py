"""`harness fill`"""

from pathlib import Path
from typing import Any

import click

from ..running import filling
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
@click.argument("path", type=click.Path(path_type=Path))
@click.option("--model", required=True, metavar="NAME", help="Such as masked-diffusion.")
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder outside PATH.",
)
@click.option("--draws", default=filling.DRAWS, show_default=True, help="Draws for each image.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@set_option
@reading_options
@device_option
@plugin_option
@traceback_option
def fill(path: Path, model: str, out: Path, **how: Any) -> None:
    """Train on incomplete images of your own, and fill their holes.

    PATH is an array or a folder of pictures, with NaN, transparency or an array named observed to
    mark what is missing. Writes completions, draws and a map of their uncertainty. Known pixels
    stay exactly as they are, and no file is overwritten.
    """
    with reserved_stdout() as results, blamed_on_model(model):
        print(*filling.fill(path, model, out, **how), sep="\n", file=results)
