"""Keys: digests of all that makes two fits, or two runs, the same.

A record's `code` says which runs may share a row: those from the same source, that read the same
files. A key says when a stored fit or record may stand for a new one, and so covers libraries,
machine, options and data too. Where something cannot be known, there is no key and no reuse.
"""

import contextlib
import copy
import functools
import hashlib
import os
import platform
import sys
import time
import uuid
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import msgspec

from ...contract.examples import Corruption
from ...results.records import Record
from ...support import seeding, watching
from ...support.environment import system
from ...support.folders import cache_dir, write_atomically
from ...support.hashing import digest, file_digest
from ...support.watching import CORE, MADE_MEANWHILE, Stamp, names_in, stamp
from ..jobs import Entrant
from ..registry import Entry
from .sources import behaviour, distributions, is_library, package_data, sources_of

PROBED_EXAMPLES = 2000
# Libraries open these in compiled code, unseen, so a string that names one stands for opening it.
OPENED_UNSEEN = {".h5", ".hdf5", ".onnx", ".parquet", ".safetensors", ".so"}
BY_PRODUCTS = {".nbc", ".nbi", ".pyc"}
# The part of the core that can change what a model is given, or what its answers score.
CORE_PARTS = (
    "contract/*.py",
    "kinds/**/*.py",
    "support/seeding.py",
    "running/preparing.py",
    "running/fitting.py",
    "running/runner.py",
)

_THIS_PROCESS = uuid.uuid4().hex
_LOADED = time.time_ns()


class Code:
    """The code behind a model, a task or a metric.

    Attributes:
        classes: All that its name stands for. They share one digest, and so one version.
        source: A digest of its modules, which is the same on any machine.
        installed: A digest of the core and of the modules that a cluster must have installed.
        surroundings: A digest of its libraries and its package's data. None for a class that was
            handed straight to a function, and so may depend on anything in its process.
    """

    def __init__(self, entry: Entry, packages: Collection[str]) -> None:
        self.classes = entry.load_all()
        homes = {cls.__module__ for cls in self.classes}
        self.name = "model" if entry.role == "model" else f"{entry.role} {entry.name}"
        self.surroundings: str | None = None
        self._named: set[Path] = set()
        self._stamps: dict[str, Stamp] = {}
        if entry.module is None:
            self.source, self.files = behaviour(entry.load())
            self.installed, self.home = _core(), Path.cwd()
            self._own: list[Path] = []
            return
        own = {*packages, *(name.partition(".")[0] for name in (entry.module, *homes))}
        bases = (base for cls in self.classes for base in getattr(cls, "__mro__", [cls]))
        found = sources_of({entry.module, *(base.__module__ for base in bases)}, own)
        self.files = set(found.modules.values())
        self.home = found.modules.get(entry.module, Path.cwd() / "_").parent
        self._own = [path.parent for path in self.files if path.name == "__init__.py"]
        self._named = {path for path in found.mentioned if path.suffix in OPENED_UNSEEN}
        self._stamps = {str(p): _when_imported(name, p) for name, p in found.modules.items()}
        self.source = _of_sources(self.files)
        shared = (path for name, path in found.modules.items() if name.partition(".")[0] in own)
        self.installed = digest(_core(), _of_sources(shared))
        # A lone module that the caller imported may have read any file, unseen. A package's own
        # files are all in the key.
        unseen = (p for n, p in found.modules.items() if n in sys.modules and "." not in n)
        if any(p.name != "__init__.py" and str(p) not in watching.imported for p in unseen):
            return
        if {entry.module, *homes} <= found.modules.keys():
            self.surroundings = digest(
                (entry.name, [getattr(cls, "__qualname__", None) for cls in self.classes]),
                distributions({"numpy", *found.libraries}),
                self.contents(package_data(self.files)),
                sorted(path.name for path in found.mentioned if path.is_file()),
            )

    def is_current(self) -> bool:
        """Tell whether the source files on disk are those that this process runs."""
        return all(
            stamp(file) == then == watching.imported.get(file, then)
            for file, then in self._stamps.items()
        )

    def opened(self) -> dict[Path, Stamp]:
        """Return the files that this code has read and the folders that it has listed.

        Each has its stamp of that moment. Files that the code wrote itself are left out.
        """
        found: dict[Path, Stamp] = {path: now for path in self._named if (now := stamp(path))}
        pending = list(self.files)
        while pending:
            for name, then in list(watching.opened.get(str(pending.pop()), {}).items()):
                path = Path(name)
                if path not in found and path not in self.files and self._is_input(path, then):
                    found[path] = then
                    pending.append(path)  # a module whose name was computed reads files too
        return found

    def contents(self, files: Iterable[Path]) -> dict[str, str]:
        """Return each file's hash, under a digest of its relative path: records hold no path."""
        return {digest(os.path.relpath(path, self.home)): _hash(path) for path in files}

    def _is_input(self, path: Path, then: Stamp) -> bool:
        """Tell whether a path that the code read could have changed its results."""
        if path.suffix in BY_PRODUCTS or path.is_relative_to(cache_dir().absolute() / "fits"):
            return False
        if is_library(path) and not any(map(path.is_relative_to, self._own)):
            return False
        if then is None:  # it was looked for in vain, and may appear
            return str(path) not in watching.written
        return path.parts[1] not in ("dev", "proc", "sys") and (
            path.is_file() or path.is_dir() or not (path.exists() or then == MADE_MEANWHILE)
        )


