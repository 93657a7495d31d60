"""Models that are no plugins: their cases go out as files, and their answers come back so."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from ..contract.cases import Cases
from ..contract.completions import Completions
from ..contract.examples import chunks_of
from ..contract.interfaces import Task
from ..errors import UsageError, blamed_on
from ..results.records import Record, Seconds
from ..support.files.members import locate
from ..support.folders import writing_to
from ..support.hashing import digest
from .independence import halves_are_apart
from .jobs import Problem
from .listener import Listener
from .readers import Readers
from .request import Scoring
from .reuse.keys import Key
from .runner import Result, Runner

MANIFEST = "cases.json"
FORMAT = 2


class Manifest(msgspec.Struct, frozen=True):
    """How to make the same cases again, and how to tell that they are the same."""

    request: dict[str, Any]
    draws: int
    board: str
    training: str
    rounds: int = 1
    format: int = 1


@dataclass(frozen=True)
class Submission:
    """Answers that were made elsewhere: where they are, their row's name and the time they took."""

    path: Path
    name: str
    seconds: float | None


def cases_of(runner: Runner, problem: Problem) -> Cases[Any]:
    """Return the cases, if the task can score answers to them without asking a model."""
    if problem.source:
        runner.preparer.introduce(problem.source)
    cases, task = runner.preparer.cases(problem), runner.preparer.task(problem.task)
    if cases.shown is None or type(task).score is Task.score:
        raise UsageError(
            f"{problem.task} cannot be answered in files: only a task that defines score(), as "
            "the inpainting tasks do, asks for one completion of each example. Run the model as a "
            "plugin."
        )
    return cases


def write_cases(
    runner: Runner, problem: Problem, asked: Mapping[str, Any], out: Path
) -> list[Path]:
    """Write what a model would see, and return the files. Each of several rounds has a folder."""
    cases = cases_of(runner, problem)
    manifest = msgspec.structs.asdict(
        _manifest(runner, problem, cases, _anchored(runner, problem, asked))
    )
    content = msgspec.json.format(msgspec.json.encode(manifest | cases.shown.legend())) + b"\n"
    with writing_to(out), tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch)
        for folder, one in zip(_folders(draft, cases), cases.rounds, strict=True):
            folder.mkdir(exist_ok=True)
            one.train.write_cases(folder, "train")
            one.shown.write_cases(folder, "test")
            (folder / MANIFEST).write_bytes(content)
        (draft / MANIFEST).write_bytes(content)
        files = sorted(path.relative_to(draft) for path in draft.rglob("*") if path.is_file())
        for path in filter(Path.exists, (out / file for file in files)):
            raise UsageError(f"{path} exists, and is never overwritten. Give another --out.")
        shutil.copytree(draft, out, dirs_exist_ok=True, copy_function=shutil.copyfile)
    return [out / file for file in files]


def read_manifest(folder: Path) -> Manifest:
    with blamed_on(f"{folder / MANIFEST}, which `harness cases` writes,"):
        manifest = msgspec.json.decode((folder / MANIFEST).read_bytes(), type=Manifest)
    if manifest.format > FORMAT:
        raise UsageError(f"{folder} was written by a later release. Upgrade harness.")
    return manifest


def same_cases(runner: Runner, problem: Problem, manifest: Manifest, folder: Path) -> Cases[Any]:
    """Make the cases of a folder again, and refuse them if they have changed."""
    now = _manifest(runner, problem, cases := cases_of(runner, problem), {})
    if (now.board, now.training) != (manifest.board, manifest.training):
        raise changed(folder)
    return cases


def changed(folder: Path) -> UsageError:
    return UsageError(
        f"The data or the task has changed since the cases in {folder} were written. "
        "Write them again, and answer those."
    )


def score(
    runner: Runner, problem: Problem, cases: Cases[Any], given: Submission, scoring: Scoring
) -> Result:
    """Have the task score a submission, as it does a plugin's answers."""

    def examine(listener: Listener) -> Record:
        def report(answers: Any) -> None:
            if listener.wanted:
                listener(answers())

        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            chunks = _chunks(cases, given.path, Path(scratch))
            outcome = runner.preparer.task(problem.task).score(cases, chunks, report)
        return replace(
            runner.preparer.outline(problem, cases, given.name, "cpu"),
            outside=True,
            metrics=outcome.metrics,
            figures=outcome.figures,
            seconds=Seconds(0, given.seconds or 0),
            code=Key(None, runner.code("task", problem.task), {}).parts(),
        )

    return runner.listen_to(examine, problem, scoring)


def _chunks(cases: Cases[Any], path: Path, scratch: Path) -> Iterator[Completions]:
    """Read and check each round's answers, and yield them in the chunks that a plugin's have."""
    places = _folders(path, cases)
    for number, (place, one) in enumerate(zip(places, cases.rounds, strict=True)):
        if cases.later and not (found := [*path.glob(place.name), *path.glob(f"{place.name}.*")]):
            raise UsageError(
                f"There is no {place}. These cases have {len(places)} rounds, and each needs "
                "answers of its own, under the name of its folder."
            )
        place = found[0] if cases.later else place
        (own := scratch / str(number)).mkdir()
        whole = one.shown.read_answers(place, cases.protocol["draws"], own)
        if whole.draws is not None and halves_are_apart(one.shown, whole.draws):
            raise UsageError(
                f"The draws in {place} cannot be independent: the first half is further from the "
                "second than the draws within each half are from each other. Make each draw on "
                "its own, and keep them in the order in which they were made."
            )
        for rows, span in chunks_of(one.shown):
            draws, prediction = whole.draws, whole.prediction
            if draws is not None:
                draws = draws[:, span].astype(one.shown.values.dtype)
            if prediction is not None:
                prediction = one.shown[rows].checked_prediction(prediction[span])
            yield Completions(draws, prediction, number, rows)


def _folders(home: Path, cases: Cases[Any]) -> list[Path]:
    return [home / f"round-{n}" for n in range(1, len(cases.rounds) + 1)] if cases.later else [home]


def _manifest(
    runner: Runner, problem: Problem, cases: Cases[Any], asked: dict[str, Any]
) -> Manifest:
    board = runner.preparer.outline(problem, cases, "", "cpu").board
    training = digest(*(one.train for one in cases.rounds))
    return Manifest(asked, cases.protocol["draws"], board, training, len(cases.rounds), FORMAT)


def _anchored(runner: Runner, problem: Problem, asked: Mapping[str, Any]) -> dict[str, Any]:
    """Return the request with absolute paths, so that it holds from any folder."""
    paths = Readers(runner.registry, problem.source.reading).paths() if problem.source else {}
    if problem.source and problem.source.files(runner.registry):
        paths["dataset"] = problem.source.dataset
    places = {name: found for name, text in paths.items() if (found := locate(text))}
    return dict(asked) | {
        name: ":".join(filter(None, [os.fspath(path.absolute()), part]))
        for name, (path, part) in places.items()
    }
