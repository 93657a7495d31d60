"""Summaries and boards as LaTeX, which needs the booktabs package and no other."""

import re
from collections.abc import Iterable, Sequence

from ..contract.metrics import Score
from ..results.boards import Board, leaders
from ..results.published import MARK
from . import diagram, digits
from .summary import Sheet
from .verdicts import TIED

HEAD = r"% Written by harness. Needs \usepackage{booktabs}"
LETTERS_ACROSS = 76  # about as many as fit a page
TASKS_ACROSS = 3
TEXT_WIDTH, LETTER = 340, 4.0  # in points: an article's page, and a letter of a diagram
FLOATS_AT_ONCE = 24  # LaTeX fails if 52 wait for their place
ESCAPES = {char: f"\\{char}" for char in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r'\texttt{"}',
    "±": r"$\pm$",
    "↓": r"$\downarrow$",
    "↑": r"$\uparrow$",
    "š": r"\v{s}",
    TIED: r"\dag{}",
    # In braces, these neither join into ligatures nor become the argument of a line's end.
    **{char: f"{{{char}}}" for char in "-`'[]*"},
}


def document(
    sheets: Sequence[Sheet], found: Sequence[Board] = (), wanted: str | None = None
) -> str:
    """Return a table and a diagram for each summary, and then a table for each board."""
    floats = [one for sheet in sheets for one in (_summary(sheet), _diagram(sheet))]
    floats = list(filter(None, floats + [_board(board, wanted) for board in found]))
    for place in range(FLOATS_AT_ONCE, len(floats), FLOATS_AT_ONCE):
        floats[place] = f"\\clearpage\n{floats[place]}"
    return "\n".join([HEAD, *floats])


def escaped(raw: object) -> str:
    """Escape any text for pdfLaTeX. A character that it cannot set appears as its code."""

    def one(char: str) -> str:
        if char in ESCAPES or (char.isascii() and char.isprintable()):
            return ESCAPES.get(char, char)
        return char if "À" <= char <= "ÿ" and char not in "ÐðÞþ" else f"U+{ord(char):04X}"

    return "".join(map(one, " ".join(str(raw).split())))


def _summary(sheet: Sheet) -> str:
    """Return a paper's main table: fewer columns than a page has, and a caption that says all."""
    names = _names(sheet)
    tasks = sheet.tasks if len(sheet.tasks) <= TASKS_ACROSS else []
    omitted = {"leads", "longest s", *sheet.tasks} - set(tasks)
    headers, columns = zip(*(one for one in sheet.columns if one[0] not in omitted), strict=True)
    rows = []
    for name, place, *cells in zip(names, sheet.places, *columns, strict=True):
        rank, *rest = (escaped(shown).replace(" to ", "--") for _, shown in cells)
        rank = rf"\textbf{{{rank}}}" if place.split()[0] == "1" else rank
        rows.append([escaped(name), rank + (r"\rlap{$^\dag$}" if TIED in place else ""), *rest])
    caption = escaped(_caption(sheet, bool(tasks)))
    tabular = _tabular([_heading("Model"), *map(_heading, headers)], rows)
    return _float("table", [rf"\caption{{{caption}}}", r"\medskip\tabcolsep=4pt", *tabular])


def _caption(sheet: Sheet, by_task: bool) -> str:
    """Explain a summary's table to the reader of a paper, who knows no other page of ours."""
    summary = sheet.summary
    rows, words = summary.standings, [f"{sheet.title}, with a 95% interval over datasets."]
    words.append(
        "The next columns are the mean ranks on each task."
        if by_task
        else f"The ranks on each dataset are averaged over {sheet.all_tasks}."
        if len(summary.contests) > len(summary.datasets)
        else f"The task is {sheet.all_tasks}."
    )
    if any(one.relative for one in rows):
        words.append(
            f"{summary.metric} / best is the geometric mean of the ratio to the best score."
        )
    if any(one.failures for one in rows):
        words.append("A model is ranked last where it failed.")
    words.append("The time is to fit and evaluate once.")
    if summary.tied_with_best:
        words.append(f"{TIED} Not significantly different from the best at the 5% level.")
    if any(one.name.startswith(MARK) for one in rows):
        words.append("* From the published leaderboards.")
    return " ".join([*words, *sheet.notes])


def _heading(words: str) -> str:
    """Set a heading on two lines, so that the table fits a page."""
    words = re.sub(r" s$", " seconds", words)
    lines = (rf"\strut {escaped(line)}" for line in re.split(r" |(?=-\d)", words, maxsplit=1))
    return r"\shortstack[r]{" + r"\\".join(lines) + "}"