@dataclass(frozen=True)
class Key:
    """What is known of a fit or a run before it starts, and the code that may open files in it.

    Which files those are is known only afterwards, so the cache remembers them for the next time.
    """

    known: str | None
    code: Code
    options: Mapping[str, Any]
    basis: "Key | None" = None  # of a run, its fit's

    def value(self) -> str | None:
        """Return the key for the files as they are now, or None if nothing may be reused."""
        if self.known is None or not self.code.is_current():
            return None
        if any(stamp(path) != then for path, then in self.code.opened().items()):
            return None
        basis = self.basis.value() if self.basis else ""
        if basis is None:
            return None
        folders = [_stamps_below(path) for path in self._named_by_options() if os.path.isdir(path)]  # noqa: PTH112
        return digest(self.known, basis, self.code.contents(self._files()), folders)

    def remember(self) -> None:
        """Store the list of opened files, so that the next process can hash them in advance."""
        if self.known and (files := self._files()):
            with contextlib.suppress(OSError):  # the next key then differs, which is safe
                write_atomically(self._memo(), msgspec.json.encode(sorted(map(str, files))))

    def parts(self) -> dict[str, str]:
        """Return this key's part of a record's `code`.

        A file that changed after it was read gets a digest that matches no other run's.
        """
        code, opened = self.code, self.code.opened()
        parts = {
            code.name: code.source if code.is_current() else digest(code.source, _THIS_PROCESS)
        }
        for path in self._files():
            if path.is_dir() and self._is_working_folder(path):
                continue
            if (then := opened.get(path, now := stamp(path))) != MADE_MEANWHILE:
                ((place, content),) = code.contents([path]).items()
                parts[place] = content if then == now else digest(then)
        return parts

    def _is_working_folder(self, folder: Path) -> bool:
        """Tell whether names come and go in a folder without making the model another one.

        A new name there prevents reuse, but must not split a row's seeds into two versions.
        """
        written_to = {Path(file).parent for file in list(watching.written)}
        return folder in {Path.cwd(), self.code.home, *written_to}

    def _named_by_options(self) -> list[Path]:
        """Return every text among the options as a path, whether or not it exists."""
        lists = (one if isinstance(one, list) else [one] for one in self.options.values())
        texts = (text for values in lists for text in values if isinstance(text, str) and text)
        return [Path(text).absolute() for text in texts]

    def _files(self) -> set[Path]:
        """Return the files and listed folders that the code reads, now or in its last run."""
        files = set(filter(os.path.isfile, self._named_by_options()))
        files = {path for path in files if str(path) not in watching.written}
        with contextlib.suppress(OSError, msgspec.DecodeError):
            files |= set(map(Path, msgspec.json.decode(self._memo().read_bytes(), type=list[str])))
        return files | self.code.opened().keys()

    def _memo(self) -> Path:
        """Return the file that lists the opened files. Each checkout of the code has its own."""
        return cache_dir() / "opened" / digest(self.known, str(self.code.home), str(Path.cwd()))


@dataclass(frozen=True)
class Training:
    """Digests of what `fit` is given."""

    data: str | None  # None for a type that has no digest
    corruption: str

    @classmethod
    def of(cls, train: Any, corruption: Corruption | None, task: Code | None) -> Self:
        """Digest the training data and the corruption.

        A corruption is tried on some examples and known by its result, so equal ones share a fit.
        """
        try:
            data = digest(train)
        except TypeError:
            data = None
        if corruption is None or task is None:
            return cls(data, "none" if task else "the data's own holes")
        try:
            seeding.seed_globals("probe")
            some = copy.deepcopy(train[:PROBED_EXAMPLES])
            return cls(data, digest(corruption(some, seeding.generator("probe"))))
        except Exception:  # the data is of the task's own kind, and cannot be tried so
            return cls(data, digest(task.name, task.source, task.contents(task.opened())))


