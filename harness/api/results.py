"""What the commands do with folders of records. They need no model, data or torch."""

from collections.abc import Sequence
from pathlib import Path

from ..errors import UsageError
from ..reports import comparison, exports, html, pages
from ..reports.leaderboard import render
from ..results import gate
from ..results.boards import boards
from ..results.published import published, with_published
from ..results.records import Record, read_all
from ..running.request import Request
from ..support.progress import say


def boards_of(done: list[Record], everything: list[Record], beside_published: bool) -> str:
    """The boards that these runs are on, with all their rows."""
    touched = {record.board for record in done}
    shown = [record for record in everything if record.board in touched]
    return render(with_published(shown) if beside_published else shown)


def leaderboard(
    folders: Sequence[Path],
    beside_published: bool,
    rank_by: str | None,
    out: Path | None,
    check: bool,
    kind: str,
) -> tuple[str, int]:
    """The text to print, and the exit code."""
    if beside_published and not folders and not Request().out.exists():
        records = published()
    else:
        folders = folders or [Request().out]
        if not (records := read_all(*folders)):
            places = " or ".join(map(str, folders))
            raise UsageError(f"There are no records in {places}. Make some with `harness run`.")
        records = with_published(records) if beside_published else records
    if kind != "markdown":
        return _exported(records, folders, rank_by, out, check, kind), 0
    if out is None and len(folders) == 1 and not beside_published and (check or rank_by is None):
        out = folders[0]
    if not check:
        return pages.publish(records, out, rank_by) if out else render(records, rank_by), 0
    if out is None:
        raise UsageError("For such a view, --check needs --out: the folder of the page.")
    if problems := pages.disagreements(records, out, rank_by):
        say(f"The pages in {out} disagree with the records. Redraw them: harness leaderboard")
    else:
        say(f"The pages in {out} agree with the records.")
    return "".join(f"{line}\n" for line in problems), int(bool(problems))


def _exported(
    records: list[Record],
    folders: Sequence[Path],
    rank_by: str | None,
    out: Path | None,
    check: bool,
    kind: str,
) -> str:
    """The text of CSV or LaTeX, or the paths of the HTML that was written."""
    if check or (out and kind != "html"):
        raise UsageError(
            f"--format {kind} goes with no {'--check' if check else '--out: it prints'}."
        )
    if kind != "html":
        return (exports.as_csv if kind == "csv" else exports.as_latex)(
            boards(records, rank_by), rank_by
        )
    if out is None and len(folders) != 1:
        raise UsageError("For such a view, --format html needs --out: the folder of the page.")
    return "".join(
        f"{path}\n" for path in html.publish(records, folders, out or folders[0], rank_by)
    )


def compare(
    base: Path, new: Path, metrics: Sequence[str], tolerance: float, allow_missing: bool
) -> tuple[str, int]:
    """Markdown for a pull request, and the exit code."""
    for inner, outer in (base, new), (new, base):
        if outer.resolve() in inner.resolve().parents:
            raise UsageError(
                f"{inner} is inside {outer}, so its records would be compared with themselves. "
                "Keep the two apart."
            )
    findings = gate.judge(read_all(base), read_all(new), metrics, tolerance, allow_missing)
    return comparison.render(findings, tolerance), gate.exit_code(findings)
