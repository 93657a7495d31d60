"""The request: all that a command, a Python function or a suite can ask for, stated once."""

import os
from collections.abc import Collection
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import msgspec
from msgspec import Meta, field

from ..contract.interfaces import TrainOn
from ..contract.options import about, described, flag, hints, listed
from ..errors import UsageError, unknown
from ..kinds.reading import Reading, understood
from .datasets import Source

Positive = Annotated[int, Meta(ge=1)]
Seed = Annotated[int, Meta(ge=0, le=2**63 - 1)]

AXES = ("model", "task", "dataset", "train_on", "seed")
READING = Reading.__struct_fields__
_MODEL = ("options", "device", "plugins", "jobs", "timeout")

_DATA = ("train_task", "split", "train_limit", *READING)
_SCORING = ("metric", "keep_answers")

# The fields that each way in takes.
SUITE = (*AXES, *_DATA, "limit", *_SCORING, "options", "device")
RUN = (*AXES, "suite", *_DATA, "limit", *_SCORING, *_MODEL, "scheduler", "out", "force")
FIT = (*AXES, *_DATA, *_MODEL)
FILL = ("model", "train", "seed", "draws", *READING, *_MODEL)
CHECK = ("model", "task", "dataset", *READING, *_MODEL)
CASES = (*AXES[1:], *_DATA, "limit")
SCORE = (*_SCORING, "seconds", "plugins", "out")

# The models that `fill` chooses from by default, for each kind of data.
FILLERS = {
    "images": ["gaussian", "one-pass"],
    "tiles": ["gaussian", "mixture"],
    "table": ["gaussian", "masked-diffusion"],
}