@dataclass(frozen=True)
class Keys:
    """The keys of one job."""

    fit: Key
    run: list[Key]  # the model's part, and the task's
    corruption: str  # belongs to the fit only if the model looks at it
    shared_fit: str | None  # equal for jobs of one seed that may share a fit

    @classmethod
    def of(
        cls,
        model: Code,
        entrant: Entrant,
        options: Mapping[str, Any],
        training: Training,
        seed: int,
    ) -> Self:
        """Return the keys of a fit. `options` are all of the model's, defaults included."""
        # A fit that is kept in memory is a copy of the whole model, so there every option counts.
        model_class = model.classes[entrant.variant]
        unread = model_class.query_options if can_be_stored(model_class) else ()
        read = {name: value for name, value in options.items() if name not in unread}
        machine = platform.python_version(), system(), entrant.device, _core()
        code = model.source, model.surroundings, entrant.variant
        shared = digest(code, machine, read, training.data)
        knowable = model.surroundings and training.data and _core_is_current()
        fit = Key(digest(shared, seed) if knowable else None, model, read)
        run = Key(digest(fit.known, options, training.corruption), model, options, fit)
        return cls(fit, [run], training.corruption, shared if knowable else None)

    def for_run(self, task: Code, scored: str) -> Self:
        """Add the task's part, for the key of a record. `scored` is a digest of the test data."""
        known = digest(self.run[0].known, scored, task.source, task.surroundings)
        return replace(self, run=[*self.run, Key(task.surroundings and known, task, {})])

    def of_fit(self) -> list[str]:
        """Return the keys of a fit that ignored the corruption and of one that looked at it.

        The list is empty where no fit may be reused.
        """
        return [key, digest(key, self.corruption)] if (key := self.fit.value()) else []

    def of_run(self) -> str | None:
        """Return the key of the job's record, or None if no record may be reused."""
        parts = [key.value() for key in self.run]
        return digest(parts) if all(parts) else None

    def stand_for(self, stored: Record) -> bool:
        """Tell whether running the job would give this stored record's scores again."""
        return stored.status == "ok" and stored.key is not None and stored.key == self.of_run()

    def code(self) -> dict[str, str]:
        """Return the digests of source and opened files that a record holds as `code`."""
        return {name: part for key in (self.fit, *self.run) for name, part in key.parts().items()}

    def remember(self) -> None:
        for key in self.run:
            key.remember()


def of_metric(code: Code) -> Key:
    """Return an added metric's own key. It is separate, so adding one changes no run's key."""
    return Key(code.surroundings and digest(code.source, code.surroundings), code, {})


def can_be_stored(model: type) -> bool:
    return hasattr(model, "save") and hasattr(model, "load")


def _when_imported(name: str, path: Path) -> Stamp:
    """Return the stamp of the module as this process runs it, or None if that is unknown."""
    now = stamp(path)
    if str(path) in watching.imported or name not in sys.modules:
        return watching.imported.get(str(path), now)
    import psutil

    return now if now and now[0] < psutil.Process().create_time() * 1e9 else None


@functools.cache
def _core_files() -> list[Path]:
    return [path for pattern in CORE_PARTS for path in CORE.glob(pattern)]


@functools.cache
def _core() -> str:
    return _of_sources(_core_files())


def _core_is_current() -> bool:
    """Tell whether the core's files are unchanged since this process loaded them."""
    return not any(_LOADED <= path.stat().st_mtime_ns <= time.time_ns() for path in _core_files())


def _of_sources(files: Iterable[Path]) -> str:
    """Digest source files by name and text, whatever their folders and line ends."""
    texts = ((path.name, path.read_bytes().replace(b"\r\n", b"\n")) for path in files)
    return digest(sorted((name, hashlib.sha256(text).hexdigest()) for name, text in texts))


def _stamps_below(folder: Path) -> dict[str, Stamp]:
    """Stamp all that lies in a folder, at any depth: compiled code may read any of it unseen."""
    stamps: dict[str, Stamp] = {}
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__pycache__"))]
        paths = (Path(parent, name) for name in files if not name.startswith("."))
        stamps |= {ascii(str(path.relative_to(folder))): stamp(path) for path in paths}
    return stamps


def _hash(path: Path) -> str:
    return _hash_of_version(path, stamp(path))


@functools.lru_cache(4096)
def _hash_of_version(path: Path, version: Stamp) -> str:
    """Hash a file's content or a folder's names. `version` only serves as the cache's key."""
    try:
        return digest(ascii(names_in(path))) if path.is_dir() else file_digest(path)
    except OSError:
        return "absent"
