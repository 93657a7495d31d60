"""Boards for other programs: CSV for analysis and LaTeX for papers. Users' text stays text."""

import csv
import io

from ..contract.metrics import Score
from ..results.boards import Board, leaders, ranks
from ..results.statistics import mean_and_margin
from .markdown import with_margin

CONDITIONS = ["task", "dataset", "train_on", "train_task", "split", "examples", "protocol"]
COLUMNS = ["rank", "model", "metric", "value", "low", "high", "seeds", "fit_s", "evaluate_s"]
METRICS_ACROSS = 3  # as many as fit a page with their intervals
ESCAPES = {char: f"\\{char}" for char in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r'\texttt{"}',
    # In braces, these neither join into ligatures nor become the argument of a line's end.
    **{char: f"{{{char}}}" for char in "-`'[]*"},
}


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


def as_latex(found: list[Board], wanted: str | None) -> str:
    """Return a LaTeX table for each board. They need the booktabs package and no other."""
    return "\n".join([r"% Needs \usepackage{booktabs}", *(_table(b, wanted) for b in found)])


def latex(raw: object) -> str:
    """Escape any text for pdfLaTeX. A character that it cannot set appears as its code."""

    def escaped(char: str) -> str:
        if char.isascii() and char.isprintable():
            return ESCAPES.get(char, char)
        return char if "À" <= char <= "ÿ" and char not in "ÐðÞþ" else f"U+{ord(char):04X}"

    return "".join(map(escaped, " ".join(str(raw).split())))


def _cell(value: object) -> object:
    """Put a quote before text that a spreadsheet would otherwise run as a formula."""
    return (
        f"'{value}"
        if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@"))
        else value
    )


def _table(board: Board, wanted: str | None) -> str:
    rank_by = board.ranking(wanted)
    rows, metrics, lines = board.rows(rank_by), board.columns(rank_by), []
    for start in range(0, len(metrics), METRICS_ACROSS):
        names = metrics[start : start + METRICS_ACROSS]
        columns = []
        for name in names:
            best = leaders(board.rows(name), name) if len(rows) > 1 else set()
            cells = {row.name: with_margin(row.scores(name)).replace("±", r"$\pm$") for row in rows}
            columns.append([rf"\textbf{{{c}}}" if n in best else c for n, c in cells.items()])
        heads = [f"{latex(name)} {_arrow(board.metrics[name])}" for name in names]
        body = zip((latex(row.name) for row in rows), *columns, strict=True)
        lines += [rf"\begin{{tabular}}{{l{'r' * len(names)}}}", r"\toprule"]
        lines += [" & ".join(["Model", *heads]) + r" \\", r"\midrule"]
        lines += [" & ".join(cells) + r" \\" for cells in body]
        lines += [r"\bottomrule", r"\end{tabular}\par\medskip"]
    caption = (
        latex(f"{board.title}. {board.conditions} Ranked by {rank_by}.")
        + r" $\pm$ is a 95\% interval."
        + " Bold marks the best, and what a paired test cannot tell from it."
    )
    head = [r"\begin{table}", r"\centering\footnotesize", rf"\caption{{{caption}}}", r"\medskip"]
    return "\n".join([*head, *lines, r"\end{table}", ""]) if rows else ""


def _arrow(score: Score) -> str:
    arrows = {"lower": r"$\downarrow$", "higher": r"$\uparrow$"}
    return arrows.get(score.direction, rf"$\to {score.target or 0:g}$")
