"""Records grouped into boards of comparable rows, and ranked."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from ..contract.metrics import Estimate, Score
from ..contract.options import spell
from ..errors import UsageError, unknown
from .records import Record
from .statistics import significant, telling_gap
from .suites import Suite
from .versions import outdated, versions

DIGITS = 10  # Scores that agree in so many differ only by the rounding of their arithmetic.


@dataclass(frozen=True)
class Row:
    """A model with the options that the user set: its successful runs, by seed."""

    name: str
    records: list[Record]

    def scores(self, metric: str) -> list[Score]:
        """Return each seed's score. For an added metric, only its latest code counts."""
        runs = [run for run in self.records if metric in run.metrics]
        latest = max(runs, key=lambda run: run.finished).added.get(metric) if runs else None
        return [run.metrics[metric] for run in runs if run.added.get(metric) == latest]

    @property
    def outside(self) -> bool:
        return self.records[0].outside

    @property
    def reference(self) -> bool:
        return self.records[0].reference

    @property
    def machine(self) -> str:
        """The numbers of threads, or "GPU", that its times were measured with. Empty if unknown."""
        found = (record.provenance for record in self.records if not record.outside)
        names = {"GPU" if one.get("device") == "cuda" else one.get("threads", "") for one in found}
        return ", ".join(sorted(map(str, names)))

    @property
    def seconds(self) -> tuple[float | None, float | None]:
        """The mean time to fit, and to evaluate. An outside row has one for both, or none."""
        times = [record.seconds for record in self.records]
        if self.outside:
            stated = [one.evaluate for one in times if one.evaluate]
            return None, fmean(stated) if stated else None
        return fmean(one.fit for one in times), fmean(one.evaluate for one in times)

    @property
    def total_seconds(self) -> float | None:
        fit, evaluate = self.seconds
        return None if evaluate is None else (fit or 0) + evaluate

    def value(self, metric: str) -> float:
        return fmean(score.value for score in self.scores(metric))

    def loss(self, metric: str) -> float:
        """Return the mean score as a number that is lower when better, and infinite if absent."""
        scores = self.scores(metric)
        return scores[0].loss(self.value(metric)) if scores else float("inf")

    def standing(self, metric: str) -> float:
        """Return the loss without its last digits, so that rows with equal scores share a rank."""
        return self.scores(metric)[0].loss(float(f"{self.value(metric):.{DIGITS}g}"))


@dataclass(frozen=True, eq=False)
class Board:
    """Records with the same task, dataset, `train_on` and protocol."""

    records: list[Record]
    outdated: frozenset[tuple[str, str, int]] = frozenset()  # runs of a model's earlier code

    @property
    def first(self) -> Record:
        return self.records[0]

    @property
    def title(self) -> str:
        first = self.first
        data = f" on {first.dataset}, trained on {self.training}" if first.dataset else ""
        other = first.protocol.get("train_task")
        return first.task + data + (f" of {other}" if other else "")

    @property
    def noun(self) -> str:
        """What its examples are called, such as "rows"."""
        in_older_records = "rows" if "columns" in self.first.protocol else "images"
        return self.first.noun or in_older_records

    @property
    def split(self) -> str:
        return str(self.first.protocol.get("split", "test"))

    @property
    def training(self) -> str:
        """What the models learned from, such as "incomplete rows"."""
        return f"{self.first.train_on} {self.noun}"

    @property
    def private(self) -> bool:
        return any(record.private for record in self.records)

    @property
    def conditions(self) -> str:
        first = self.first
        examples = f"{first.examples:,} {self.split} examples"
        if sample := first.protocol.get("sample"):
            examples = f"{first.examples:,} replications with samples of {sample:,} rows"
        elif first.protocol.get("in_sample"):
            masks = first.protocol["masks"]
            examples += f", scored in sample under {masks} {'mask' if masks == 1 else 'masks'}"
        if limit := first.protocol.get("train_limit"):
            examples += f", training limited to {limit:,}"
        if levels := first.protocol.get("levels"):
            examples += f", {levels} levels"
        if columns := first.protocol.get("columns"):
            examples += f", {columns} columns"
        return f"{examples}. Protocol {first.board[:8]}."

    @property
    def failures(self) -> list[Record]:
        return [record for record in self.records if record.status == "failed"]

    @cached_property
    def metrics(self) -> dict[str, Score]:
        """One score of each metric that can rank, for its direction and meaning."""
        fullest = sorted(self.records, key=lambda record: -len(record.metrics))
        scores = {name: score for record in fullest for name, score in record.metrics.items()}
        return {name: score for name, score in scores.items() if score.direction != "unranked"}

    def ranking(self, wanted: str | None) -> str:
        """Return the metric that ranks: `wanted` if any row has it, else the latest record's."""
        if wanted and wanted in self.metrics:
            return wanted
        return max(self.records, key=lambda run: (run.status == "ok", run.finished)).rank_by

    def columns(self, rank_by: str) -> list[str]:
        """Return the names of the metrics, beginning with the one that ranks."""
        return sorted(self.metrics, key=lambda name: name != rank_by)

    def runs(self) -> dict[str, list[Record]]:
        """Return every run, failed or not, by the name of its row."""
        return {runs[0].row: runs for runs in _group(self.records, lambda record: record.row)}

    def rows(self, rank_by: str) -> list[Row]:
        """Return the rows best first, then those without the metric, and last the references."""

        def place(row: Row) -> tuple[bool, float, float, str]:
            return row.reference, row.loss(rank_by), row.loss(row.records[0].rank_by), row.name

        rows = (row for runs in self._distinct_rows for row in self.fold_seeds(runs))
        return sorted(rows, key=place)

    @cached_property
    def _distinct_rows(self) -> list[list[Record]]:
        """The successful runs by row. A row that only spells out defaults joins the plainer one."""
        runs = sorted((r for r in self.records if r.status == "ok"), key=lambda r: len(r.options))
        names: dict[str, str] = {}
        rows: dict[str, dict[int, Record]] = {}
        for run in runs:
            same = repr((run.model, run.outside, sorted(run.resolved_options.items()), run.code))
            name = names.setdefault(same, run.row) if run.resolved_options else run.row
            rows.setdefault(name, {}).setdefault(run.seed, run)
        return [list(by_seed.values()) for by_seed in rows.values()]

    def fold_seeds(self, runs: list[Record]) -> list[Row]:
        """Fold one row's successful runs into a row for each version of its code, latest first."""
        runs = [run for run in runs if run.status == "ok"]
        rows: dict[str, Row] = {}
        for number, version in enumerate(versions(runs, by_defaults=True), 1):
            notes = [
                f"default {name}={spell(value)}"
                for name, value in version[0].resolved_options.items()
                if any(run.resolved_options.get(name, ...) != value for run in runs)
            ]
            if any(run.run in self.outdated for run in version):
                notes.append("earlier code")
            name = f"{runs[0].row} ({', '.join(notes)})" if notes else runs[0].row
            if name in rows:
                name += f" ({number})"
            rows[name] = Row(name, version)
        return list(rows.values())


