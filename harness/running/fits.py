"""Fitted models, kept so that one fit serves every task that shares its training data."""

import contextlib
import copy
import hashlib
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..contract.context import Context
from ..errors import summarise
from ..support import seeding
from ..support.folders import cache_dir, locked
from ..support.hashing import digest
from ..support.progress import log, reporter, say
from .jobs import Fit, Job, Workbench

MOST_BYTES = 10 * 2**30


def can_be_stored(model: type) -> bool:
    return hasattr(model, "save") and hasattr(model, "load")


class Fits:
    """Hands out fresh copies: from disk for models with `save` and `load`, else from memory."""

    def __init__(self, bench: Workbench, reuse: bool = True) -> None:
        self._bench, self._reuse = bench, reuse

    def get(self, job: Job, key: str | None) -> Fit:
        """`key` stands for all that could change the fit. Without one, nothing is kept."""
        if key is None or self._bench.cases(job.exam).train is None:
            return self._fit(job)
        if can_be_stored(self._bench.registry.find("model", job.model).load()):
            return self._through_disk(job, key)
        return self._through_memory(job, key)

    def _fit(self, job: Job) -> Fit:
        model, cases = self._bench.model(job), self._bench.cases(job.exam)
        if cases.train is None:
            return Fit(model, 0.0)
        stream = (job.exam.seed, "fit")
        seeding.seed_globals(*stream)
        ctx = Context(seeding.generator(*stream), job.device, reporter(job.model), cases.corruption)
        start = time.perf_counter()
        model.fit(cases.train, ctx)
        return Fit(model, time.perf_counter() - start)

    def _through_memory(self, job: Job, key: str) -> Fit:
        latest = self._bench.latest_fit
        if key not in latest:
            latest.clear()
            latest[key] = self._fit(job)
        try:
            return copy.deepcopy(latest[key])
        except Exception:  # it holds a lock or a graph, say: use it once, and fit again next time
            return latest.pop(key)

    def _through_disk(self, job: Job, key: str) -> Fit:
        folder = cache_dir() / "fits" / key
        with contextlib.ExitStack() as stack:
            with _cache_is_optional():
                waiting = f"Waiting for another process that is fitting {job.model}"
                stack.enter_context(locked(folder.with_suffix(".lock"), waiting))
            current = self._reuse or key in self._bench.keys_fitted
            if current and (stored := self._load(job, folder)):
                return stored
            fit = self._fit(job)
            with _cache_is_optional():
                _store(fit, folder)
                self._bench.keys_fitted.add(key)
                _make_room(folder)
                # Later runs meet the stored copy. So does this one, and their scores agree.
                return self._load(job, folder) or fit
            return fit

    def _load(self, job: Job, folder: Path) -> Fit | None:
        if not folder.exists():
            return None
        model: Any = self._bench.model(job)
        try:
            checksum, seconds = (folder / "receipt").read_text().split()
            if checksum != _checksum(folder / "state"):
                raise ValueError("its files have changed")
            model.load(folder / "state")
            with contextlib.suppress(OSError):  # a read-only cache still serves
                (folder / "receipt").touch()
            return Fit(model, float(seconds))
        except Exception as error:
            log.debug("Loading a fit failed", exc_info=True)
            say(f"The stored fit of {job.model} is unusable ({summarise(error)}).")
            return None


@contextlib.contextmanager
def _cache_is_optional() -> Iterator[None]:
    """A cache that cannot be written costs time later, never this result."""
    try:
        yield
    except Exception as error:
        log.debug("Storing a fit failed", exc_info=True)
        say(f"The fit cannot be stored ({summarise(error)}).")


def _store(fit: Fit, folder: Path) -> None:
    """The receipt comes last, so a folder that was left half written is never loaded."""
    model: Any = fit.model
    shutil.rmtree(folder, ignore_errors=True)
    try:
        (state := folder / "state").mkdir(parents=True)
        model.save(state)
        (folder / "receipt").write_text(f"{_checksum(state)} {fit.seconds}")
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise


def _make_room(newest: Path) -> None:
    """Remove the fits that were used longest ago, while the others pass `MOST_BYTES`."""
    with contextlib.suppress(FileNotFoundError):  # another process is doing the same
        receipts = sorted(newest.parent.glob("*/receipt"), key=lambda path: -path.stat().st_mtime)
        total = 0
        for folder in (receipt.parent for receipt in receipts if receipt.parent != newest):
            total += sum(path.stat().st_size for path in folder.rglob("*"))
            if total > MOST_BYTES:
                shutil.rmtree(folder, ignore_errors=True)


def _checksum(folder: Path) -> str:
    hashes = {}
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("rb") as file:
            content = hashlib.file_digest(file, "sha256")
        hashes[path.relative_to(folder).as_posix()] = content.hexdigest()
    return digest(hashes)
