"""Finds plugins and turns names into classes. A broken plugin stops nothing but itself."""

import gc
import importlib
import importlib.util
import pkgutil
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, partial
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, Literal

import pluggy

from ..contract import hooks
from ..contract.examples import Examples
from ..contract.interfaces import Dataset, Model, Task
from ..contract.readers import Reader
from ..errors import UsageError, summarise, unknown
from ..support.hashing import digest
from .docstrings import read_docstring

Role = Literal["model", "dataset", "task", "metric", "kind"]
# What the first thing under a name derives from, and what any further ones do.
INTERFACES: dict[Role, tuple[type, ...]] = {
    "model": (Model, Model),
    "dataset": (Dataset,),
    "task": (Task,),
    "metric": (object,),
    "kind": (Examples, Reader),
}
HOOKS = {f"harness_{role}s": role for role in INTERFACES}
# Without the rest of their module, which pluggy would search again for every plugin.
SPECIFICATIONS: Any = SimpleNamespace(**{hook: getattr(hooks, hook) for hook in HOOKS})
SUITES = "harness.suites"  # entry points NAME = "package", where the package holds NAME.toml


@dataclass(frozen=True)
class Entry:
    """One name that a plugin registers."""

    role: Role
    name: str
    targets: tuple[Any, ...]  # classes or a metric's function, or the strings that name them
    plugin: str
    module: str | None  # where the hook is; None for a class handed straight to `harness.run`
    options: dict[str, str] = field(default_factory=dict)  # taken from the name's placeholders

    def load(self) -> Any:
        """Return the only class of this name, or the first."""
        return self.load_all()[0]

    def load_all(self) -> list[Any]:
        """Return a model's class for each kind of data, or a kind's class and its readers."""
        first, *further = INTERFACES[self.role]
        if not self.targets or (len(self.targets) > 1 and not further):
            raise self._broken(f"its name stands for {len(self.targets)} classes")
        interfaces = [first, *further * (len(self.targets) - 1)]
        return list(map(self._loaded, self.targets, interfaces))

    def create(self) -> Any:
        return self.load()(**self.options)

    def summary(self) -> str:
        """Return the first line of the docstring, without importing a class named by a string."""
        lazy = [target for target in self.targets if isinstance(target, str)]
        if lazy and len(lazy) == len(self.targets):
            text, *_ = map(read_docstring, lazy)
        else:
            text = self.load().__doc__
        return (text or "").strip().partition("\n")[0]

    def _loaded(self, target: Any, interface: type) -> Any:
        try:
            cls = _resolve(target) if isinstance(target, str) else target
        except (Exception, SystemExit) as error:
            raise self._broken(summarise(error)) from error
        if self.role == "metric":
            if not callable(cls):
                raise self._broken(f"{cls!r} is no function")
            return cls
        if not (isinstance(cls, type) and issubclass(cls, interface)):
            raise self._broken(f"{cls!r} is not a subclass of harness.{interface.__name__}")
        if lacking := sorted(getattr(cls, "__abstractmethods__", ())):
            raise self._broken(f"it must define {', '.join(lacking)}")
        if issubclass(cls, Task) and (cls.evaluate, cls.score) == (Task.evaluate, Task.score):
            raise self._broken("it must define evaluate or score")
        return cls

    def _broken(self, cause: str) -> UsageError:
        return UsageError(f"The {self.role} {self.name!r} of {self.plugin} is broken: {cause}")


class Registry:
    """The installed plugins, those in `files`, and models that are given as `classes`."""

    def __init__(self, files: Iterable[Path | str] = (), classes: Iterable[type] = ()) -> None:
        self.entries: dict[Role, dict[str, list[Entry]]] = {
            role: defaultdict(list) for role in INTERFACES
        }
        self.broken: dict[str, str] = {}  # plugin -> cause
        self._files: set[Path] = set()
        for point in sorted(entry_points(group="harness"), key=lambda point: point.value):
            self._add_plugin(point.value, point.load)
        for file in map(Path, files):
            if file.resolve() not in self._files:  # an editable install may have brought it in
                self._add_plugin(str(file), partial(_import_file, file))
        for cls in classes:
            self._add(Entry("model", cls.__name__, (cls,), "the class given", module=None))

    @property
    def packages(self) -> set[str]:
        """The top-level names of all plugins."""
        roles = self.entries.values()
        entries = (entry for names in roles for claims in names.values() for entry in claims)
        return {entry.module.partition(".")[0] for entry in entries if entry.module}

    def _add(self, entry: Entry) -> None:
        self.entries[entry.role][entry.name].append(entry)

    def claims(self, role: Role, name: str) -> list[Entry]:
        """Every entry that answers to a name. A plugin's own exact name beats its templates."""
        exact = self.entries[role].get(name, [])
        return exact + [
            replace(entry, name=name, options=match.groupdict())
            for template, entries in self.entries[role].items()
            if (match := _pattern(template).fullmatch(name))
            for entry in entries
            if all(entry.plugin != own.plugin for own in exact)
        ]

    def find(self, role: Role, name: str) -> Entry:
        claims = self.claims(role, name)
        if not claims:
            raise self.not_found(role, name, self.entries[role])
        if any(claim != claims[0] for claim in claims):
            owners = " and by ".join(claim.plugin for claim in claims)
            raise UsageError(f"The {role} name {name!r} is taken by {owners}. Rename one.")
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


def installed_suites() -> list[str]:
    return sorted(entry_points(group=SUITES).names)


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
    manager.add_hookspecs(SPECIFICATIONS)
    manager.register(module)
    _check_hook_names(manager, module)
    for hook, role in HOOKS.items():
        for mapping in getattr(manager.hook, hook)():
            if not isinstance(mapping, Mapping) or not all(isinstance(n, str) for n in mapping):
                raise UsageError(f"{hook}() must return a dict from names to classes: {mapping!r}")
            for name, target in mapping.items():
                _pattern(name)  # a bad template must break this plugin, not every later look-up
                targets = tuple(target) if isinstance(target, list | tuple) else (target,)
                yield Entry(role, name, targets, plugin, module.__name__)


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
    code = compile(source := file.read_bytes(), path, "exec")
    # The same name on every node of a cluster, so that its classes can be sent there.
    module = ModuleType(f"harness_plugin_{digest(path.name, source)}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    importlib.invalidate_caches()
    exec(code, vars(module))
    return module
