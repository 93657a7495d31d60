"""Boards as Markdown."""

from collections.abc import Iterable

from msgspec.structs import replace

from ..contract.figures import Curves, Figure, Gallery
from ..contract.metrics import Score
from ..results import private
from ..results.boards import Board, Row, boards, ranks, tied_with_best
from ..results.records import Record
from ..results.summaries import summaries
from ..support.folders import slug
from ..support.hashing import digest
from . import digits, summary, verdicts
from .markdown import glossary, link, stressed, table, text
from .summary import Sheet
from .trends import trends

ROWS_DRAWN = 16


def render(records: Iterable[Record], rank_by: str | None = None) -> str:
    """Return the boards of these records as Markdown for a terminal, so without pictures.

    The summary comes last, since a terminal shows the end of a long text.
    """
    found = boards(records, rank_by)
    sections = [f"## {_section(board, rank_by, None)}" for board in found]
    return _joined([*sections, *summary.sections(sheets_of(found, rank_by), found, None)])


def page(found: list[Board], sheets: list[Sheet], rank_by: str | None) -> str:
    """Return one Markdown page of boards. `rank_by` ranks those that have that metric."""
    sections = [f"## {_section(board, rank_by, '')}" for board in found]
    return _joined(
        [*summary.sections(sheets, found, ""), *sections, *trend_sections(found, rank_by)]
    )


def sheets_of(found: list[Board], rank_by: str | None) -> list[Sheet]:
    return list(map(Sheet, summaries(found, rank_by)))


def _joined(sections: list[str]) -> str:
    return "\n\n".join(["# Leaderboard", *sections]) + "\n"


def trend_sections(found: list[Board], rank_by: str | None) -> list[str]:
    """Return a section for each plot of scores against a task's rate or size."""
    return [
        f"## {text(trend.title)}\n\n!{link('trend', trend.path)}\n\n"
        f"Figure: {text(next(iter(trend.parts.values())).caption)}"
        for trend in trends(found, rank_by)
    ]


def board_page(board: Board, rank_by: str | None, index: str) -> str:
    """Return the page of a single board, which links back to `index`."""
    footer = f"The records are the JSON files in this folder. {link('All boards', index)}"
    return f"# {_section(board, rank_by, '../')}\n\n{footer}\n"


def pictures(board: Board, rank_by: str | None) -> dict[str, dict[str, Figure]]:
    """Return each row's part of each of a board's pictures, by the picture's path."""
    figures = figures_of(board, board.rows(board.ranking(rank_by)))
    return {_picture_path(board, name, parts): parts for name, parts in figures.items()}


def _section(board: Board, wanted: str | None, root: str | None) -> str:
    """Return a board as Markdown. `root` leads to the results folder; None omits the pictures."""
    rows = board.rows(rank_by := board.ranking(wanted))
    blocks = [text(board.title), text(f"{board.conditions} Ranked by {rank_by}.")]
    if verdict := verdicts.of_board(rows, rank_by):
        blocks.append(stressed(*verdict))
    blocks += [f"**{text(warning)}**" for warning in warnings(board, rows, rank_by)]
    if rows:
        tied = tied_with_best(rows, rank_by)
        blocks += [_table(board, rows, rank_by, tied), glossary(legend(board, rows, bool(tied)))]
    if board.failures:
        failures = [[text(run.row), run.seed, text(run.error)] for run in board.failures]
        blocks.append(table(["failed", "seed", "error"], failures))
    for name, parts in figures_of(board, rows).items() if root is not None else ():
        caption = text(f"{next(iter(parts.values())).caption} {undrawn(rows)}")
        if _is_private(board, parts):
            caption += f" It shows your own data, so git ignores its folder, {private.FOLDER}."
        blocks += [
            "!" + link(name, f"{root}{_picture_path(board, name, parts)}"),
            f"Figure: {caption}",
        ]
    return "\n\n".join(blocks)


def _table(board: Board, rows: list[Row], rank_by: str, tied: set[str]) -> str:
    names = board.columns(rank_by)
    headers = [f"{text(name)} {arrow(board.metrics[name])}" for name in names]
    shown, threads = rank_cells(rows, rank_by, tied), differ_in_threads(rows)
    columns = [digits.column(rows, name, ranks=name == rank_by) for name in names]
    cells = [
        [
            shown[row.name],
            text(row.name),
            *(column[row.name] for column in columns),
            len(row.records),
            *seconds(row),
            *([text(row.machine)] if threads else []),
        ]
        for row in rows
    ]
    last = ["seeds", "fit s", "evaluate s", *(["threads"] if threads else [])]
    return table(["rank", "model", *headers, *last], cells)


def rank_cells(rows: list[Row], rank_by: str, tied: set[str]) -> dict[str, str]:
    """Return the text of each row's cell in the column of ranks."""
    places = ranks(rows, rank_by)
    cells = {name: verdicts.rank_cell(rank, name in tied) for name, rank in places.items()}
    return {row.name: cells.get(row.name, "reference" if row.reference else "") for row in rows}


