"""The regression gate: a verdict for each row of two sets of records."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from ..contract.metrics import Estimate
from ..contract.options import spell
from ..errors import UsageError
from .boards import Board, Row, boards, fold_seeds, require_metric
from .records import Record
from .statistics import significant, worse_by

TOLERANCE = 0.03
# An exact method scores 0 up to rounding, and rounding must not count as a large relative change.
SMALLEST_SCALE = 1e-9


class Verdict(StrEnum):
    WORSE = "regression"
    FAILS = "regression: newly fails"
    MISSING = "regression: missing"
    METRIC_LOST = "regression: metric missing"
    BETTER = "better"
    WITHIN_TOLERANCE = "within tolerance"
    WITHIN_NOISE = "within noise"
    NEW = "new"
    FIXED = "no longer fails"
    STILL_FAILS = "still fails"
    NOT_RERUN = "not rerun"
    NO_METRIC = "not measured"

    @property
    def regressed(self) -> bool:
        return self.startswith("regression")


@dataclass(frozen=True)
class Finding:
    """What became of one row in one metric."""

    board: Board
    row: str
    metric: str
    verdict: Verdict
    base: Row | None
    new: Row | None
    worse: Estimate | None = None  # as a share of the base score; negative is better
    error: str | None = None


def judge(
    base: Iterable[Record],
    new: Iterable[Record],
    metrics: Sequence[str] = (),
    tolerance: float = TOLERANCE,
    allow_missing: bool = False,
) -> list[Finding]:
    """Without `metrics`, each board is judged by its ranking metric.

    Raises `UsageError` wherever an empty list of regressions would mean nothing.
    """
    before, after = ({b.first.board: b for b in boards(records)} for records in (base, new))
    for metric in metrics:
        require_metric(metric, [*before.values(), *after.values()])
    _refuse_other_protocols(before, after)
    findings = [
        finding
        for key in before | after
        for finding in _pair_up(before.get(key), after.get(key), metrics, allow_missing)
    ]
    broken = {Verdict.FAILS, Verdict.METRIC_LOST}
    if not any(finding.worse or finding.verdict in broken for finding in findings):
        raise UsageError(
            "There is nothing to compare: no row has a score on both sides. "
            f"BASE has {_contents(before)}; NEW has {_contents(after)}."
        )
    apart = iter(significant([finding.worse.p_value() for finding in findings if finding.worse]))
    return [_decide(one, tolerance, next(apart)) if one.worse else one for one in findings]


def _refuse_other_protocols(before: dict[str, Board], after: dict[str, Board]) -> None:
    """A row that was rerun under another protocol is neither missing nor new."""
    for key, board in before.items():
        absent = board.runs().keys() - (after[key].runs() if key in after else ())
        for other_key, other in after.items():
            if other.title != board.title or other_key == key:
                continue
            known = before[other_key].runs() if other_key in before else ()
            if absent & (other.runs().keys() - known):
                raise UsageError(
                    f"The protocols of {board.title} differ: {_differences(board, other)}. "
                    "Run both sides alike, or make BASE again."
                )


def _differences(base: Board, new: Board) -> str:
    before, after = base.first.protocol, new.first.protocol
    return "; ".join(
        f"{key} is {spell(before.get(key))} in BASE and {spell(after.get(key))} in NEW"
        for key in before | after
        if before.get(key) != after.get(key)
    )


def _pair_up(
    base: Board | None, new: Board | None, metrics: Sequence[str], allow_missing: bool
) -> Iterator[Finding]:
    sides = [side for side in (base, new) if side]
    board = sides[0]
    before, after = (side.runs() if side else {} for side in (base, new))
    offered = [name for name in metrics if any(name in side.metrics for side in sides)]
    for name in before | after:
        old_runs, new_runs = before.get(name, []), after.get(name, [])
        old, fresh = _current(old_runs), _current(new_runs)
        # Failures and absences count on a board that has none of the metrics asked for, too.
        judged = list(dict.fromkeys(offered or metrics[:1])) or [board.first.rank_by]
        finding = Finding(board, name, judged[0], Verdict.NO_METRIC, old, fresh)
        if failure := _new_failure(old_runs, new_runs):
            yield replace(finding, verdict=Verdict.FAILS, error=failure.error)
        elif old and fresh:
            yield from (_measure(replace(finding, metric=one), old, fresh) for one in judged)
        elif fresh:
            yield replace(finding, verdict=Verdict.FIXED if old_runs else Verdict.NEW)
        elif new_runs and not old:
            yield replace(finding, verdict=Verdict.STILL_FAILS, error=new_runs[0].error)
        else:
            yield replace(finding, verdict=Verdict.NOT_RERUN if allow_missing else Verdict.MISSING)


def _current(runs: list[Record]) -> Row | None:
    """Seeds left over from before a default changed are not repeats of the latest run."""
    return max(
        fold_seeds(runs), key=lambda row: max(run.finished for run in row.records), default=None
    )


def _new_failure(before: list[Record], after: list[Record]) -> Record | None:
    failed_seeds = {run.seed for run in before if run.status == "failed"}
    if before and len(failed_seeds) == len(before):
        return None  # it never worked
    return next((r for r in after if r.status == "failed" and r.seed not in failed_seeds), None)


def _measure(finding: Finding, base: Row, new: Row) -> Finding:
    before, after = base.scores(finding.metric), new.scores(finding.metric)
    if not before:
        return finding
    if not after:
        return replace(finding, verdict=Verdict.METRIC_LOST)
    # A distance from a target can be almost 0, so it is measured against the target itself.
    scale = max(abs(before[0].target or base.value(finding.metric)), SMALLEST_SCALE)
    worse = worse_by(after, before, same_model=True)
    return replace(finding, worse=Estimate(worse.value / scale, worse.error / scale, worse.freedom))


def _decide(finding: Finding, tolerance: float, apart: bool) -> Finding:
    worse = finding.worse
    assert worse is not None
    if abs(worse.value) <= tolerance:
        return replace(finding, verdict=Verdict.WITHIN_TOLERANCE)
    if worse.value > 0 and not worse.freedom:
        raise UsageError(
            f"{finding.row} is {worse.value:.1%} worse in {finding.metric} on "
            f"{finding.board.title}, but a paired test needs more examples. Raise --limit."
        )
    if not apart:
        return replace(finding, verdict=Verdict.WITHIN_NOISE)
    return replace(finding, verdict=Verdict.WORSE if worse.value > 0 else Verdict.BETTER)


def _contents(found: dict[str, Board], most: int = 3) -> str:
    rows = [f"{row} ({board.title})" for board in found.values() for row in board.runs()]
    return ", ".join(rows[:most]) + ", ..." * (len(rows) > most) or "no records"
