"""Suites: finds and checks their files, and turns their entries into requests."""

import tomllib
from collections.abc import Iterator, Mapping
from importlib import metadata, resources
from pathlib import Path
from typing import Any

import msgspec

from ..contract.options import as_json, listed
from ..errors import UsageError, summarise, unknown
from ..kinds.reading import PATHS
from ..results.editions import Edition
from ..results.suites import Suite
from .datasets import last_part
from .jobs import Job
from .plan import options_by_model
from .request import AXES, SUITE, Request
from .workers import Place

ENTRY_POINTS = "harness.suites"  # NAME = "package", where the package holds NAME.toml
SELECTORS = tuple(axis for axis in AXES if axis != "seed")
QUOTING_DATA = ("schema", "ignore", "category", "missing_value")  # they name columns and values
WITHHELD = "withheld"


def installed() -> list[str]:
    return sorted(metadata.entry_points(group=ENTRY_POINTS).names)


def members_of(request: Request) -> tuple[dict[str, Suite], Request]:
    """Return the request's suite and its parts by name, and the request with their plugins."""
    if request.suite is None:
        return {"": Suite()}, request
    suite = load(request.suite)
    plugins = [*request.plugins, *map(Path, suite.plugins)]
    return suite.members(request.suite.stem), request.but(plugins=plugins)


def entries(suite: Suite) -> list[Request]:
    """Return a request for each of a suite's runs, with every default but the options filled in."""
    return [Request.of(SUITE, **suite.defaults | {"options": {}} | entry) for entry in suite.runs]


def expand(
    members: Mapping[str, Suite], request: Request, place: Place
) -> list[tuple[str, Request]]:
    """Return a request for each run of these suites, with its suite's name.

    The models, tasks and data that `request` names select among the runs. Its other settings
    override theirs.
    """
    if request.suite is None:
        return [("", request)]
    wanted, every = (
        request.given(SELECTORS),
        [e for suite in members.values() for e in entries(suite)],
    )
    for axis, names in wanted.items():
        known = {name for entry in every for name in getattr(entry, axis)}
        if missing := [name for name in names if name not in known]:
            raise unknown(f"{axis} of this suite", missing[0], known)
    overrides = _options(request.options, every, place)

    def selected(suite: Suite) -> Iterator[Request]:
        defaults = _options(suite.defaults.get("options", {}), entries(suite), place)
        for entry in entries(suite):
            fields = entry.given(SUITE) | request.given(SUITE)
            for axis, names in wanted.items():
                fields[axis] = [name for name in getattr(entry, axis) if name in names]
            fields["options"] = {
                f"{model}.{key}": value
                for model in fields["model"]
                for layer in (defaults, _options(entry.options, [entry], place), overrides)
                for key, value in layer.get(model, {}).items()
            }
            if all(fields[axis] for axis in wanted):
                yield request.but(**fields)

    if found := [(name, one) for name, suite in members.items() for one in selected(suite)]:
        return found
    raise UsageError(f"No run of this suite has that {' and '.join(wanted)} together.")


def edition(suite: Suite, request: Request, jobs: list[Job], beside_published: bool) -> Edition:
    """Return what a folder remembers of this run of a suite. A selection counts as no change."""
    settings = request.given(
        [n for n in SUITE if n not in (*SELECTORS, "options", "device", "metric", "keep_answers")]
    )
    changes = as_json(_publishable_entry(settings) | request.options)
    return Edition(
        publishable(suite),
        {name: value if isinstance(value, list) else [value] for name, value in changes.items()},
        frozenset((job.outline.board, job.outline.row) for job in jobs if job.outline),
        beside_published,
    )


def publishable(suite: Suite) -> Suite:
    """Return the suite as a results folder keeps it: without local paths or private names."""
    return msgspec.structs.replace(
        suite,
        plugins=[],
        include=[],
        parts={name: publishable(part) for name, part in suite.parts.items()},
        defaults=_publishable_entry(suite.defaults),
        runs=list(map(_publishable_entry, suite.runs)),
    )


def _publishable_entry(entry: dict[str, Any]) -> dict[str, Any]:
    """Return settings with each path cut to its last part, and no name of a column or value."""
    entry = entry | {key: WITHHELD for key in QUOTING_DATA if key in entry}
    paths = {"dataset", *PATHS} & entry.keys()
    return entry | {key: list(map(last_part, listed(entry[key]))) for key in paths}


def load(name: str | Path, included: bool = False) -> Suite:
    """Read an installed suite or a file, and check what can be checked without its plugins."""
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


def _is_file(name: str | Path) -> bool:
    return Path(name).suffix.lower() == ".toml"


def _options(given: Mapping[str, Any], entries: list[Request], place: Place) -> dict[str, Any]:
    """Sort the given options by model. If there are none, no model is imported."""
    models = listed([model for entry in entries for model in entry.model])
    return place.call(options_by_model, models, _flat(given, models)) if given else {}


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
    """Restore the keys MODEL.KEY, which TOML reads as tables within a table."""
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
    requests = entries(suite)
    if not all(request.model and request.task for request in requests):
        raise UsageError("Each of its [[runs]] needs a model and a task.")
    for table in suite.published:
        for figure in table.figures:
            fields = msgspec.structs.asdict(figure)
            names = {axis: fields[axis] for axis in SELECTORS if fields[axis]}
            if not any(all(n in getattr(e, axis) for axis, n in names.items()) for e in requests):
                run = ", ".join(map(str, names.values()))
                raise UsageError(f"{table.title} has a figure for {run}, which is never run.")
