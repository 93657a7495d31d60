"""What the commands do with folders of records. They need no model, data or torch."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from ..errors import UsageError
from ..reports import comparison, exports, html, latex, pages, site, summary
from ..reports.leaderboard import render, sheets_of
from ..reports.pages import View
from ..results import gate
from ..results.boards import boards
from ..results.published import published, with_published
from ..results.records import Record, read_all
from ..running.request import Output, Plugins
from ..running.storing import sources_of
from ..support.progress import say


def boards_of(done: list[Record], everything: list[Record], beside_published: bool) -> str:
    """Return, as Markdown, the boards that these runs are on, with all their rows."""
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
    only_summary: bool = False,
) -> tuple[str, int]:
    """Draw, export or check leaderboards. Return the text to print, and the exit code."""
    redraw = _command(folders, View(rank_by, beside_published), out, kind)
    if beside_published and not folders and not Output().out.exists():
        own, view = published(), View(rank_by)
    else:
        folders, view = folders or [Output().out], View(rank_by, beside_published)
        if not (own := read_all(*folders)):
            places = " or ".join(map(str, folders))
            raise UsageError(f"There are no records in {places}. Make some with `harness run`.")
    if only_summary and kind == "html":
        raise UsageError("--summary prints, so it goes with no --format html. That page has it.")
    if only_summary or kind in ("csv", "latex"):
        if check or out:
            given = "--summary" if only_summary else f"--format {kind}"
            raise UsageError(f"{given} goes with no {'--check' if check else '--out: it prints'}.")
        shown = with_published(own) if view.beside_published else own
        return _export(shown, rank_by, kind, only_summary), 0
    is_own_page = kind == "html" or (not beside_published and (check or rank_by is None))
    if out is None and len(folders) == 1 and is_own_page:
        out = folders[0]
    if out is None:
        if check or kind == "html":
            option = "--check" if check else "--format html"
            raise UsageError(f"For such a view, {option} needs --out: the folder of the page.")
        return render(with_published(own) if view.beside_published else own, rank_by), 0
    sources = sources_of(folders, Plugins())
    if not check:
        if kind == "html":
            return _lines(html.publish(own, sources, out, view)), 0
        return site.publish(own, sources, out, view), 0
    if kind == "html":
        path = out / pages.HTML
        problems = site.stale_html(own, sources, out) if path.exists() else [f"{path} is missing."]
    else:
        problems = site.disagreements(own, sources, out, view)
    if problems:
        say(f"The pages in {out} disagree with the records. Redraw them: {redraw}")
    else:
        say(f"The pages in {out} agree with the records.")
    return _lines(problems), int(bool(problems))


def _export(records: list[Record], rank_by: str | None, kind: str, only_summary: bool) -> str:
    found = boards(records, rank_by)
    sheets = sheets_of(found, rank_by)
    if only_summary and not sheets:
        raise UsageError(
            "There is no summary: it takes two rows that met on two datasets of one kind. "
            "Run more models or datasets, or add --published."
        )
    if kind == "latex":
        return latex.document(sheets, [] if only_summary else found, rank_by)
    if kind == "markdown":
        return "\n\n".join(summary.sections(sheets, found, None)) + "\n"
    if only_summary:
        return exports.summaries_as_csv([sheet.summary for sheet in sheets])
    if sheets:
        say("The summary across datasets has other columns. Add --summary to get it.")
    return exports.as_csv(found, rank_by)


def _command(folders: Sequence[Path], view: View, out: Path | None, kind: str) -> str:
    """Return the command that writes the very pages that these options check."""
    if view.rank_by and out is None:  # without --out, a ranked view would only be printed
        out = folders[0] if folders else Output().out
    words = ["harness", "leaderboard", *map(str, folders)]
    words += ["--published"] if view.beside_published else []
    words += ["--rank-by", view.rank_by] if view.rank_by else []
    words += ["--format", kind] if kind != "markdown" else []
    words += ["--out", str(out)] if out else []
    return shlex.join(words)


def _lines(items: Sequence[object]) -> str:
    return "".join(f"{item}\n" for item in items)


def compare(
    base: Path, new: Path, metrics: Sequence[str], tolerance: float, allow_missing: bool
) -> tuple[str, int]:
    """Judge new records against old ones. Return Markdown for a pull request, and the exit code."""
    for inner, outer in (base, new), (new, base):
        if outer.resolve() in inner.resolve().parents:
            raise UsageError(
                f"{inner} is inside {outer}, so its records would be compared with themselves. "
                "Keep the two apart."
            )
    findings = gate.judge(read_all(base), read_all(new), metrics, tolerance, allow_missing)
    return comparison.render(findings, tolerance), gate.exit_code(findings)
