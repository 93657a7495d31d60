"""Finds what a plugin is made of: its modules, and the installed libraries that they import."""

import ast
import dis
import functools
import hashlib
import importlib.util
import inspect
import os
import re
import sys
import sysconfig
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from ...support.hashing import digest
from ...support.watching import CORE, opened

_INSTALLED = {"site-packages", "dist-packages"}  # one environment can have several
_LAZY_CLASS = re.compile(r"([\w.]+):[\w.]+")
_FILE_NAME = re.compile(r"[\w./-]{1,200}\.[a-z]\w*")


@dataclass
class Sources:
    """The modules, libraries and named files that a plugin's source leads to."""

    modules: dict[str, Path] = field(default_factory=dict)
    libraries: set[str] = field(default_factory=set)  # top-level names
    mentioned: set[Path] = field(default_factory=set)  # files that strings in the modules may name


def sources_of(modules: Iterable[str], packages: Collection[str]) -> Sources:
    """Find these modules and all that they import, from the source so that late imports count.

    Imports are followed through `packages` and through all code that is not installed.
    """
    found, pending = Sources(), set(modules)
    done = {CORE.name, *sys.stdlib_module_names}
    while pending:
        name = pending.pop()
        if name in done or (top := name.partition(".")[0]) in (CORE.name, *sys.stdlib_module_names):
            continue
        done.add(name)
        if top not in packages and all(map(is_library, _roots(top))):
            found.libraries.add(top)
        elif path := _file_of(name):
            found.modules[name] = path
            package = name if path.name == "__init__.py" else name.rpartition(".")[0]
            imports, names = _read(path.read_bytes() if path.suffix == ".py" else b"", package)
            found.mentioned |= {home / one for one in names for home in (path.parent, Path.cwd())}
            pending |= imports
        pending.add(name.rpartition(".")[0] or name)  # its package runs first
    return found


def neighbours(plugin: Path) -> dict[str, bytes]:
    """Return a loaded plugin file, with those beside it that it imports, names or has read."""
    loaded = list(sys.modules.items())
    found = sources_of(
        (n for n, m in loaded if inspect.getattr_static(m, "__file__", 0) == str(plugin)), ()
    )
    files = {plugin, *found.modules.values(), *package_data(found.modules.values())}
    files |= found.mentioned | {Path(name) for one in files for name in opened.get(str(one), ())}
    return {
        path.relative_to(plugin.parent).as_posix(): path.read_bytes()
        for path in map(Path, map(os.path.normpath, files))
        if path.is_relative_to(plugin.parent) and path.is_file() and not is_library(path)
    }


def is_library(path: Path) -> bool:
    """Tell whether a file came with Python, with an installed package or with the harness."""
    homes = Path(sysconfig.get_path("stdlib")), CORE
    return not _INSTALLED.isdisjoint(path.parts) or any(map(path.is_relative_to, homes))


def package_data(modules: Iterable[Path]) -> set[Path]:
    """Return the data files in these modules' packages, leaving out subpackages."""

    def below(folder: Path) -> Iterator[Path]:
        for path in folder.iterdir():
            if path.name.startswith((".", "__pycache__")) or (path / "__init__.py").exists():
                continue
            if path.is_dir():
                yield from below(path)
            elif path.suffix != ".py":
                yield path

    return {file for path in modules if path.name == "__init__.py" for file in below(path.parent)}


def distributions(libraries: Collection[str]) -> dict[str, str]:
    """Return a digest of each distribution that these libraries come from or require.

    It reads the metadata itself: `importlib.metadata` would add a fifth of a second to every run.
    """
    infos: dict[str, Path] = {}
    for folder in reversed(sys.path):
        infos |= {_canonical(info.name): info for info in Path(folder).glob("*-*.*-info")}
    pending = {name for name in map(_canonical, libraries) if name in infos}
    if others := {name for name in libraries if _canonical(name) not in infos and _roots(name)}:
        starts = [f"\n{name}{end}".encode() for name in others for end in "/."]
        pending |= {n for n, at in infos.items() if any(s in _part(at, "RECORD") for s in starts)}
    found = {}
    while pending:
        if (name := pending.pop()) in infos and name not in found:
            # The list of files has their hashes, so it tells two builds of one version apart.
            found[name] = (
                infos[name].name + hashlib.sha256(_part(infos[name], "RECORD")).hexdigest()
            )
            needs = re.findall(
                rb"\nRequires-Dist: ([\w.-]+)(?!.*extra)", _part(infos[name], "METADATA")
            )
            pending |= {_canonical(need.decode().replace("-", "_")) for need in needs}
    return found


