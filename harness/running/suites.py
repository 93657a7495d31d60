"""Suites: finds and checks their files, and turns their entries into requests."""

import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib import metadata, resources
from pathlib import Path
from typing import Any

import msgspec

from ..contract.options import as_json, listed
from ..contract.readers import Input
from ..errors import UsageError, summarise, unknown
from ..results.editions import Edition
from ..results.suites import Suite
from .entrants import lacking, options_by_model
from .jobs import Job
from .readers import Readers, kinds_in
from .registry import SUITES, installed_suites
from .request import AXES, GRID, Models, Problems, Request, Workers, names_in
from .runner import Runner
from .workers import Host

SELECTORS = tuple(axis for axis in AXES if axis != "seed")
WITHHELD = "withheld"


def members_of(name: Path | None, workers: Workers) -> tuple[dict[str, Suite], Workers]:
    """Return a suite and its parts by name, and the workers with their plugins added."""
    if name is None:
        return {"": Suite()}, workers
    suite = load(name)
    plugins = [*workers.plugins, *map(Path, suite.plugins)]
    return suite.members(name.stem), msgspec.structs.replace(workers, plugins=plugins)


def entries(suite: Suite) -> list[Request]:
    """Return a request for each of a suite's runs, with every default but the options filled in."""
    return [Request(GRID, **suite.defaults | {"options": {}} | entry) for entry in suite.runs]


def expand(members: Mapping[str, Suite], request: Request, host: Host) -> list[tuple[str, Request]]:
    """Return a request for each run of these suites, with its suite's name.

    The models, tasks and data that `request` names select among the runs. A model that is in none
    of them joins all that it can do. The request's other settings override theirs.
    """
    host.call(_check_keys, members)
    joined = _joined_by(_named(request, "model"), members, host)
    every = [entry for suite in joined.values() for entry in entries(suite)]
    wanted = {axis: _named(request, axis) for axis in SELECTORS if axis in request.given}
    for axis, names in wanted.items():
        known = {name for entry in every for name in _named(entry, axis)}
        if missing := [name for name in names if name not in known]:
            raise unknown(f"{axis} of this suite", missing[0], known)
    overrides = _options(request.part(Models).options, every, host)

    def selected(name: str) -> Iterator[Request]:
        suite = joined[name]
        # These are for the suite's own models, though a newcomer's option may have the same name.
        defaults = _options(suite.defaults.get("options", {}), entries(members[name]), host)
        for entry in entries(suite):
            fields = entry.given | _of_a_grid(request) | {"model": _named(entry, "model")}
            for axis, names in wanted.items():
                fields[axis] = [one for one in _named(entry, axis) if one in names]
            own = _options(entry.part(Models).options, [entry], host)
            fields["options"] = {
                f"{model}.{key}": value
                for model in fields["model"]
                for layer in (defaults, own, overrides)
                for key, value in layer.get(model, {}).items()
            }
            if all(fields[axis] for axis in wanted):
                yield Request(GRID, **fields)

    if found := [(name, one) for name in members for one in selected(name)]:
        return found
    raise UsageError(f"No run of this suite has that {' and '.join(wanted)} together.")


def editions(
    members: Mapping[str, Suite],
    request: Request,
    planned: Mapping[str, list[Job]],
    host: Host,
    beside_published: bool,
) -> dict[str, Edition]:
    """Return what a folder remembers of this run of each suite. A selection is no change."""
    if not (paged := {name: one for name, one in members.items() if one.has_page or one.parts}):
        return {}
    no_change = (*SELECTORS, "options", "device", "metric", "keep_answers")
    settings = {name: one for name, one in _of_a_grid(request).items() if name not in no_change}
    secrets = host.call(_secrets)
    changes = as_json(secrets.removed_from(settings) | request.part(Models).options)
    changes = {name: one if isinstance(one, list) else [one] for name, one in changes.items()}
    return {
        name: Edition(
            publishable(suite, secrets),
            changes,
            frozenset((job.outline.board, job.outline.row) for job in planned[name]),
            beside_published,
        )
        for name, suite in paged.items()
    }


@dataclass(frozen=True)
class Secrets:
    """The options for reading that must not get published: paths, and what quotes the data."""

    paths: frozenset[str] = frozenset()
    quotes: frozenset[str] = frozenset()

    def removed_from(self, entry: dict[str, Any]) -> dict[str, Any]:
        """Return settings with each path cut to its last part, and no name of a column or value."""
        paths = ({"dataset", *self.paths} - self.quotes) & entry.keys()
        entry = entry | {key: [Input(text).name for text in listed(entry[key])] for key in paths}
        return entry | dict.fromkeys(self.quotes & entry.keys(), WITHHELD)


