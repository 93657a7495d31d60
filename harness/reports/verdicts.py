"""The sentences that say who is best, and whether a test confirms it. All formats share them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..contract.metrics import ALPHA, Score
from ..results.boards import Row, contenders, gaps_to_best, ranks, tied_with_best
from ..results.statistics import mean_and_margin, worse_by
from ..results.summaries import Summary

TIED = "†"
CONFIRMED = "confirmed"
MOST_NAMED = 3


class Verdict(NamedTuple):
    """Plain text in two parts, so that a page can stress the first."""

    best: str
    rest: str


def of_board(rows: list[Row], metric: str) -> Verdict | None:
    """Return the verdict on a board's rows, which come best first. One row alone has none."""
    if len(ranked := contenders(rows, metric)) < 2:
        return None
    best, tied = ranked[0], tied_with_best(rows, metric)
    if len(first := [name for name, rank in ranks(rows, metric).items() if rank == 1]) > 1:
        return Verdict(listing(first), f"share the first place by {metric}.")
    if tied:
        names = _marked([row.name for row in ranked if row.name in tied])
        rest = f", but a paired test cannot tell it from {names}."
    elif lead(rows, metric) != CONFIRMED:
        rest = ", but there are too few examples to test its lead."
    else:
        rest = ", and a paired test confirms its lead over every other row."
        rest += _size_of_lead(best, ranked[1], metric)
    return Verdict(best.name, f"is best by {metric}{rest}")


def of_summary(summary: Summary) -> Verdict:
    best, second, *_ = summary.standings
    if best.rank == second.rank:
        first = [one.name for one in summary.standings if one.rank == best.rank]
        return Verdict(listing(first), "share the best mean rank.")
    if not summary.is_tested:
        return Verdict(best.name, "has the best mean rank. One dataset allows no test of that.")
    count = len(summary.datasets)
    if summary.p_value > ALPHA:
        rest = f"but a test across the {count} datasets tells no row from another"
    elif tied := summary.tied_with_best:
        rest = f"but a test across the {count} datasets cannot tell it from {_marked(tied)}"
    else:
        rest = f"and a test across the {count} datasets confirms its lead over every other row"
    pairs = zip(summary.ranks[best.name], summary.ranks[second.name], strict=True)
    wins = sum(own < other for own, other in pairs)
    ahead = f"It is ahead of the second, {second.name}, on {wins} of the {count} datasets."
    return Verdict(best.name, f"has the best mean rank, {rest}. {ahead}")


def lead(rows: list[Row], metric: str) -> str:
    """Return a board's verdict in a few words, for a list of boards."""
    if not (gaps := gaps_to_best(rows, metric)):
        return ""
    if tied := tied_with_best(rows, metric):
        return f"tied with {len(tied)}"
    return CONFIRMED if all(gap.freedom for gap in gaps.values()) else "not tested"


def rank_cell(rank: int, is_tied: bool) -> str:
    return f"{rank} {TIED}" if is_tied else str(rank)


def which_is_better(name: str, score: Score) -> str:
    """Return a metric's name for a plot, with the direction in which it is better."""
    if score.direction == "nearest":
        return f"{name} (best at {score.target or 0:g})"
    return f"{name} ({score.direction} is better)"


def listing(names: Sequence[str], joint: str = "and", most: int = MOST_NAMED) -> str:
    """Join names as a sentence would, and only count those beyond the first few."""
    if len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most} more"]
    return f"{', '.join(names[:-1])} {joint} {names[-1]}" if len(names) > 1 else names[0]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def _marked(names: list[str]) -> str:
    if len(names) > MOST_NAMED:
        return f"the {len(names)} rows marked {TIED}"
    return f"{listing(names, 'or')} ({TIED})"


def _size_of_lead(best: Row, second: Row, metric: str) -> str:
    """Say how large a confirmed lead is, and what a reader might hold against it."""
    ahead, behind = best.scores(metric), second.scores(metric)
    gap, words = worse_by(behind, ahead), ""
    if (low := gap.interval()[0] or 0) > 0:
        decimals = max(1 - math.floor(math.log10(gap.value)), 0)  # two digits of the lead
        size = f"{gap.value:,.{decimals}f} ± {gap.value - low:,.{decimals}f}"
        words = f" It leads {second.name} by {size}."
    if gap.value < sum(mean_and_margin(scores)[1] or 0 for scores in (ahead, behind)):
        words += " Their intervals overlap, but much of each is luck in the choice of examples,"
        words += " which both rows share."
    if min(len(ahead), len(behind)) == 1:
        words += " With one seed, the test does not allow for luck in training."
    return words
