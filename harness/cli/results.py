"""The commands that read records: leaderboard and compare."""

import math
import sys
from pathlib import Path

import click

from ..results.gate import ALSO_JUDGED, TOLERANCE
from .common import FOLDER, published_option


@click.command()
@click.argument("folders", nargs=-1, type=FOLDER, metavar="[FOLDER]...")
@published_option
@click.option("--rank-by", metavar="METRIC", help="Rank by this metric, not the task's own.")
@click.option(
    "--format",
    "kind",
    type=click.Choice(["markdown", "csv", "latex", "html"]),
    default="markdown",
    show_default=True,
    help="csv and latex print, and html writes index.html.",
)
@click.option("--summary", is_flag=True, help="Print only the summary across datasets.")
@click.option("--out", type=FOLDER, metavar="FOLDER", help="Write the pages and pictures here.")
@click.option("--check", is_flag=True, help="Write nothing; fail if pages and records disagree.")
def leaderboard(
    folders: tuple[Path, ...],
    published: bool,
    rank_by: str | None,
    out: Path | None,
    check: bool,
    kind: str,
    summary: bool,
) -> None:
    """Rank the records in one folder or several.

    One FOLDER (by default, results) has its own pages brought up to date. Several folders,
    --published or --rank-by give another view, which is printed and is written only to --out.
    """
    from ..api import results

    _finish(*results.leaderboard(folders, published, rank_by, out, check, kind, summary))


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
    help=f"Judge this metric, in place of the ranking metric and {ALSO_JUDGED}. Repeats.",
)
@click.option(
    "--tolerance",
    default=f"{TOLERANCE:.0%}",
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
    from ..api import results

    _finish(*results.compare(base, new, metrics, tolerance, allow_missing))


def _finish(output: str, exit_code: int) -> None:
    click.echo(output.encode(), nl=False)
    sys.exit(exit_code)
