"""A digest of the code behind a plugin, so that an edit anywhere in it counts as a change."""

import functools
import hashlib
import importlib.util
import math
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from ..support.hashing import digest
from .registry import Entry

_INSTALLED = {"site-packages", "dist-packages"}  # one environment can have several
_IMPORT = re.compile(
    r"""
      (?:^|[;:]) [ \t]* (?: from [ \t]+ (\w+) \S* [ \t]+ import \b | import [ \t]+ ([\w., \t]+) )
    | (?: import_module\(["'] | ["'](?=[\w.]+:[\w.]+["']) ) (\w+)  # or "module:Class"
    """,
    re.MULTILINE | re.VERBOSE,
)

_first_seen: dict[Path, str] = {}
_imports_began = math.inf


def distrust_edits_since(moment: float) -> None:
    """For a process that began then: of a file saved later, it may hold either version."""
    global _imports_began
    _imports_began = moment


def source_digest(entry: Entry) -> str | None:
    """Covers the packages of the hook, the class and its bases, and the local code they import.

    Imports are read from the source, so those inside a function count before it has run. Other
    installed libraries count through their versions. None means that the code is unknowable: it
    has no file, or its file has changed while this process ran.
    """
    if entry.module is None:
        return None
    if not all(map(_roots, owners := _owners(entry))):
        return None
    files = {path: _hash(content) for path, content in _closure(owners).items()}
    if [path for path, content in files.items() if _changed(path, content)]:
        return None
    return digest(
        entry.load().__qualname__, entry.name, sorted((p.name, h) for p, h in files.items())
    )


def fingerprint(*entries: Entry) -> str:
    """Of the plugins' own Python files: the same on two machines, however they were installed."""
    owners = {name for entry in entries if entry.module for name in _owners(entry)}
    files = (path for name in owners for path in _files(name) if path.suffix == ".py")
    return digest(sorted(_hash(path.read_bytes().replace(b"\r\n", b"\n")) for path in files))


def neighbours(plugin: Path) -> dict[str, bytes]:
    """A plugin file and the modules and packages beside it that it imports, by relative path."""
    folder = plugin.parent
    files, pending = {}, [plugin]
    while pending:
        path = pending.pop()
        if (name := path.relative_to(folder).as_posix()) not in files:
            files[name] = path.read_bytes()
            for module in _imports(files[name]) - {__package__} if path.suffix == ".py" else ():
                pending += [*_under(folder / module), *_under(folder / f"{module}.py")]
    return files


def _changed(path: Path, content_hash: str) -> bool:
    differs = _first_seen.setdefault(path, content_hash) != content_hash
    return differs or _imports_began <= path.stat().st_mtime <= time.time()


def _owners(entry: Entry) -> set[str]:
    modules = {entry.module, *(base.__module__ for base in entry.load().__mro__)}
    return {name.partition(".")[0] for name in modules if name} - sys.stdlib_module_names


def _closure(names: set[str]) -> dict[Path, bytes]:
    """The files of these top-level modules, and of the local ones that they import in turn."""
    pending, done, files = set(names), set(), {}
    while pending:
        done.add(name := pending.pop())
        for path in _files(name):
            files[path] = path.read_bytes()
            if path.suffix == ".py":
                pending |= set(filter(_is_local, _imports(files[path]) - done))
    return files


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _roots(name: str) -> list[Path]:
    """The file of a top-level module, or the folders of a package."""
    if (module := sys.modules.get(name)) is not None:
        places = getattr(module, "__path__", None) or [getattr(module, "__file__", None)]
    elif spec := importlib.util.find_spec(name):
        places = spec.submodule_search_locations or [spec.origin]
    else:
        places = []
    return [Path(place) for place in places if place and Path(place).exists()]


def _files(name: str) -> list[Path]:
    return [path for root in _roots(name) for path in _under(root)]


def _under(root: Path) -> Iterator[Path]:
    for path in root.rglob("*") if root.is_dir() else [root]:
        parts = path.relative_to(root).parts
        if path.is_file() and not any(part.startswith((".", "__pycache__")) for part in parts):
            yield path


def _is_local(name: str) -> bool:
    return any(_INSTALLED.isdisjoint(root.parts) for root in _roots(name))


@functools.cache
def _imports(source: bytes) -> frozenset[str]:
    """Top-level names. Parsing would cost every run far more, and a name too many does no harm."""
    found = _IMPORT.finditer(source.decode(errors="replace").replace("\\\n", " "))
    names = (name for match in found for name in (match[1] or match[2] or match[3]).split(","))
    words = (word for name in names for word in re.findall(r"^\s*(\w+)", name))
    return frozenset(words) - sys.stdlib_module_names
