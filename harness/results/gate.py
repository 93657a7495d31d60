"""The regression gate: a verdict for each row of two sets of records."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from ..contract.metrics import Estimate
from ..contract.options import spell
from ..errors import UsageError
from .boards import Board, Row, boards, require_metric
from .records import Record
from .statistics import LARGE_FOR_A_SEED, significant, worse_by
from .versions import outdated

TOLERANCE = 0.03
LARGE = 0.08  # a worsening that is never passed as noise
# A broken `predict` leaves the draws, and so the rank, as they were.
ALSO_JUDGED = "mse_mean"
# An exact method scores 0 up to rounding, and rounding must not count as a large relative change.
SMALLEST_SCALE = 1e-9


class Verdict(StrEnum):
    WORSE = "regression"
    FAILS = "regression: newly fails"
    MISSING = "regression: missing"
    METRIC_LOST = "regression: metric missing"
    UNSURE = "no verdict"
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
    worse: Estimate | None = None  # in the metric's units; negative is better
    note: str | None = None

    @property
    def scale(self) -> float:
        """What a change is a share of. A distance from a target can be 0, so there the target."""
        assert self.base is not None
        target = self.base.scores(self.metric)[0].target
        return max(abs(target or self.base.value(self.metric)), SMALLEST_SCALE)


def judge(
    base: Iterable[Record],
    new: Iterable[Record],
    metrics: Sequence[str] = (),
    tolerance: float = TOLERANCE,
    allow_missing: bool = False,
) -> list[Finding]:
    """Give a verdict on each row, by `metrics` or else by its rank and the error of its mean.

    Raises `UsageError` wherever an empty list of regressions would mean nothing.
    """
    earlier = outdated(new := list(new))
    current = (record for record in new if record.run not in earlier)
    before, after = ({b.first.board: b for b in boards(records)} for records in (base, current))
    for metric in metrics:
        require_metric(metric, [*before.values(), *after.values()])
    _refuse_other_protocols(before, after)
    findings = [
        finding
        for key in before | after
        for finding in _pair_up(before.get(key), after.get(key), metrics, allow_missing)
    ]
    stale = {(board, row) for board, row, _ in earlier}
    findings = [
        replace(one, note="NEW has only records of earlier code")
        if one.new is None and not one.note and (one.board.first.board, one.row) in stale
        else one
        for one in findings
    ]
    broken = {Verdict.FAILS, Verdict.METRIC_LOST}
    if not any(finding.worse or finding.verdict in broken for finding in findings):
        raise UsageError(
            "There is nothing to compare: no row has a score on both sides. "
            f"BASE has {_contents(before)}; NEW has {_contents(after)}."
        )
    apart = iter(significant([finding.worse.p_value() for finding in findings if finding.worse]))
    return [_decide(one, tolerance, next(apart)) if one.worse else one for one in findings]


def exit_code(findings: Sequence[Finding]) -> int:
    """1 after a regression, 2 where a large worsening cannot be confirmed, and otherwise 0."""
    if any(finding.verdict.regressed for finding in findings):
        return 1
    return 2 * any(finding.verdict is Verdict.UNSURE for finding in findings)


def _refuse_other_protocols(before: dict[str, Board], after: dict[str, Board]) -> None:
    """Refuse a row that was rerun under another protocol: it is neither missing nor new."""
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
        old, fresh = (next(iter(board.fold_seeds(runs)), None) for runs in (old_runs, new_runs))
        # Failures and absences count on a board that has none of the metrics asked for, too.
        judged = list(dict.fromkeys(offered or metrics[:1])) or _usual(old, fresh, board)
        finding = Finding(board, name, judged[0], Verdict.NO_METRIC, old, fresh)
        if failure := _new_failure(old_runs, new_runs):
            yield replace(finding, verdict=Verdict.FAILS, note=failure.error)
        elif old and fresh:
            yield from (_measure(replace(finding, metric=one), old, fresh) for one in judged)
        elif fresh:
            yield replace(finding, verdict=Verdict.FIXED if old_runs else Verdict.NEW)
        elif new_runs and not old:
            yield replace(finding, verdict=Verdict.STILL_FAILS, note=new_runs[0].error)
        else:
            yield replace(finding, verdict=Verdict.NOT_RERUN if allow_missing else Verdict.MISSING)


def _usual(base: Row | None, new: Row | None, board: Board) -> list[str]:
    """The metrics to judge by default. Of two ranking scores, it is one that both sides have."""
    if not (base and new):
        return [board.ranking(None)]
    ranks = [row.records[0].rank_by for row in (new, base)]
    shared = [name for name in (*ranks, ALSO_JUDGED) if base.scores(name) and new.scores(name)]
    rank = next((name for name in ranks if name in shared), ranks[1])
    return [rank, *{ALSO_JUDGED}.intersection(shared) - {rank}]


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
    return replace(finding, worse=worse_by(after, before, same_model=True))


def _decide(finding: Finding, tolerance: float, apart: bool) -> Finding:
    assert finding.worse is not None
    share = finding.worse.value / finding.scale
    if share > tolerance and apart:
        return replace(finding, verdict=Verdict.WORSE)
    if collapse := _collapse(finding, tolerance):
        return collapse
    if abs(share) <= tolerance:
        return replace(finding, verdict=Verdict.WITHIN_TOLERANCE)
    if share > LARGE or (share > 0 and not finding.worse.freedom):
        return replace(finding, verdict=Verdict.UNSURE, note="raise --limit, or add seeds")
    return replace(finding, verdict=Verdict.BETTER if apart else Verdict.WITHIN_NOISE)


def _collapse(finding: Finding, tolerance: float) -> Finding | None:
    """The verdict on a seed that is far worse than BASE, and worse than any seed there.

    It is tested alone: among its fellows it would widen the interval that then excuses it.
    """
    assert finding.base and finding.new  # noqa: PT018
    metric, before = finding.metric, finding.base.scores(finding.metric)
    losses = {
        run.seed: (score.loss(score.value), score)
        for run in finding.new.records
        if (score := run.metrics.get(metric))
    }
    seed = max(losses, key=lambda seed: losses[seed][0])
    worse = worse_by([losses[seed][1]], before, same_model=True)
    beyond = losses[seed][0] - max(score.loss(score.value) for score in before)
    large = worse.value / finding.scale > LARGE_FOR_A_SEED and beyond / finding.scale > tolerance
    if len(losses) == 1 or not large:
        return None
    verdict = Verdict.WORSE if significant([worse.p_value()])[0] else Verdict.UNSURE
    return replace(finding, verdict=verdict, note=f"seed {seed} scores {losses[seed][1].value:.4g}")


def _contents(found: dict[str, Board], most: int = 3) -> str:
    rows = [f"{row} ({board.title})" for board in found.values() for row in board.runs()]
    return ", ".join(rows[:most]) + ", ..." * (len(rows) > most) or "no records"
