"""`harness leaderboard`"""

import sys
from pathlib import Path

import click

from ..errors import UsageError
from ..reports.leaderboard import render
from ..reports.pages import PAGE, disagreements, publish
from ..results.published import published, with_published
from ..results.records import read_all
from ..support.progress import say
from .common import published_option

FOLDER = click.Path(file_okay=False, path_type=Path)
USUAL_FOLDER = Path("results")


@click.command()
@click.argument("folders", nargs=-1, type=FOLDER, metavar="[FOLDER]...")
@published_option
@click.option("--rank-by", metavar="METRIC", help="Rank by this metric, not the task's own.")
@click.option("--out", type=FOLDER, help=f"Write {PAGE} and its pictures into this folder.")
@click.option("--check", is_flag=True, help="Write nothing; fail if pages and records disagree.")
def leaderboard(
    folders: tuple[Path, ...], beside: bool, rank_by: str | None, out: Path | None, check: bool
) -> None:
    """Rank the records in one folder or several.

    One FOLDER (by default, results) has its own pages brought up to date. Several folders,
    --published or --rank-by give another view, which is printed and is written only to --out.
    """
    if beside and not folders and not USUAL_FOLDER.exists():
        records = published()
    else:
        folders = folders or (USUAL_FOLDER,)
        if not (records := read_all(*folders)):
            places = " or ".join(map(str, folders))
            raise UsageError(f"There are no records in {places}. Make some with `harness run`.")
        records = with_published(records) if beside else records
    if out is None and len(folders) == 1 and not beside and (check or rank_by is None):
        out = folders[0]

    if not check:
        page = publish(records, out, rank_by) if out else render(records, rank_by)
        click.echo(page.encode(), nl=False)
    elif out is None:
        raise UsageError("For such a view, --check needs --out: the folder of the page.")
    elif problems := disagreements(records, out, rank_by):
        click.echo("\n".join(problems).encode())
        say(f"The pages in {out} disagree with the records. Redraw them: harness leaderboard")
        sys.exit(1)
    else:
        say(f"The pages in {out} agree with the records.")
