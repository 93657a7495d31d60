"""A suite as its file has it: a list of grids, and what its page shows."""

from typing import Annotated, Any, Literal

import msgspec

from ..contract.cases import TrainOn
from ..contract.options import listed


class _Strict(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Published(_Strict, frozen=True, kw_only=True):
    """One value from a paper. A field that is left open matches any run."""

    model: str
    value: float
    task: str | None = None  # by default, its table's
    dataset: str | None = None
    train_on: TrainOn | None = None
    options: dict[str, Any] = {}


class PublishedTable(_Strict, frozen=True, kw_only=True):
    """A table from a paper: its values of one metric."""

    title: str
    citation: str
    task: str | None = None
    metric: str
    note: str = ""
    values: Annotated[list[Published], msgspec.Meta(min_length=1)]

    def __post_init__(self) -> None:
        if not (self.task or all(figure.task for figure in self.values)):
            raise ValueError("Give `task`, for the table or for each of its values")

    @property
    def figures(self) -> list[Published]:
        """The values, each with its task."""
        return [msgspec.structs.replace(one, task=one.task or self.task) for one in self.values]


class Overview(_Strict, frozen=True, kw_only=True):
    """One metric of each model across the suite's boards."""

    title: str
    metric: str
    columns: Literal["tasks", "data", "ranks"] = "tasks"
    note: str = ""


class Suite(_Strict, frozen=True, kw_only=True, omit_defaults=True):
    """A list of grids to run, with the notes and tables of its page."""

    title: str = ""
    notes: list[str] = []
    plugins: list[str] = []
    include: list[str] = []
    parts: dict[str, "Suite"] = {}  # what `include` names, once loaded
    defaults: dict[str, Any] = {}
    runs: list[dict[str, Any]] = []
    published: list[PublishedTable] = []
    overviews: list[Overview] = []

    @property
    def has_page(self) -> bool:
        return bool(self.runs and (self.notes or self.published or self.overviews))

    def members(self, name: str = "") -> dict[str, "Suite"]:
        """Return the suites that this one includes, and itself under `name`."""
        return self.parts | {name: self}

    def named(self, axis: str) -> list[str]:
        """Return the names that this suite and its parts give on an axis, in order."""
        layers = ((part.defaults | run) for part in self.members().values() for run in part.runs)
        return [name for layer in layers for name in listed(layer.get(axis, []))]
