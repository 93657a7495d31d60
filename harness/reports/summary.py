"""A summary in words and cells, which every format shares, and as Markdown."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from ..results.boards import Board
from ..results.published import is_published
from ..results.summaries import Summary
from ..support.folders import slug
from ..support.hashing import digest
from . import diagram, verdicts
from .digits import mean_ranks
from .markdown import glossary, link, stressed, table, text
from .verdicts import TIED, counted, listing

HEADING = "Across datasets"
MOST_TASKS = 6  # that get a column each
MOST_DATASETS = 20  # that are named

Cell = tuple[float | None, str]  # the key that sorts it, best first, and its text


@dataclass(frozen=True)
class Sheet:
    """A summary as plain text.

    Attributes:
        summary: What it shows.
        owner: The suite whose page it is on. Empty for a folder's own.
    """

    summary: Summary
    owner: str = ""

    @property
    def title(self) -> str:
        summary, split = self.summary, self.summary.contests[0].board.split
        words = f"Mean rank by {summary.metric} over {counted(len(summary.datasets), 'dataset')}"
        return words if split == "test" else f"{words}, on the {split} split"

    @property
    def scope(self) -> str:
        """Which boards count."""
        summary, count = self.summary, len(self.summary.contests)
        words = f"From {counted(count, 'board')} of {self.all_tasks}. "
        words += f"Data: {listing(summary.datasets, most=MOST_DATASETS)}."
        is_uneven = summary.is_tested and count > len(summary.datasets)
        return f"{words} Each dataset counts once." if is_uneven else words

    @property
    def all_tasks(self) -> str:
        tasks = dict.fromkeys(contest.board.first.task for contest in self.summary.contests)
        return listing(list(tasks), most=MOST_TASKS)

    @property
    def verdict(self) -> verdicts.Verdict:
        return verdicts.of_summary(self.summary)

    @property
    def tasks(self) -> list[str]:
        return self.summary.tasks if len(self.summary.tasks) <= MOST_TASKS else []

    @property
    def places(self) -> list[str]:
        """Each row's cell in the column of ranks."""
        standings, tied = self.summary.standings, self.summary.tied_with_best
        places = (1 + sum(other.rank < one.rank for other in standings) for one in standings)
        return list(map(verdicts.rank_cell, places, (one.name in tied for one in standings)))

    @property
    def columns(self) -> list[tuple[str, list[Cell]]]:
        """Each column's heading and cells."""
        summary, rows = self.summary, self.summary.standings
        ranks, sign = [one.rank for one in rows], -1 if self._higher_is_better else 1

        def cells(values: Sequence[float | None], form: str, sign: int = 1) -> list[Cell]:
            return [(None, "") if v is None else (sign * v, format(v, form)) for v in values]

        ends = [one.interval for one in rows]
        found: list[tuple[str, list[Cell]]] = [
            ("mean rank ↓", list(zip(ranks, mean_ranks(ranks), strict=True))),
            ("95% interval", [(e[0], f"{e[0]:.2f} to {e[1]:.2f}") for e in ends if e]),
            *((task, cells([one.by_task[task] for one in rows], ".2f")) for task in self.tasks),
            (self._relative, cells([one.relative for one in rows], ",.3f", sign)),
            ("leads", cells([one.leads for one in rows], "d", -1)),
        ]
        if any(one.failures for one in rows):
            found.append(("failed", cells([one.failures for one in rows], "d")))
        for name, pick in ("median s", median), ("longest s", max):
            times = [pick(one.seconds) if one.seconds else None for one in summary.standings]
            found.append((name, [(time, _seconds(time)) for time in times]))
        return [(name, own) for name, own in found if any(shown for _, shown in own)]

    @property
    def legend(self) -> list[tuple[str, str]]:
        """Each column and mark with its meaning."""
        summary, shown = self.summary, [name for name, _ in self.columns]
        meanings = {
            "95% interval": "of the mean rank, over the choice of datasets.",
            self._relative: "the score as a multiple of each board's best: a geometric mean.",
            "leads": "the boards on which it is best, or tied with the best by a paired test.",
            "failed": "the boards on which every run of it failed. It is ranked last there.",
        }
        found = [(name, meaning) for name, meaning in meanings.items() if name in shown]
        if self.tasks:
            found.insert(
                int(summary.is_tested), (", ".join(self.tasks), "the mean rank on that task.")
            )
        found.append(("median s, longest s", "seconds to fit and evaluate one seed on one board."))
        if summary.tied_with_best:
            found.append((TIED, "the test across datasets cannot tell this row from the best."))
        return found

    @property
    def notes(self) -> list[str]:
        """What a reader must know besides: what was left out, and what does not compare."""
        summary, found = self.summary, []
        if dropped := Counter(one.dataset for one in summary.every if one not in summary.contests):
            boards = [f"{counted(count, 'board')} of {name}" for name, count in dropped.items()]
            found.append(
                f"Not counted, for lack of some rows: {listing(boards, most=MOST_DATASETS)}."
            )
        found += [self._why_unranked(name, with_it) for name, with_it in summary.left_out.items()]
        names = set(summary.names)
        rows = [row for contest in summary.contests for row in contest.finished(names)]
        partly = {
            run.row
            for contest in summary.contests
            for run in contest.board.failures
            if run.row in names and contest.rows[run.row]
        }
        if partly:
            found.append(f"Some seeds of {listing(sorted(partly))} failed, and the others count.")
        if len({is_published(row.records[0]) for row in rows}) > 1:
            found.append("The published rows were timed on another machine.")
        elif len({row.machine for row in rows} - {""}) > 1:
            found.append("The times do not compare: the runs had different threads or devices.")
        return found

    @property
    def diagram(self) -> diagram.Diagram | None:
        names = [one.name for one in self.summary.standings]
        return diagram.of(self.summary, names) if self.summary.is_tested else None

    @property
    def stem(self) -> str:
        """The path of its files without their suffix. It stays as rows and datasets are added."""
        board, metric = self.summary.contests[0].board, self.summary.metric
        key = digest(self.owner, board.noun, metric, board.split)
        return f"figures/{slug('summary', self.owner or board.noun, metric)}-{key[:8]}"

    @property
    def _higher_is_better(self) -> bool:
        return self.summary.contests[0].board.metrics[self.summary.metric].direction == "higher"

    @property
    def _relative(self) -> str:
        return f"{self.summary.metric} / best {'↑' if self._higher_is_better else '↓'}"

    def _why_unranked(self, name: str, with_it: Summary) -> str:
        """Say what a row lacks, and how it does on the boards that it has."""
        every, own = len(self.summary.contests), len(with_it.contests)
        words = f"{name} has no rank, since it lacks {every - own} of the {every} boards."
        if not own:
            return words
        rank = next(one.rank for one in with_it.standings if one.name == name)
        place = 1 + sum(one.rank < rank for one in with_it.standings)
        return f"{words} On the other {own}, its place is {place} of {len(with_it.names)}."


