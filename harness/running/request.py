"""The request: all that a command, a Python function or a suite can ask for, stated once.

It is checked as a whole, and then handed on in parts: small frozen values, each of which says one
thing, such as which models to run or where.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import msgspec
from msgspec import Meta, field

from ..contract.cases import SplitName, TrainOn
from ..contract.flags import about, converted, settable
from ..contract.options import listed
from ..errors import UsageError, unknown
from .datasets import Source

Positive = Annotated[int, Meta(ge=1)]
Seed = Annotated[int, Meta(ge=0, le=2**63 - 1)]

AXES = ("model", "task", "dataset", "train_on", "seed")


class Part(msgspec.Struct, frozen=True, kw_only=True):
    """A part of a request. Each field that has a description is a flag and a keyword."""


class Models(Part, frozen=True, kw_only=True):
    """Which models to use."""

    model: Annotated[list[str], about("A model from `harness list`.", "NAME")] = []
    options: Annotated[
        dict[str, Any],
        about(
            "An option, for one model or for each that has it. Several values make a grid.",
            "[MODEL.]KEY=VALUE",
            "--set",
        ),
    ] = {}
    device: Annotated[
        Literal["auto", "cpu", "cuda"], about("auto takes a GPU if there is one.", "auto|cpu|cuda")
    ] = "auto"


class ReadsData(Part, frozen=True, kw_only=True):
    """A part that names data. It also gets the options for reading, which the kinds define."""

    reading: dict[str, Any] = {}
    frames: dict[str, Any] = {}  # the data that was given as DataFrames, by their names here

    def source(self, dataset: str, split: SplitName = "test") -> Source:
        return Source(dataset, split, self.reading, self.frames.get(dataset))


class Problems(ReadsData, frozen=True, kw_only=True):
    """What to set the models. Every combination of the lists is one problem."""

    task: Annotated[list[str], about("A task from `harness list`.", "NAME")] = []
    dataset: Annotated[
        list[str],
        about(
            "A dataset from `harness list`, or your own files. From Python, a DataFrame too.",
            "NAME|PATH",
        ),
    ] = field(default_factory=lambda: ["mnist"])
    train_on: Annotated[
        list[TrainOn],
        about("Whether the task corrupts the training data too.", "incomplete|complete"),
    ] = field(default_factory=lambda: ["incomplete"])
    seed: Annotated[
        list[Seed], about("Governs the training holes and the model, never the test cases.", "N")
    ] = field(default_factory=lambda: [0])
    train_task: Annotated[
        list[str], about("Train under this task's corruption, on a board of its own.", "NAME")
    ] = []
    split: Annotated[
        SplitName,
        about(
            "What to score. validation is for tuning. holdout is a sixth of a table that would "
            "be scored in sample.",
            "test|validation|holdout",
        ),
    ] = "test"
    limit: Annotated[
        Positive | None, about("Score only N examples: the first images, or random rows.", "N")
    ] = None
    train_limit: Annotated[Positive | None, about("Train on only N examples, likewise.", "N")] = (
        None
    )


class Scoring(Part, frozen=True, kw_only=True):
    """What to make of the answers, besides the task's own scores."""

    metric: Annotated[
        list[str], about("Add a metric from `harness list` as a column.", "NAME")
    ] = []
    keep_answers: Annotated[bool, about("Keep each run's completions and per-example scores.")] = (
        False
    )


class Plugins(Part, frozen=True, kw_only=True):
    """The code that is not installed."""

    plugins: Annotated[
        list[Path], about("A plugin that is not installed.", "FILE.py", "--plugin")
    ] = []
    classes: list[Any] = []  # the models that were given as classes, not by name


class Workers(Plugins, frozen=True, kw_only=True):
    """The processes that models run in."""

    jobs: Annotated[
        int, Meta(ge=0), about("Worker processes. 0 runs the model here, as a debugger needs.", "N")
    ] = 1
    timeout: Annotated[
        Annotated[float, Meta(gt=0)] | None, about("Stop a model that takes longer.", "SECONDS")
    ] = None

    def __post_init__(self) -> None:
        if self.timeout and not self.jobs:
            raise ValueError("--timeout needs a worker to stop, and --jobs 0 has none")


class Output(Part, frozen=True, kw_only=True):
    """Where to write."""

    out: Annotated[Path, about("The folder to write into.", "FOLDER")] = Path("results")


