"""The gate's findings as Markdown for a pull request."""

from itertools import groupby

from ..results.boards import Row
from ..results.gate import Finding
from .markdown import number, table, text

HEADERS = ["model", "metric", "base", "new", "change", "95% interval", "seeds", "verdict"]


def render(findings: list[Finding], tolerance: float) -> str:
    regressions = sum(finding.verdict.regressed for finding in findings)
    blocks = [f"# {regressions or 'No'} regression{'s' * (regressions != 1)}"]
    for board, group in groupby(findings, key=lambda finding: finding.board):
        rows = sorted(group, key=lambda finding: not finding.verdict.regressed)
        blocks += [f"## {text(board.title)}", text(board.conditions)]
        blocks.append(table(HEADERS, [_cells(finding) for finding in rows]))
    blocks.append(
        "A positive change is for the worse. A score regresses when it is more than "
        f"{100 * tolerance:g}% worse and a paired test confirms it, allowing for the number of "
        "rows and for the spread between seeds. With one seed a side, an interval covers the "
        "choice of test examples only."
    )
    return "\n\n".join(blocks) + "\n"


def _cells(finding: Finding) -> list[str]:
    sides = finding.base, finding.new
    change = interval = ""
    if finding.worse:
        change = f"{finding.worse.value:+z.1%}"
        low, high = finding.worse.interval()
        interval = "" if low is None else f"{low:+z.1%} to {high:+z.1%}"
    verdict = f"**{finding.verdict}**" if finding.verdict.regressed else finding.verdict
    return [
        text(finding.row),
        text(finding.metric),
        *(_value(row, finding.metric) for row in sides),
        change,
        interval,
        " → ".join(str(len(row.records) if row else 0) for row in sides),
        f"{verdict} ({text(finding.error)})" if finding.error else verdict,
    ]


def _value(row: Row | None, metric: str) -> str:
    return number(row.value(metric)) if row and row.scores(metric) else ""
