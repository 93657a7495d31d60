"""The gate's findings as Markdown for a pull request."""

from itertools import groupby

from ..results.boards import Row
from ..results.gate import LARGE, Finding, Verdict
from .digits import number
from .markdown import table, text

HEADERS = ["model", "metric", "base", "new", "change", "95% interval", "seeds", "verdict"]
LARGEST_SHARE = 10  # of the base score. Beyond it, a percentage says only that the base is near 0.


def render(findings: list[Finding], tolerance: float) -> str:
    """Return the gate's findings as Markdown, with a table for each board."""
    regressions = sum(finding.verdict.regressed for finding in findings)
    noun = "regression" if regressions == 1 else "regressions"
    blocks = [f"# {regressions or 'No'} {noun}"]
    if not regressions and any(finding.verdict is Verdict.UNSURE for finding in findings):
        blocks = ["# No verdict"]
    for board, group in groupby(findings, key=lambda finding: finding.board):
        rows = sorted(group, key=lambda finding: not _alarming(finding))
        blocks += [f"## {text(board.title)}", text(board.conditions)]
        blocks.append(table(HEADERS, [_cells(finding) for finding in rows]))
    blocks.append(
        "A positive change is for the worse. A score regresses when it is more than "
        f"{100 * tolerance:g}% worse and a paired test confirms it, allowing for the number of "
        f"rows and for the spread between seeds. One that is over {LARGE:.0%} worse and cannot be "
        "confirmed has no verdict. With one seed a side, an interval covers the choice of test "
        "examples only."
    )
    return "\n\n".join(blocks) + "\n"


def _cells(finding: Finding) -> list[str]:
    """Return a finding's cells. The change is a share of the base score, unless that is near 0."""
    sides = finding.base, finding.new
    change = interval = ""
    if worse := finding.worse:
        relative = abs(worse.value) <= LARGEST_SHARE * finding.scale
        scale, style = (finding.scale, "+z.1%") if relative else (1, "+z.3g")
        ends = [end for end in worse.interval() if end is not None]
        change, *bounds = (format(value / scale, style) for value in (worse.value, *ends))
        interval = " to ".join(bounds)
    verdict = f"**{finding.verdict}**" if _alarming(finding) else finding.verdict
    return [
        text(finding.row),
        text(finding.metric),
        *(_value(row, finding.metric) for row in sides),
        change,
        interval,
        " → ".join(str(len(row.records) if row else 0) for row in sides),
        f"{verdict} ({text(finding.note)})" if finding.note else verdict,
    ]


def _alarming(finding: Finding) -> bool:
    return finding.verdict.regressed or finding.verdict is Verdict.UNSURE


def _value(row: Row | None, metric: str) -> str:
    return number(row.value(metric)) if row and row.scores(metric) else ""