def _names(sheet: Sheet) -> list[str]:
    """Return the rows' names as a paper prints them: with a star for the mark of published rows."""
    names = (one.name for one in sheet.summary.standings)
    return [f"{n.removeprefix(MARK).strip()}*" if n.startswith(MARK) else n for n in names]


def _diagram(sheet: Sheet) -> str:
    """Draw the critical-difference diagram in LaTeX's own `picture`, so that it needs no file."""
    if not sheet.summary.is_tested:
        return ""
    drawn = diagram.of(sheet.summary, _names(sheet))
    # Long names leave less room for the axis, so lengths across are squeezed, and heights are not.
    left, right = (LETTER * letters for letters in drawn.letters)
    core = diagram.AXIS + 2 * diagram.INDENT
    across = min(max((TEXT_WIDTH - left - right) / core, 0.4), 1.2)
    size = f"{across * core + left + right:.0f},{drawn.top - drawn.bottom:g}"
    corner = f"{-across * diagram.INDENT - left:.0f},{drawn.bottom:g}"
    lines = [r"\setlength{\unitlength}{1pt}", rf"\begin{{picture}}({size})({corner})"]
    for line in drawn.lines:
        stroke = (
            f"(1,0){{{across * line.width:.1f}}}" if line.width else f"(0,1){{{line.height:g}}}"
        )
        place = f"{across * line.x:.1f},{line.y:g}"
        lines.append(rf"\linethickness{{{line.thickness}pt}}\put({place}){{\line{stroke}}}")
    for label in drawn.labels:
        box = rf"\makebox(0,0)[{label.side[0]}]{{\strut {escaped(label.text)}}}"
        lines.append(rf"\put({across * label.x:.1f},{label.y:g}){{{box}}}")
    return _float("figure", [*lines, r"\end{picture}", rf"\caption{{{escaped(drawn.caption)}}}"])


def _board(board: Board, wanted: str | None) -> str:
    rank_by = board.ranking(wanted)
    rows, metrics, lines = board.rows(rank_by), board.columns(rank_by), []
    texts = {name: digits.column(rows, name, ranks=name == rank_by) for name in metrics}
    widths = {name: max(map(len, [name, *own.values()])) + 3 for name, own in texts.items()}
    room = LETTERS_ACROSS - max((len(row.name) for row in rows), default=0)
    for names in _side_by_side(widths, room):
        columns = []
        for name in names:
            best = leaders(board.rows(name), name) if len(rows) > 1 else set()
            cells = {row: cell.replace("±", ESCAPES["±"]) for row, cell in texts[name].items()}
            columns.append([rf"\textbf{{{c}}}" if n in best else c for n, c in cells.items()])
        heads = [f"{escaped(name)} {_arrow(board.metrics[name])}" for name in names]
        body = zip((escaped(row.name) for row in rows), *columns, strict=True)
        lines += [*_tabular(["Model", *heads], body), r"\par\medskip"]
    caption = escaped(
        f"{board.title}. {board.conditions} Ranked by {rank_by}. ± is a 95% interval. "
        "Bold marks the best, and what a paired test cannot tell from it."
    )
    return _float("table", [rf"\caption{{{caption}}}", r"\medskip", *lines]) if rows else ""


def _side_by_side(widths: dict[str, int], room: int) -> list[list[str]]:
    """Split columns into runs that each fit the room."""
    runs: list[list[str]] = []
    for name, width in widths.items():
        if runs and sum(map(widths.__getitem__, runs[-1])) + width <= room:
            runs[-1].append(name)
        else:
            runs.append([name])
    return runs


def _tabular(heads: list[str], rows: Iterable[Sequence[str]]) -> list[str]:
    lines = [rf"\begin{{tabular}}{{l{'r' * (len(heads) - 1)}}}", r"\toprule"]
    lines += [" & ".join(heads) + r" \\", r"\midrule", *(" & ".join(r) + r" \\" for r in rows)]
    return [*lines, r"\bottomrule", r"\end{tabular}"]


def _float(kind: str, lines: list[str]) -> str:
    return "\n".join(
        [rf"\begin{{{kind}}}", r"\centering\footnotesize", *lines, rf"\end{{{kind}}}", ""]
    )


def _arrow(score: Score) -> str:
    arrows = {"lower": ESCAPES["↓"], "higher": ESCAPES["↑"]}
    return arrows.get(score.direction, rf"$\to {score.target or 0:g}$")