class Request(Reading, frozen=True, kw_only=True):
    """What was asked. Every combination of the five `AXES` is a job."""

    model: Annotated[list[str], about("A model from `harness list`.", "NAME")] = []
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
    metric: Annotated[
        list[str], about("Add a metric from `harness list` as a column.", "NAME")
    ] = []
    keep_answers: Annotated[bool, about("Keep each run's completions and per-example scores.")] = (
        False
    )
    seconds: Annotated[
        Annotated[float, Meta(gt=0, le=1e9)] | None,
        about("How long the answers took to make, fitting included.", "SECONDS"),
    ] = None
    suite: Annotated[
        Path | None, about("A list of grids, installed or in a file.", "NAME|FILE.toml")
    ] = None
    options: Annotated[
        dict[str, Any],
        about(
            "An option, for one model or for each that has it. Several values make a grid.",
            "[MODEL.]KEY=VALUE",
            "--set",
        ),
    ] = {}
    split: Annotated[
        Literal["test", "validation"],
        about("What to score. validation is a sixth of the training data.", "test|validation"),
    ] = "test"
    limit: Annotated[Positive | None, about("Score only the first N test examples.", "N")] = None
    train_limit: Annotated[Positive | None, about("Train on only the first N examples.", "N")] = (
        None
    )
    train: Annotated[
        str | None, about("Learn from these files instead. The fit is stored and reused.", "PATH")
    ] = None
    draws: Annotated[
        int,
        Meta(ge=2, le=100),
        about("Draws of each example. Their spread is the uncertainty.", "N"),
    ] = 8
    device: Annotated[
        Literal["auto", "cpu", "cuda"], about("auto takes a GPU if there is one.", "auto|cpu|cuda")
    ] = "auto"
    plugins: Annotated[
        list[Path], about("A plugin that is not installed.", "FILE.py", "--plugin")
    ] = []
    out: Annotated[Path, about("The folder to write into.", "FOLDER")] = Path("results")
    force: Annotated[bool, about("Fit and score again, whatever is stored.")] = False
    jobs: Annotated[
        int, Meta(ge=0), about("Worker processes. 0 runs the model here, as a debugger needs.", "N")
    ] = 1
    scheduler: Annotated[str | None, about("Run on this dask.distributed cluster.", "ADDRESS")] = (
        None
    )
    timeout: Annotated[
        Annotated[float, Meta(gt=0)] | None, about("Stop a model that takes longer.", "SECONDS")
    ] = None

    classes: list[Any] = []  # the models that were given as classes, not by name
    frames: dict[str, Any] = {}  # the datasets that were given as DataFrames, by their names here
    stated: frozenset[str] = frozenset()  # the fields that were given: these override a suite's

    @classmethod
    def of(cls, allowed: Collection[str], /, **given: Any) -> Self:
        """Check what a user gave. One value stands for a list of one, and None for the default."""
        if unexpected := given.keys() - set(allowed):
            raise unknown("key", min(unexpected), allowed)
        fields = {name: value for name, value in given.items() if value is not None}
        fields |= _with_frames_named(fields)
        fields |= {
            name: listed(fields[name])
            for name in (*AXES, "train_task", "metric", "plugins")
            if name in fields
        }
        if empty := [axis for axis in AXES if fields.get(axis) == []]:
            raise UsageError(f"{empty[0]} is an empty list, which leaves nothing to run.")
        fields |= understood(fields) | {"stated": frozenset(fields)}
        if classes := [model for model in fields.get("model", []) if isinstance(model, type)]:
            fields |= {
                "classes": classes,
                "model": [getattr(m, "__name__", m) for m in fields["model"]],
            }
            if not {"timeout", "scheduler"} & fields.keys():
                fields.setdefault("jobs", 0)  # a class may rely on the state of this process
        if isinstance(fields.get("train"), os.PathLike):
            fields["train"] = os.fspath(fields["train"])
        if "dataset" in fields:
            paths = fields["dataset"]
            fields["dataset"] = [os.fspath(p) if isinstance(p, os.PathLike) else p for p in paths]
        try:
            return msgspec.convert(
                fields, cls, strict=False, dec_hook=lambda kind, text: kind(text)
            )
        except msgspec.ValidationError as error:
            problem, _, place = str(error).replace("`", "").partition(" - at $.")
            if name := place.partition("[")[0]:
                if problem.startswith("Invalid enum"):
                    problem = f"expected {(described(hints(cls)[name]).extra or {})['metavar']}"
                problem = f"Bad {flag(cls, name)} {given[name]!r}: {problem}"
            raise UsageError(f"{problem}.") from None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.scheduler and self.jobs != 1:
            raise ValueError("Give --jobs or --scheduler: a cluster has its own number of workers")
        if self.timeout and not self.jobs:
            raise ValueError("--timeout needs a worker to stop, and --jobs 0 has none")
        if self.scheduler and not find_spec("distributed"):
            raise ValueError("--scheduler needs dask: pip install 'dask[distributed]'")

    @property
    def reading(self) -> Reading:
        return Reading(**{name: getattr(self, name) for name in READING})

    def source(self, dataset: str) -> Source:
        return Source(dataset, self.split, self.reading, self.frames.get(dataset))

    def given(self, names: Collection[str]) -> dict[str, Any]:
        """Those of these fields that the user set."""
        return {name: getattr(self, name) for name in names if name in self.stated}

    def but(self, **changes: Any) -> Self:
        return msgspec.structs.replace(self, **changes)

    def single(self) -> Self:
        """For a command that takes one model."""
        if several := [axis for axis in (*AXES, "train_task") if len(getattr(self, axis)) > 1]:
            raise UsageError(f"Give one {several[0]} here. Only `run` takes several.")
        if not self.model:
            raise UsageError("Give a --model. `harness list` has the names.")
        return self


def is_frame(given: Any) -> bool:
    return hasattr(given, "iloc") and hasattr(given, "columns")


def _with_frames_named(fields: dict[str, Any]) -> dict[str, Any]:
    frames: dict[str, Any] = {}

    def named(given: Any) -> Any:
        if isinstance(given, list | tuple):
            return list(map(named, given))
        if not is_frame(given):
            return given
        frames[name := f"dataframe-{len(frames) + 1}" if frames else "dataframe"] = given
        return name

    found = {name: named(fields[name]) for name in ("dataset", "train") if name in fields}
    return found | {"frames": frames} if frames else {}