def publishable(suite: Suite, secrets: Secrets) -> Suite:
    """Return the suite as a results folder keeps it: without local paths or private names."""
    return msgspec.structs.replace(
        suite,
        plugins=[],
        include=[],
        parts={name: publishable(part, secrets) for name, part in suite.parts.items()},
        defaults=secrets.removed_from(suite.defaults),
        runs=list(map(secrets.removed_from, suite.runs)),
    )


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


def _joined_by(models: list[str], members: Mapping[str, Suite], host: Host) -> dict[str, Suite]:
    """Return the suites with runs added for those of these models that none of them has."""
    joined = dict(members)
    known = {model for suite in members.values() for model in suite.named("model")}
    tasks = listed([task for suite in members.values() for task in suite.named("task")])
    for model in (model for model in models if model not in known):
        possible = host.call(_tasks_for, model, tasks)
        for name, suite in members.items():
            added: list[dict[str, Any]] = []
            for run, entry in zip(suite.runs, entries(suite), strict=True):
                own = [task for task in _named(entry, "task") if task in possible]
                copy = run | {"model": model, "task": own, "options": {}}
                if own and copy not in added:
                    added.append(copy)
            joined[name] = msgspec.structs.replace(suite, runs=joined[name].runs + added)
    return joined


def _tasks_for(runner: Runner, model: str, tasks: list[str]) -> list[str]:
    """Return those of these tasks for which a model has a method. It must have one for some."""
    classes = runner.fitter.classes(model)
    lacks = {t: lacking(classes, model, t, runner.preparer.task(t).needs) for t in tasks}
    if all(lacks.values()):
        raise UsageError(f"{lacks[tasks[0]]} It can do no task of this suite.")
    return [task for task, reason in lacks.items() if not reason]


def _is_file(name: str | Path) -> bool:
    return Path(name).suffix.lower() == ".toml"


def _named(request: Request, axis: str) -> list[str]:
    """Return the names that a request has on an axis, be they its defaults."""
    return list(getattr(request.part(Models if axis == "model" else Problems), axis))


def _of_a_grid(request: Request) -> dict[str, Any]:
    """Return what a request was given that an entry of a suite could say too."""
    own = names_in(GRID)
    return {name: one for name, one in request.given.items() if name in own} | request.reading


def _options(given: Mapping[str, Any], entries: list[Request], host: Host) -> dict[str, Any]:
    """Sort the given options by model. If there are none, no model is imported."""
    models = listed([model for entry in entries for model in _named(entry, "model")])
    return host.call(options_by_model, models, _flat(given, models)) if given else {}


def _check_keys(runner: Runner, members: Mapping[str, Suite]) -> None:
    """Refuse a key that is no option for reading either, which only the plugins can tell."""
    for name, suite in members.items():
        for entry in entries(suite):
            try:
                Readers(runner.registry, entry.reading).check(names_in(GRID))
            except UsageError as error:
                raise UsageError(f"In the suite {name}: {error}") from None


def _secrets(runner: Runner) -> Secrets:
    readers = [reader for kind in kinds_in(runner.registry) for reader in kind.readers]
    return Secrets(
        frozenset(name for reader in readers for name in reader.paths),
        frozenset(name for reader in readers for name in reader.quotes),
    )


def _installed_file(name: str) -> Path:
    packages = sorted({p.module for p in metadata.entry_points(group=SUITES, name=name)})
    if not packages:
        raise UsageError(
            f"{unknown('suite', name, installed_suites())} A suite's file ends in .toml."
        )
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
    if not all(_named(one, "model") and _named(one, "task") for one in requests):
        others = sorted({key for request in requests for key in request.reading})
        has = f" It has {', '.join(others)}." if others else ""
        raise UsageError(f"Each of its [[runs]] needs a model and a task.{has}")
    for table in suite.published:
        for figure in table.figures:
            fields = msgspec.structs.asdict(figure)
            names = {axis: fields[axis] for axis in SELECTORS if fields[axis]}
            if not any(all(n in _named(e, axis) for axis, n in names.items()) for e in requests):
                run = ", ".join(map(str, names.values()))
                raise UsageError(f"{table.title} has a figure for {run}, which is never run.")