class Sweep(Output, frozen=True, kw_only=True):
    """What only `run` takes."""

    suite: Annotated[
        Path | None, about("A list of grids, installed or in a file.", "NAME|FILE.toml")
    ] = None
    scheduler: Annotated[str | None, about("Run on this dask.distributed cluster.", "ADDRESS")] = (
        None
    )
    force: Annotated[bool, about("Fit and score again, whatever is stored.")] = False


class Timing(Scoring, frozen=True, kw_only=True):
    """How to score answers that were made elsewhere, and the time that they took."""

    seconds: Annotated[
        Annotated[float, Meta(gt=0, le=1e9)] | None,
        about("How long the answers took to make, fitting included.", "SECONDS"),
    ] = None


class Checking(ReadsData, frozen=True, kw_only=True):
    """What to try a model on, in place of made-up examples and the usual queries."""

    task: Annotated[list[str], about("Check the calls that this task makes.", "NAME")] = []
    dataset: Annotated[
        list[str], about("Use a few of its examples, not made-up ones.", "NAME|PATH")
    ] = []


GRID = (Models, Problems, Scoring)  # what an entry of a suite can say
RUN = (*GRID, Workers, Sweep)
CASES = (Problems, Plugins, Output)
SCORE = (Timing, Plugins, Output)
CHECK = (Models, Checking, Workers)


class Request:
    """What a user gave for these parts, checked. None stands for a default.

    Attributes:
        given: The values that were given, with one value made a list where several may be.
        reading: Those that belong to no part. If a part names data, they must be options for
            reading it, which is checked once the plugins are loaded.
    """

    def __init__(self, parts: Sequence[type[Part]], /, **given: Any) -> None:
        self.given = {name: _plain(value) for name, value in given.items() if value is not None}
        own = names_in(parts)
        self.reading = {name: value for name, value in self.given.items() if name not in own}
        if self.reading and not any(issubclass(part, ReadsData) for part in parts):
            raise unknown("key", min(self.reading), own)
        self._fields = {name: value for name, value in self.given.items() if name in own}
        self._fields |= {"reading": self.reading, "frames": self._name_frames()}
        for name in self._fields.keys() & {*AXES, "train_task", "metric", "plugins"}:
            self._fields[name] = self.given[name] = listed(self._fields[name])
            if name in AXES and not self._fields[name]:
                raise UsageError(f"{name} is an empty list, which leaves nothing to run.")
        self._name_classes()
        for part in parts:
            self.part(part)

    def part[P: Part](self, cls: type[P]) -> P:
        return converted(cls, self._fields)

    def single(self) -> Self:
        """Refuse a grid, for a command that does one thing, and return the request."""
        for name in *AXES, "train_task":
            if len(self._fields.get(name, ())) > 1:
                raise UsageError(f"Give one {name} here. Only `run` takes several.")
        return self

    def _name_frames(self) -> dict[str, Any]:
        """Replace each DataFrame with a name, and return them by their names."""
        frames: dict[str, Any] = {}

        def named(given: Any) -> Any:
            if isinstance(given, list):
                return list(map(named, given))
            if not is_frame(given):
                return given
            frames[name := f"dataframe-{len(frames) + 1}" if frames else "dataframe"] = given
            return name

        self._fields |= {
            n: named(self._fields[n]) for n in ("dataset", "train") if n in self._fields
        }
        return frames

    def _name_classes(self) -> None:
        models = self._fields.get("model", [])
        if classes := [model for model in models if isinstance(model, type)]:
            names = [getattr(model, "__name__", model) for model in models]
            self._fields |= {"classes": classes, "model": names}
            if not {"timeout", "scheduler"} & self._fields.keys():
                self._fields.setdefault("jobs", 0)  # a class may rely on this process's state


def names_in(parts: Sequence[type[msgspec.Struct]]) -> list[str]:
    """Return the keywords that these parts take."""
    return list(dict.fromkeys(name for part in parts for name in settable(part)))


def is_frame(given: Any) -> bool:
    return hasattr(given, "iloc") and hasattr(given, "columns")


def _plain(value: Any) -> Any:
    """Turn paths into text, and NumPy's numbers and arrays into Python's."""
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") and not is_frame(value) else value