def boards(records: Iterable[Record], rank_by: str | None = None) -> list[Board]:
    """Group records into boards. If `rank_by` is given, some board must have that metric."""
    ordered = sorted(records, key=lambda record: (record.row, record.seed))
    earlier = outdated(ordered)
    found = [Board(group, earlier) for group in _group(ordered, lambda record: record.board)]
    if rank_by is not None:
        require_metric(rank_by, found)
    return sorted(found, key=lambda board: (board.title, -board.first.examples, board.first.board))


def in_suite_order(found: list[Board], suite: Suite) -> list[Board]:
    """Sort boards by task, dataset and training, as the suite first names them."""
    named = {axis: suite.named(axis) for axis in ("task", "dataset", "train_on")}

    def place(board: Board) -> list[int]:
        own = {axis: getattr(board.first, axis) for axis in named}
        return [[*names, own[axis]].index(own[axis]) for axis, names in named.items()]

    return sorted(found, key=place)


def require_metric(name: str, found: list[Board]) -> None:
    """Refuse a name by which none of these boards can be ranked."""
    known = {metric for board in found for metric in board.metrics}
    if name in known:
        return
    if any(name in record.metrics for board in found for record in board.records):
        raise UsageError(
            f"{name} is unranked: no value of it is better than another. "
            f"Use one of {', '.join(sorted(known))}."
        )
    raise unknown("metric", name, known)


def contenders(rows: list[Row], metric: str) -> list[Row]:
    """Return the rows that have a rank: those that have the metric and are no reference."""
    return [row for row in rows if row.scores(metric) and not row.reference]


def ranks(rows: list[Row], metric: str) -> dict[str, int]:
    """Return each contender's rank by its name. Equal scores share the better one."""
    losses = {row.name: row.standing(metric) for row in contenders(rows, metric)}
    return {name: 1 + sum(other < own for other in losses.values()) for name, own in losses.items()}


def leaders(rows: list[Row], metric: str) -> set[str]:
    """Return the names of the best row and of those that tie with it."""
    return {row.name for row in contenders(rows, metric)[:1]} | tied_with_best(rows, metric)


def gaps_to_best(rows: list[Row], metric: str) -> dict[str, Estimate]:
    """Return how far each other contender is behind the best. The rows must come best first."""
    ranked = contenders(rows, metric)
    return {r.name: telling_gap(r.scores(metric), ranked[0].scores(metric)) for r in ranked[1:]}


def tied_with_best(rows: list[Row], metric: str) -> set[str]:
    """Return the names of the rows that a paired test cannot tell from the best one."""
    p_values = {
        name: gap.p_value() for name, gap in gaps_to_best(rows, metric).items() if gap.freedom
    }
    apart = significant(list(p_values.values()))
    return {name for name, told in zip(p_values, apart, strict=True) if not told}


def _group(records: Iterable[Record], key: Callable[[Record], Hashable]) -> list[list[Record]]:
    groups = defaultdict(list)
    for record in records:
        groups[key(record)].append(record)
    return list(groups.values())