def sections(sheets: list[Sheet], found: list[Board], root: str | None) -> list[str]:
    """Return a folder's summary as Markdown, or nothing if it has none."""
    if not sheets:
        return []
    made = [f"## {HEADING}", text(preface(sheets, found))]
    for sheet in sheets:
        made += [f"### {text(sheet.title)}", *blocks(sheet, root)]
    return list(filter(None, made))


def preface(sheets: list[Sheet], found: list[Board]) -> str:
    """Say why a folder's summary has several tables or lacks some boards, if it does."""
    words = ["Each kind of data and each metric is ranked apart."] if len(sheets) > 1 else []
    if others := len(found) - sum(len(sheet.summary.every) for sheet in sheets):
        words.append(
            f"This leaves out {counted(others, 'board')}: a summary takes two rows that met on two "
            "datasets of one kind, with one metric and split."
        )
    return " ".join(words)


def blocks(sheet: Sheet, root: str | None) -> list[str]:
    """Return a sheet as Markdown. `root` leads to the results folder; None omits its files."""
    headers, columns = zip(*sheet.columns, strict=True)
    names = [text(one.name) for one in sheet.summary.standings]
    cells = zip(sheet.places, names, *([shown for _, shown in c] for c in columns), strict=True)
    made = [text(sheet.scope), stressed(*sheet.verdict)]
    made += [table(["rank", "model", *map(text, headers)], list(cells)), glossary(sheet.legend)]
    made += map(text, sheet.notes)
    if drawn := sheet.diagram:
        if root is None:
            return [*made, text(diagram.tests(sheet.summary))]
        paper = link("The table and the diagram in LaTeX", f"{root}{sheet.stem}.tex")
        picture = link("critical differences", f"{root}{sheet.stem}.png")
        made += [f"!{picture}", f"Figure: {text(drawn.caption)} {paper}."]
    return made


def _seconds(time: float | None) -> str:
    return "" if time is None else "<0.1" if time < 0.05 else f"{time:,.1f}"