def behaviour(cls: type) -> tuple[str, set[Path]]:
    """Digest a class as it is in memory, with all that it refers to. Return its files too.

    A class in a notebook has no file to read, and one in a script shares its file with the calls.
    """
    seen: dict[int, Any] = {}
    files: set[Path] = set()

    def walk(value: Any, attributes: Collection[str] = ()) -> Any:
        if isinstance(value, CodeType):
            return value.co_code, value.co_names, walk(value.co_consts)
        if isinstance(value, staticmethod | classmethod | property):
            return walk(getattr(value, "__func__", None) or getattr(value, "fget", None))
        if isinstance(value, set | frozenset):
            return sorted(digest(walk(item)) for item in value)
        if not isinstance(value, list | tuple | dict | type | FunctionType | ModuleType):
            try:
                return digest(value)
            except Exception:
                return type(value).__name__
        home = getattr(inspect.getmodule(value), "__file__", None)
        if id(value) in seen or (home and is_library(Path(home))):
            return getattr(value, "__name__", None)
        seen[id(value)] = value
        if isinstance(value, ModuleType):
            return walk({name: vars(value)[name] for name in attributes if name in vars(value)})
        if isinstance(value, type):
            own = {n: v for n, v in vars(value).items() if callable(v) or not n.startswith("__")}
            return walk([own, value.__bases__])
        if isinstance(value, FunctionType):
            files.add(Path(value.__code__.co_filename))
            codes = list(_nested(value.__code__))
            steps = (step for code in codes for step in dis.get_instructions(code))
            used = sorted({step.argval for step in steps if step.opname == "LOAD_GLOBAL"})
            names = sorted({name for code in codes for name in code.co_names})
            referred = [*map(value.__globals__.get, used), *map(_content, value.__closure__ or ())]
            parts = [value.__code__, value.__defaults__, value.__kwdefaults__, *referred]
            return [walk(part, names) for part in parts]
        items = sorted(value.items(), key=lambda x: str(x[0])) if isinstance(value, dict) else value
        return list(map(walk, items))

    return digest(walk(cls)), files


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        yield from _nested(constant) if isinstance(constant, CodeType) else ()


def _content(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # its variable has no value yet
        return None


def _canonical(name: str) -> str:
    return name.partition("-")[0].lower().replace(".", "_")


@functools.lru_cache(256)
def _part(info: Path, name: str) -> bytes:
    return b"\n" + (info / name).read_bytes() if (info / name).is_file() else b""


def _roots(top: str) -> list[Path]:
    """Return the file of a top-level module, or the folders of a package."""
    if (module := sys.modules.get(top)) is not None:
        places = getattr(module, "__path__", None) or [getattr(module, "__file__", None)]
    elif top.isidentifier() and (spec := importlib.util.find_spec(top)):
        places = spec.submodule_search_locations or [spec.origin]
    else:
        places = []
    return [Path(place) for place in places if place and Path(place).exists()]


def _file_of(name: str) -> Path | None:
    """Find a module's file without importing anything."""
    top, *rest = name.split(".")
    for root in _roots(top):
        path = root.joinpath(*rest)
        for candidate in path / "__init__.py", path.with_suffix(".py") if rest else path:
            if candidate.is_file():
                return candidate
    return None


@functools.lru_cache(256)
def _read(source: bytes, package: str) -> tuple[set[str], set[str]]:
    """Return the modules that a source may import, and its strings that look like file names."""
    imports, strings = set(), set()
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):  # whoever imports it will say so
        nodes = []
    for node in nodes:
        match node:
            case ast.Import(names=names):
                imports |= {alias.name for alias in names}
            case ast.ImportFrom(module=module, names=names, level=level):
                above = package.rsplit(".", level - 1)[0] if level else None
                base = ".".join(filter(None, [above, module]))
                imports |= {base, *(f"{base}.{alias.name}" for alias in names)}
            case ast.Call(func=ast.Attribute(attr="import_module"), args=[ast.Constant(str(name))]):
                imports.add(name)
            case ast.Constant(value=str(text)):
                strings.add(text)
    imports |= {match[1] for match in map(_LAZY_CLASS.fullmatch, strings) if match}
    return imports, set(filter(_FILE_NAME.fullmatch, strings))