def differ_in_threads(rows: list[Row]) -> bool:
    return len({row.machine for row in rows} - {""}) > 1


def seconds(row: Row) -> list[str]:
    """Return a row's times to fit and to evaluate, as text."""
    return ["" if taken is None else f"{taken:,.1f}" for taken in row.seconds]


def arrow(score: Score) -> str:
    """Return the sign that shows in which direction a score is better."""
    return {"lower": "↓", "higher": "↑", "nearest": f"→ {score.target or 0:g}"}[score.direction]


def warnings(board: Board, rows: list[Row], rank_by: str) -> list[str]:
    """Return what a reader must know before reading a board's table, as plain text."""
    found = []
    if repeats := max(record.repeats for record in board.records):
        found.append(
            f"{repeats:,} of these examples are in the training data too. "
            "That favours a model that remembers them."
        )
    if lacking := [row.name for row in rows if not row.scores(rank_by)]:
        found.append(f"No rank without {rank_by}: {', '.join(lacking)}.")
    lost = ((run.row, *pair) for run in board.records for pair in run.lost.items())
    return found + sorted({f"The metric {name} failed for {row}: {why}" for row, name, why in lost})


def legend(board: Board, rows: list[Row], any_tied: bool) -> list[tuple[str, str]]:
    """Return each column and mark of a board with its meaning, as plain text."""
    scores = (score for record in board.records for score in record.metrics.values())
    left_out = max((score.left_out for score in scores), default=0)
    that_have = "example that has" if left_out == 1 else "examples that have"
    marks = {
        "±": "a 95% interval. With one seed it covers the choice of test examples only; "
        "with several, the spread between seeds too.",
        "fit s, evaluate s": "seconds per run, on the machine that made the record.",
        "threads": differ_in_threads(rows)
        and "what a run had. Times compare only between rows that had the same.",
        "reference": any(row.reference for row in rows)
        and "a yardstick, such as the exact answer, and no competitor. So it has no rank.",
        verdicts.TIED: any_tied and "a paired test cannot tell this row from the best.",
        "earlier code": any(record.run in board.outdated for record in board.records)
        and "the model has changed since. Run it again to replace it.",
        "outside": any(record.outside for record in board.records)
        and "scored from a file of answers. That its draws are independent, that it saw no "
        "hidden value, and any time, which includes fitting, are its author's word.",
        "left out": left_out and f"up to {left_out:,} {that_have} nothing to score.",
    }
    meanings = [(name, score.meaning) for name, score in board.metrics.items()]
    return meanings + [(mark, str(meaning)) for mark, meaning in marks.items() if meaning]


def figures_of(board: Board, rows: list[Row]) -> dict[str, dict[str, Figure]]:
    """Return the leading rows' parts of each figure, by the figure's name."""
    figures: dict[str, dict[str, Figure]] = {}
    for row in rows[:ROWS_DRAWN]:
        for name, part in row.records[0].figures.items():
            if isinstance(part, Curves):
                part = _with_directions(part, board)
            elif isinstance(part, Gallery):
                part = replace(part, shared={} if name in figures else _shared(rows, name))
            figures.setdefault(name, {})[row.name] = part
    return figures


def undrawn(rows: list[Row]) -> str:
    """Say which rows a board's figures leave out, if any."""
    if left := [row.name for row in rows[ROWS_DRAWN:]]:
        return f"Only the first {ROWS_DRAWN} rows are drawn, and not {verdicts.listing(left)}."
    return ""


def _shared(rows: list[Row], name: str) -> dict[str, bytes]:
    """Return the strips that all rows of a gallery share. It is enough that one record has them."""
    parts = (row.records[0].figures.get(name) for row in rows)
    return next((one.shared for one in parts if isinstance(one, Gallery) and one.shared), {})


def _with_directions(part: Curves, board: Board) -> Curves:
    """Have each panel that shows one of the board's metrics say which way is better."""
    titles = {name: verdicts.which_is_better(name, one) for name, one in board.metrics.items()}
    series = {titles.get(name, name): values for name, values in part.series.items()}
    margins = {titles.get(name, name): values for name, values in part.margins.items()}
    return replace(part, series=series, margins=margins)


def _is_private(board: Board, parts: dict[str, Figure]) -> bool:
    gallery = isinstance(next(iter(parts.values())), Gallery)
    return gallery and board.private


def _picture_path(board: Board, name: str, parts: dict[str, Figure]) -> str:
    first, folder = board.first, private.FOLDER if _is_private(board, parts) else "figures"
    # A slug drops characters, so the digest keeps two figures from sharing a file.
    return f"{folder}/{slug(first.task, first.dataset, name)}-{digest(first.board, name)[:8]}.png"
