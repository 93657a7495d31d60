"""Finds plugins and turns names into classes. A broken plugin stops nothing but itself."""

import ast
import gc
import importlib
import importlib.util
import inspect
import pkgutil
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, partial
from importlib.machinery import ModuleSpec
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

import pluggy

from ..contract import hooks
from ..contract.interfaces import Dataset, Model, Task
from ..errors import UsageError, summarise, unknown
from ..support.hashing import digest

Kind = Literal["model", "dataset", "task", "metric"]
INTERFACES: dict[Kind, type] = {"model": Model, "dataset": Dataset, "task": Task, "metric": object}
HOOKS = {f"harness_{kind}s": kind for kind in INTERFACES}


@dataclass(frozen=True)
class Entry:
    """One name that a plugin registers."""

    kind: Kind
    name: str
    target: Any  # a class or a metric's function, or the string that names it
    plugin: str
    module: str | None  # where the hook is; None for a class handed straight to `harness.run`
    options: dict[str, str] = field(default_factory=dict)  # taken from the name's placeholders

    def load(self) -> Any:
        try:
            cls = _resolve(self.target) if isinstance(self.target, str) else self.target
        except (Exception, SystemExit) as error:
            raise self._broken(summarise(error)) from error
        if self.kind == "metric":
            if not callable(cls):
                raise self._broken(f"{cls!r} is no function")
            return cls
        interface = INTERFACES[self.kind]
        if not (isinstance(cls, type) and issubclass(cls, interface)):
            raise self._broken(f"{cls!r} is not a subclass of harness.{interface.__name__}")
        if inspect.isabstract(cls):
            raise self._broken(
                f"it must define {', '.join(sorted(vars(cls)['__abstractmethods__']))}"
            )
        return cls

    def create(self) -> Any:
        return self.load()(**self.options)

    def summary(self) -> str:
        """The first line of the docstring, found without importing a lazily registered class."""
        text = _read_docstring(self.target) if isinstance(self.target, str) else self.load().__doc__
        return (text or "").strip().partition("\n")[0]

    def _broken(self, cause: str) -> UsageError:
        return UsageError(f"The {self.kind} {self.name!r} of {self.plugin} is broken: {cause}")


class Registry:
    """The installed plugins, those in `files`, and models that are given as `classes`."""

    def __init__(self, files: Iterable[Path | str] = (), classes: Iterable[type] = ()) -> None:
        self.entries: dict[Kind, dict[str, list[Entry]]] = {
            kind: defaultdict(list) for kind in INTERFACES
        }
        self.broken: dict[str, str] = {}  # plugin -> cause
        self._files: set[Path] = set()
        for point in sorted(entry_points(group="harness"), key=lambda point: point.value):
            self._add_plugin(point.value, point.load)
        for file in map(Path, files):
            if file.resolve() not in self._files:  # an editable install may have brought it in
                self._add_plugin(str(file), partial(_import_file, file))
        for cls in classes:
            self._add(Entry("model", cls.__name__, cls, "the class given", module=None))

    @property
    def packages(self) -> set[str]:
        """The top-level names of all plugins."""
        kinds = self.entries.values()
        entries = (entry for names in kinds for claims in names.values() for entry in claims)
        return {entry.module.partition(".")[0] for entry in entries if entry.module}

    def _add(self, entry: Entry) -> None:
        self.entries[entry.kind][entry.name].append(entry)

    def claims(self, kind: Kind, name: str) -> list[Entry]:
        """Every entry that answers to a name. A plugin's own exact name beats its templates."""
        exact = self.entries[kind].get(name, [])
        return exact + [
            replace(entry, name=name, options=match.groupdict())
            for template, entries in self.entries[kind].items()
            if (match := _pattern(template).fullmatch(name))
            for entry in entries
            if all(entry.plugin != own.plugin for own in exact)
        ]

    def find(self, kind: Kind, name: str) -> Entry:
        claims = self.claims(kind, name)
        if not claims:
            raise self.not_found(kind, name, self.entries[kind])
        if any(claim != claims[0] for claim in claims):
            owners = " and by ".join(claim.plugin for claim in claims)
            raise UsageError(f"The {kind} name {name!r} is taken by {owners}. Rename one.")
        return claims[0]

    def not_found(self, what: str, name: str, known: Iterable[str]) -> UsageError:
        """The error for an unknown name. It mentions each broken plugin, which may have had it."""
        causes = [f"The plugin {plugin} is broken: {why}" for plugin, why in self.broken.items()]
        return UsageError("\n".join([str(unknown(what, name, known)), *causes]))

    def _add_plugin(self, plugin: str, load: Callable[[], ModuleType]) -> None:
        try:
            module = load()
            found = list(_entries(plugin, module))
        except (Exception, SystemExit) as error:
            self.broken[plugin] = summarise(error)
            return
        for entry in found:
            self._add(entry)
        if file := getattr(module, "__file__", None):
            self._files.add(Path(file).resolve())


