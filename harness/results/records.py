"""Records: one JSON file per run."""

from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import msgspec

from ..contract.curves import Curve
from ..contract.figures import Figure
from ..contract.metrics import Score
from ..contract.options import spell
from ..errors import UsageError
from ..support.folders import slug, write_atomically
from ..support.hashing import digest

FORMAT = 1


class Seconds(msgspec.Struct, frozen=True):
    fit: float = 0.0
    evaluate: float = 0.0


class Record(msgspec.Struct, frozen=True, kw_only=True, dict=True):
    """The result of one run: a model with its options, on one task and dataset, with one seed.

    Attributes:
        format: The version of the file format.
        model: The model's registered name.
        options: The options that were set. With `model` they name the row.
        resolved_options: Every option, defaults included.
        task: The task's registered name.
        dataset: A name, or the last part of a path. None where the task makes its own data.
        noun: What its examples are called, such as "rows". Empty in older records.
        train_on: "incomplete" or "complete". None where the task makes its own data.
        seed: The seed of the training holes and of the model.
        examples: The number of test examples.
        repeats: How many of them the user's own split also has in training.
        private: Whether the data is a user's own. The stored record then holds no picture of it,
            and no error's message.
        status: "ok", or "failed". A failed run is shown, never ranked and never reused.
        error: The cause of a failure, in one line.
        metrics: Scores by name.
        rank_by: The task's ranking metric.
        added: The metrics that `--metric` added, each with a digest of its code.
        lost: Those that failed, each with its error.
        outside: Whether the answers were made elsewhere, and scored by `harness score`.
        reference: Whether the model computes the truth itself, and so has no rank.
        curves: What `fit` gave `ctx.log`: by name, up to 100 pairs of a call and a mean value.
        seconds: `fit` and `evaluate`. A reused fit reports the time that it first took.
        protocol: What must match for two scores to be comparable.
        provenance: Versions, commit, device, threads and platform. No user, host or path.
        finished: An ISO 8601 time in UTC.
        key: A digest of all that could change the result, or None if that is unknowable.
        code: Digests of the model's source, the task's, and each file that they opened.
        figures: This run's part of each picture on its board.
    """

    format: int = FORMAT
    model: str
    options: dict[str, Any]
    resolved_options: dict[str, Any]
    task: str
    dataset: str | None
    noun: str = ""
    train_on: str | None
    seed: int
    examples: int
    repeats: int = 0
    private: bool = False
    status: Literal["ok", "failed"]
    error: str | None = None
    metrics: dict[str, Score] = {}
    rank_by: str
    added: dict[str, str] = {}
    lost: dict[str, str] = {}
    outside: bool = False
    reference: bool = False
    curves: dict[str, Curve] = {}
    seconds: Seconds = Seconds()
    protocol: dict[str, Any]
    provenance: dict[str, Any]
    finished: str = ""
    key: str | None = None
    code: dict[str, str] = {}
    figures: dict[str, Figure] = {}

    @property
    def row(self) -> str:
        """The model with the options that the user set."""
        options = (f"{name}={spell(value)}" for name, value in sorted(self.options.items()))
        name = " ".join([self.model, *options])
        return f"{name} (outside)" if self.outside else name

    @cached_property
    def board(self) -> str:
        """An identifier that two records share only if their scores are comparable."""
        return digest(self.task, self.dataset, self.train_on, self.protocol)

    @cached_property
    def run(self) -> tuple[str, str, int]:
        """The board, row and seed. A later record of the same run replaces an earlier one."""
        return self.board, self.row, self.seed

    def to_json(self) -> str:
        """The record on one line, as its file holds it."""
        return msgspec.json.encode(self).decode()


def failed(outline: Record, error: str) -> Record:
    """Return the record of a run that failed, given what was known before it ran."""
    return msgspec.structs.replace(outline, status="failed", error=one_line(error), finished=now())


def one_line(error: str) -> str:
    """Return an error on one line, without local paths or characters that JSON cannot hold."""
    for folder, stand_in in (Path.cwd(), "."), (Path.home(), "~"):
        if folder != folder.parent:
            error = error.replace(str(folder), stand_in)
    return "".join(char if char.isprintable() else " " for char in error)


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def folder_of(record: Record) -> str:
    """Return the name of a board's folder. Its digest comes after a long name is cut short."""
    return f"{slug(record.task, record.dataset, record.train_on)}-{record.board[:8]}".lstrip("-")


def path_of(record: Record, out: Path, status: str = "ok") -> Path:
    """Return a record's path. A failure has its own, so that it never replaces a result."""
    identity = digest(record.board, record.model, record.options)[:8]
    name = f"{slug(record.row)}-{identity}-seed{record.seed}".lstrip("-")
    return out / folder_of(record) / (f"{name}.json" if status == "ok" else f"{name}.failed.json")


def write(record: Record, out: Path) -> None:
    """Store a record, never over an unreadable file. A success removes its run's failure."""
    path = path_of(record, out, record.status)
    if _unreadable(path):
        path = path.with_suffix(f".{digest(record.finished)[:8]}.json")
    if find(path) != record:
        write_atomically(path, msgspec.json.encode(record) + b"\n")
    if record.status == "ok" and not _unreadable(failure := path_of(record, out, "failed")):
        failure.unlink(missing_ok=True)


class _Header(msgspec.Struct):
    format: int


def read(path: Path) -> Record:
    """Read one record. A damaged file or another format raises `UsageError`."""
    content = path.read_bytes()
    try:
        if (found := msgspec.json.decode(content, type=_Header).format) != FORMAT:
            raise UsageError(
                f"{path} has record format {found}; this release reads {FORMAT}. Upgrade harness."
            )
        return msgspec.json.decode(content, type=Record)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise UsageError(f"{path} is not a valid record ({error}). Move or delete it.") from None


def find(path: Path) -> Record | None:
    """Read a record that may be absent: another command may remove a failure at any moment."""
    try:
        return read(path)
    except FileNotFoundError:
        return None


def read_all(*places: Path | str) -> list[Record]:
    """Read records. Of several records of one run, the latest counts.

    Args:
        places: Files, or folders to search.
    """
    paths = [path for place in places for path in _files(Path(place))]
    return latest(filter(None, map(find, paths)))


def latest(records: Iterable[Record]) -> list[Record]:
    """Keep only the latest record of each run."""
    by_age = sorted(records, key=lambda record: record.finished)
    return list({record.run: record for record in by_age}.values())


def _unreadable(path: Path) -> bool:
    try:
        find(path)
    except UsageError:
        return True
    return False


def _files(place: Path) -> list[Path]:
    if not place.exists():
        raise UsageError(f"There is no file or folder {place}.")
    if not place.is_dir():
        return [place]
    return sorted(
        path
        for path in place.rglob("*.json")
        if not any(part.startswith(".") for part in path.relative_to(place).parts)
    )
