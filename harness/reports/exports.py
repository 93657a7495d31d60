"""Boards and summaries as CSV, for other programs. Users' text stays text."""

import csv
import io
from statistics import median

from ..results.boards import Board, ranks
from ..results.statistics import mean_and_margin
from ..results.summaries import Summary

CONDITIONS = ["task", "dataset", "train_on", "train_task", "split", "examples", "protocol"]
COLUMNS = ["rank", "model", "metric", "value", "low", "high", "seeds", "fit_s", "evaluate_s"]
OF_SUMMARY = ["examples", "split", "metric", "datasets", "boards", "p_value", "critical_difference"]
OF_STANDING = ["model", "mean_rank", "low", "high", "tied_with_best", "relative_to_best"]
OF_STANDING += ["leads", "failed", "median_s", "longest_s"]


def as_csv(found: list[Board], wanted: str | None) -> str:
    """Return the boards as CSV, with a line for each row and metric."""
    writer = csv.writer(buffer := io.StringIO(), lineterminator="\n")
    writer.writerow(CONDITIONS + COLUMNS)
    for board in found:
        first, rank_by = board.first, board.ranking(wanted)
        conditions = [first.task, first.dataset, first.train_on, first.protocol.get("train_task")]
        conditions += [first.protocol.get("split"), first.examples, first.board[:8]]
        places = ranks(rows := board.rows(rank_by), rank_by)
        for row in rows:
            times = [taken and round(taken, 3) for taken in row.seconds]
            for metric in filter(row.scores, board.columns(rank_by)):
                value, margin = mean_and_margin(scores := row.scores(metric))
                ends = [None, None] if margin is None else [value - margin, value + margin]
                cells = [*conditions, places.get(row.name), row.name, metric]
                cells += [value, *ends, len(scores), *times]
                writer.writerow(map(_cell, cells))
    return buffer.getvalue()


def summaries_as_csv(summaries: list[Summary]) -> str:
    """Return summaries as CSV, with a line for each row. One that has no rank has only its name."""
    writer = csv.writer(buffer := io.StringIO(), lineterminator="\n")
    writer.writerow(OF_SUMMARY + OF_STANDING)
    for summary in summaries:
        board = summary.contests[0].board
        shared = [board.noun, board.split, summary.metric, len(summary.datasets)]
        shared += [len(summary.contests), summary.p_value, summary.critical_difference]
        for one in summary.standings:
            cells = [*shared, one.name, one.rank, *(one.interval or (None, None))]
            cells += [one.name in summary.tied_with_best, one.relative, one.leads, one.failures]
            cells += [
                round(pick(one.seconds), 3) if one.seconds else None for pick in (median, max)
            ]
            writer.writerow(map(_cell, cells))
        for name in summary.left_out:
            writer.writerow(map(_cell, [*shared, name, *[None] * (len(OF_STANDING) - 1)]))
    return buffer.getvalue()


def _cell(value: object) -> object:
    """Put a quote before text that a spreadsheet would otherwise run as a formula."""
    return (
        f"'{value}"
        if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@"))
        else value
    )
