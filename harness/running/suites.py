"""Suites: lists of grids in a TOML file, with the published figures that they should reproduce."""

import tomllib
from collections.abc import Mapping
from importlib import metadata, resources
from pathlib import Path
from typing import Annotated, Any

import msgspec

from ..contract.interfaces import TrainOn
from ..errors import UsageError, summarise, unknown
from .jobs import Bench
from .planning import AXES, AtLeastOne, Grid, listed, make_grid, options_by_model

ENTRY_POINTS = "harness.suites"  # NAME = "package", where the package holds NAME.toml
SELECTORS = tuple(axis for axis in AXES if axis != "seed")


class _Strict(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Published(_Strict, frozen=True, kw_only=True):
    """One published figure. What it leaves open matches any run."""

    model: str
    value: float
    dataset: str | None = None
    train_on: TrainOn | None = None
    options: dict[str, Any] = {}


class Table(_Strict, frozen=True, kw_only=True):
    """Published figures of one metric on one task."""

    title: str
    citation: str
    task: str
    metric: str
    note: str = ""
    values: Annotated[list[Published], AtLeastOne]


class Overview(_Strict, frozen=True, kw_only=True):
    """One metric of each model across the suite's tasks."""

    title: str
    metric: str
    note: str = ""


class Suite(_Strict, frozen=True, kw_only=True, omit_defaults=True):
    title: str = ""
    notes: list[str] = []
    plugins: list[str] = []
    include: list[str] = []
    parts: dict[str, "Suite"] = {}  # what `include` names, once loaded
    defaults: dict[str, Any] = {}
    runs: list[dict[str, Any]] = []
    published: list[Table] = []
    overviews: list[Overview] = []

    @property
    def has_page(self) -> bool:
        return bool(self.runs and (self.notes or self.published or self.overviews))

    def members(self, name: str = "") -> dict[str, "Suite"]:
        """Its parts, and itself under this name."""
        return self.parts | {name: self}

    def entries(self) -> list[Grid]:
        """Each entry with the defaults filled in, and its own options only."""
        return [make_grid(**self.defaults | {"options": {}} | entry) for entry in self.runs]

    def models(self) -> list[str]:
        return listed([model for entry in self.entries() for model in entry.model])


def installed() -> list[str]:
    return sorted(metadata.entry_points(group=ENTRY_POINTS).names)


def load(name: str | Path, included: bool = False) -> Suite:
    """An installed suite or a file, checked as far as it can be without its plugins."""
    path = Path(name) if _is_file(name) else _installed_file(str(name))
    try:
        suite = msgspec.convert(tomllib.loads(path.read_text("utf-8-sig")), Suite)
        _check(suite, included)
    except OSError as error:
        raise UsageError(f"Cannot read the suite {name}: {error.strerror}.") from None
    except (ValueError, msgspec.ValidationError) as error:  # bad text, TOML, key or value
        raise UsageError(f"In the suite {name}: {error}") from None
    parts = {
        Path(part).stem: load(path.parent / part if _is_file(part) else part, included=True)
        for part in suite.include
    }
    if len(parts.keys() | {path.stem}) <= len(suite.include):
        raise UsageError(f"The suite {name} and those that it includes need different names.")
    plugins = [str(path.parent / plugin) for plugin in suite.plugins]
    plugins += [plugin for part in parts.values() for plugin in part.plugins]
    return msgspec.structs.replace(suite, plugins=plugins, parts=parts)


def without_paths(suite: Suite) -> Suite:
    """As a results folder keeps it, since that may get published."""

    def named(entry: dict[str, Any]) -> dict[str, Any]:
        names = [Path(dataset).name for dataset in listed(entry.get("dataset", []))]
        return entry | {"dataset": names} if names else entry

    return msgspec.structs.replace(
        suite,
        plugins=[],
        include=[],
        parts={name: without_paths(part) for name, part in suite.parts.items()},
        defaults=named(suite.defaults),
        runs=list(map(named, suite.runs)),
    )


def grids(
    members: Mapping[str, Suite], given: Mapping[str, Any], bench: Bench
) -> dict[str, list[Grid]]:
    """Each member's entries as a call changes them: names select, and the rest overrides."""
    entries = [entry for suite in members.values() for entry in suite.entries()]
    wanted = {axis: list(map(str, listed(given[axis]))) for axis in SELECTORS if axis in given}
    for axis, names in wanted.items():
        known = {name for entry in entries for name in getattr(entry, axis)}
        if missing := [name for name in names if name not in known]:
            raise unknown(f"{axis} of this suite", missing[0], known)
    models = listed([model for entry in entries for model in entry.model])
    overrides = _options(given, models, bench)
    found: dict[str, list[Grid]] = {name: [] for name in members}
    for member, suite in members.items():
        defaults = _options(suite.defaults, suite.models(), bench)
        for entry in suite.entries():
            fields = msgspec.structs.asdict(entry)
            layers = defaults, _options(fields, entry.model, bench), overrides
            fields |= given
            for axis, names in wanted.items():
                fields[axis] = [name for name in getattr(entry, axis) if name in names]
            fields["options"] = {
                f"{model}.{key}": value
                for model in fields["model"]
                for layer in layers
                for key, value in layer.get(model, {}).items()
            }
            if all(fields[axis] for axis in wanted):
                found[member].append(make_grid(**fields))
    if not any(found.values()):
        raise UsageError(f"No run of this suite has that {' and '.join(wanted)} together.")
    return found


def changes(given: Mapping[str, Any]) -> dict[str, Any]:
    """The settings in which a call departs from a suite. Choosing among its runs is none."""
    settings = {
        name: given[name] for name in given if name not in (*SELECTORS, "options", "device")
    }
    return {name: listed(value) for name, value in (settings | given.get("options", {})).items()}


def _is_file(name: str | Path) -> bool:
    return Path(name).suffix.lower() == ".toml"


def _options(layer: Mapping[str, Any], models: list[str], bench: Bench) -> dict[str, Any]:
    """By model. Without options, no model needs to be imported."""
    options = _flat(layer.get("options", {}), models)
    return bench.call(options_by_model, models, options) if options else {}


def _installed_file(name: str) -> Path:
    packages = sorted({p.module for p in metadata.entry_points(group=ENTRY_POINTS, name=name)})
    if not packages:
        raise UsageError(f"{unknown('suite', name, installed())} A suite's file ends in .toml.")
    if len(packages) > 1:
        raise UsageError(f"The suite name {name!r} is taken by {' and '.join(packages)}.")
    try:
        return Path(str(resources.files(packages[0]) / f"{name}.toml"))
    except Exception as error:
        raise UsageError(f"The suite {name!r} is broken: {summarise(error)}") from error


def _flat(options: Mapping[str, Any], models: list[str]) -> dict[str, Any]:
    """TOML reads the key MODEL.KEY as a table within a table."""
    flat: dict[str, Any] = {}
    for key, value in options.items():
        nested = key in models and isinstance(value, dict)
        flat |= {f"{key}.{name}": one for name, one in value.items()} if nested else {key: value}
    return flat


def _check(suite: Suite, included: bool) -> None:
    if not (suite.runs or suite.include):
        raise UsageError("It needs [[runs]], or other suites to include.")
    if included and suite.include:
        raise UsageError("A suite that is included may include no others.")
    if not isinstance(suite.defaults.get("options", {}), dict):
        raise UsageError("defaults.options must be a table.")
    entries = suite.entries()
    for table in suite.published:
        for figure in table.values:
            fields = msgspec.structs.asdict(figure) | {"task": table.task}
            names = {axis: fields[axis] for axis in SELECTORS if fields[axis]}
            if not any(all(n in getattr(e, axis) for axis, n in names.items()) for e in entries):
                run = ", ".join(names.values())
                raise UsageError(f"{table.title} has a figure for {run}, which is never run.")
