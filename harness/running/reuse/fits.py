"""Fitted models, kept so that one fit serves every task that shares its training data."""

import contextlib
import copy
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from ...contract.curves import Curve
from ...errors import summarise
from ...support.folders import cache_dir, locked
from ...support.hashing import digest, file_digest
from ...support.progress import log, say
from .keys import Keys

MOST_BYTES = 10 * 2**30


@dataclass(frozen=True)
class Fit:
    """A fitted model, with how long its training took and what it logged."""

    model: Any
    seconds: float
    curves: dict[str, Curve] = field(default_factory=dict)
    looked_at_corruption: Callable[[], bool] = bool


class Fits:
    """Hands out fresh copies: from disk for models with `save` and `load`, else from memory.

    Args:
        untimed: Stops the model's clock while another command is waited for.
    """

    def __init__(self, untimed: Callable[[], Any]) -> None:
        self._untimed = untimed
        self._stored_here: set[str] = set()
        self._latest: tuple[str | None, dict[str, Fit]] = None, {}

    def from_memory(self, keys: Keys, fit: Callable[[], Fit]) -> Fit:
        """Return a copy of a fit that is in memory, or call `fit` and keep a copy.

        Only fits of the latest model, data and seed are kept.
        """
        if self._latest[0] != keys.fit.known:
            self._latest = keys.fit.known, {}
        kept = self._latest[1]
        if found := next(filter(None, map(kept.get, keys.of_fit())), None):
            return copy.deepcopy(found)
        made = fit()
        # A model that cannot be copied, as with a lock or a graph in it, is fitted anew each time.
        with contextlib.suppress(Exception):
            if keys.of_fit():
                spare = Fit(copy.deepcopy(made.model), made.seconds, made.curves)
                kept[keys.of_fit()[made.looked_at_corruption()]] = spare
        keys.fit.remember()
        return made

    def from_disk(
        self, keys: Keys, fit: Callable[[], Fit], blank: Callable[[], Any], name: str, force: bool
    ) -> Fit:
        """Load a stored fit into the model that `blank` makes, or call `fit` and store that."""
        home = cache_dir() / "fits"
        with contextlib.ExitStack() as stack:
            with _cache_is_optional(), self._untimed():
                waiting = f"Waiting for another process that is fitting {name}"
                stack.enter_context(locked(home / f"{keys.fit.known}.lock", waiting))
            for key in keys.of_fit():
                wanted = not force or key in self._stored_here
                if wanted and (stored := _load(blank, home / key, name)):
                    return stored
            made = fit()
            keys.fit.remember()
            if names := keys.of_fit():
                with _cache_is_optional():
                    for key in names:  # after --force, a fit under the other key is stale
                        shutil.rmtree(home / key, ignore_errors=True)
                    _store(made, folder := home / names[made.looked_at_corruption()])
                    self._stored_here.add(folder.name)
                    _make_room(folder)
                    # Later runs use the stored copy, so this one does too, to score the same.
                    return _load(blank, folder, name) or made
            return made


def _load(blank: Callable[[], Any], folder: Path, name: str) -> Fit | None:
    """Return the fit that is stored in a folder, or None if it is absent or unusable."""
    if not folder.exists():
        return None
    model = blank()
    try:
        checksum, seconds, curves = msgspec.json.decode((folder / "receipt").read_bytes())
        if checksum != _checksum(folder / "state"):
            raise ValueError("its files have changed")
        model.load(folder / "state")
        with contextlib.suppress(OSError):  # a read-only cache still serves
            (folder / "receipt").touch()
        return Fit(model, seconds, curves)
    except Exception as error:
        log.debug("Loading a fit failed", exc_info=True)
        say(f"The stored fit of {name} is unusable ({summarise(error)}).")
        return None


@contextlib.contextmanager
def _cache_is_optional() -> Iterator[None]:
    """Report a cache that cannot be written, and go on: it costs time, never this result."""
    try:
        yield
    except Exception as error:
        log.debug("Storing a fit failed", exc_info=True)
        say(f"The fit cannot be stored ({summarise(error)}).")


def _store(fit: Fit, folder: Path) -> None:
    """Save a fit. Its receipt comes last, so a folder left half written is never loaded."""
    try:
        (state := folder / "state").mkdir(parents=True)
        fit.model.save(state)
        (folder / "receipt").write_bytes(
            msgspec.json.encode([_checksum(state), fit.seconds, fit.curves])
        )
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def _make_room(newest: Path) -> None:
    """Remove the least recently used fits, until those beside `newest` fit in `MOST_BYTES`."""
    with contextlib.suppress(FileNotFoundError):  # another process is doing the same
        receipts = sorted(newest.parent.glob("*/receipt"), key=lambda path: -path.stat().st_mtime)
        total = 0
        for folder in (receipt.parent for receipt in receipts if receipt.parent != newest):
            total += sum(path.stat().st_size for path in folder.rglob("*"))
            if total > MOST_BYTES:
                shutil.rmtree(folder, ignore_errors=True)


def _checksum(folder: Path) -> str:
    files = filter(Path.is_file, folder.rglob("*"))
    return digest({path.relative_to(folder).as_posix(): file_digest(path) for path in files})
