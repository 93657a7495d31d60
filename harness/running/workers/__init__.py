"""Hosts: where a runner lives, in this process or in a worker of its own."""

import contextlib
import functools
import sys
from collections.abc import Callable
from typing import Any, Protocol, Self

from ...errors import UsageError, WorkerError, summarise
from ...support.progress import log
from ...support.seeding import globals_restored
from ...support.watching import watch
from ..request import Plugins, Workers
from ..runner import Runner


class TimedOut(WorkerError):
    """The model used up its time."""


class Host(Protocol):
    """A runner, wherever it is."""

    def __enter__(self) -> Self: ...

    def __exit__(self, *exception: object) -> None: ...

    def call[T](self, function: Callable[..., T], *arguments: Any) -> T:
        """Return `function(runner, *arguments)`. It raises `UsageError`, or else `WorkerError`."""

    def close(self) -> Any:
        """End the runner's process, if it has one. The next call starts another."""


def host_for(workers: Workers, preloaded: bytes | None = None, **settings: Any) -> Host:
    """Return a worker with these settings, or this process if no worker is wanted."""
    if not workers.jobs:
        return here(workers)
    from .process import Worker

    return Worker(functools.partial(Runner, workers, preloaded), workers.timeout, **settings)


def here(plugins: Plugins) -> Host:
    """Return a runner in this process."""
    return _Here(functools.partial(Runner, plugins))


def attempt[T](function: Callable[..., T], *arguments: Any) -> T:
    """Call it, and turn whatever a plugin raises into one of the two errors of `Host.call`."""
    try:
        return function(*arguments)
    except UsageError:
        raise
    except (Exception, SystemExit) as error:
        log.debug("A plugin raised an error", exc_info=True)
        raise WorkerError(summarise(error)) from error


class _Here(contextlib.AbstractContextManager["_Here"]):
    """Runs in the caller's process, and leaves its random state and its standard output alone."""

    def __init__(self, setup: Callable[[], Runner]) -> None:
        self._runner = functools.cache(setup)

    def __exit__(self, *exception: object) -> None:
        pass

    def call[T](self, function: Callable[..., T], *arguments: Any) -> T:
        with watch(), globals_restored(), contextlib.redirect_stdout(sys.stderr):
            return attempt(function, self._runner(), *arguments)

    def close(self) -> None:
        pass
