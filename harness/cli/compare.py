"""`harness compare`"""

import math
import sys
from pathlib import Path

import click

from ..errors import UsageError
from ..reports import comparison
from ..results import gate
from ..results.records import read_all


def _share(ctx: click.Context, param: click.Parameter, given: str) -> float:
    try:
        value = float(given.removesuffix("%"))
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise click.BadParameter(f"{given} is not a share such as 3% or 0.03.")
    if given.endswith("%"):
        return value / 100
    if value >= 1:  # whoever types 3 means 3%, and 300% would let everything through
        raise click.BadParameter(f"{given} is ambiguous. Write {value:g}% or {100 * value:g}%.")
    return value


@click.command()
@click.argument("base", type=click.Path(path_type=Path))
@click.argument("new", type=click.Path(path_type=Path))
@click.option(
    "--metric",
    "metrics",
    multiple=True,
    metavar="NAME",
    help="Judge this metric, in place of the ranking metric and mse_mean. Repeats.",
)
@click.option(
    "--tolerance",
    default=f"{gate.TOLERANCE:.0%}",
    show_default=True,
    callback=_share,
    metavar="SHARE",
    help="How much worse a score may get.",
)
@click.option("--allow-missing", is_flag=True, help="Only some of the rows of BASE were rerun.")
def compare(
    base: Path, new: Path, metrics: tuple[str, ...], tolerance: float, allow_missing: bool
) -> None:
    """Fail if the results in NEW are worse than those in BASE.

    Each is a folder of records or one record. Prints Markdown for a pull request. Exits with 1
    after a regression, and with 2 if there is no verdict.
    """
    for inner, outer in (base, new), (new, base):
        if outer.resolve() in inner.resolve().parents:
            raise UsageError(
                f"{inner} is inside {outer}, so its records would be compared with themselves. "
                "Keep the two apart."
            )
    findings = gate.judge(read_all(base), read_all(new), metrics, tolerance, allow_missing)
    click.echo(comparison.render(findings, tolerance).encode(), nl=False)
    sys.exit(gate.exit_code(findings))