def _resolve(target: str) -> Any:
    """Import a class, with the garbage collector at rest: it would cost torch's import a second."""
    if target.partition(":")[0] in sys.modules or not gc.isenabled():
        return pkgutil.resolve_name(target)
    gc.disable()
    try:
        return pkgutil.resolve_name(target)
    finally:
        if gc.get_freeze_count():  # as in a process of our own
            gc.freeze()
        gc.enable()


def _entries(plugin: str, module: ModuleType) -> Iterator[Entry]:
    # A manager of its own, so that one plugin's exception cannot hide another's names.
    manager = pluggy.PluginManager("harness")
    manager.add_hookspecs(hooks)
    manager.register(module)
    _check_hook_names(manager, module)
    for hook, kind in HOOKS.items():
        for mapping in getattr(manager.hook, hook)():
            if not isinstance(mapping, Mapping) or not all(isinstance(n, str) for n in mapping):
                raise UsageError(f"{hook}() must return a dict from names to classes: {mapping!r}")
            for name, target in mapping.items():
                _pattern(name)  # a bad template must break this plugin, not every later look-up
                yield Entry(kind, name, target, plugin, module.__name__)


def _check_hook_names(manager: pluggy.PluginManager, module: ModuleType) -> None:
    marked = [caller.name for caller in manager.get_hookcallers(module) or []]
    for name in marked:
        if name not in HOOKS:
            raise unknown("hook", name, HOOKS)
    for name in HOOKS:
        if hasattr(module, name) and name not in marked:
            raise UsageError(f"{name}() is not marked. Put @harness.hookimpl above it.")
    if not marked:
        raise UsageError(f"It has no hook. Mark one of {', '.join(HOOKS)} with @harness.hookimpl.")


@cache
def _pattern(template: str) -> re.Pattern[str]:
    return re.compile(re.sub(r"\\{(\w+)\\}", r"(?P<\1>0|[1-9][0-9]*)", re.escape(template)))


def _import_file(file: Path) -> ModuleType:
    """Run a file as a module that can import its neighbours, and that shadows no other module."""
    path = file.resolve()
    code = compile(file.read_bytes(), path, "exec")
    module = ModuleType(f"harness_plugin_{digest(str(path))}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    importlib.invalidate_caches()
    exec(code, vars(module))
    return module


def _read_docstring(target: str) -> str | None:
    """Raises what an import would, as far as the source shows it."""
    module, _, name = target.partition(":")
    source = _source(module)
    statements = _statements(source)
    for node in statements:
        if isinstance(node, ast.ClassDef | ast.FunctionDef) and node.name == name:
            return ast.get_docstring(node)
    if name.partition(".")[0].encode() not in source:
        raise UsageError(f"{module} has no class {name!r}.")
    return None  # imported from elsewhere, or made at run time


def _source(module: str) -> bytes:
    origin = _spec(module).origin
    return Path(origin).read_bytes() if origin else b""


@cache
def _statements(source: bytes) -> list[ast.stmt]:
    """The top level of a module, once the packages that it imports there are known to exist."""
    statements = ast.parse(source).body
    for node in statements:
        if isinstance(node, ast.Import):
            for alias in node.names:
                _spec(alias.name.partition(".")[0])
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            _spec(node.module.partition(".")[0])
    return statements


def _spec(module: str) -> ModuleSpec:
    if (spec := importlib.util.find_spec(module)) is None:
        raise ModuleNotFoundError(f"No module named {module!r}")
    return spec
