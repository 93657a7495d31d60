"""Where a runner lives: in this process, in one of its own, or on a cluster."""

import contextlib
import functools
import sys
from collections.abc import Callable
from typing import Any, Protocol, Self, TypeVar

from ...errors import UsageError, WorkerError, summarise
from ...support.progress import log
from ...support.seeding import globals_restored
from ...support.watching import watch
from ..request import Request
from ..runner import Loaded, Runner

T = TypeVar("T")


class TimedOut(WorkerError):
    """The model used up its time."""


class Place(Protocol):
    """A runner, wherever it is."""

    def __enter__(self) -> Self: ...

    def __exit__(self, *exception: object) -> None: ...

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        """`function(runner, *arguments)`. It raises `UsageError`, or else `WorkerError`."""

    def close(self) -> Any:
        """End the runner's process, if it has one. The next call starts another."""


def place_for(request: Request, loaded: Loaded | None = None, **settings: Any) -> Place:
    """A worker with these settings, unless the request wants none."""
    setup = functools.partial(Runner, request, loaded)
    if not request.jobs:
        return _Here(setup)
    from .process import Worker

    return Worker(setup, request.timeout, **settings)


def attempt(function: Callable[..., T], *arguments: Any) -> T:
    """Call it, and turn whatever a plugin raises into one of the two errors of `Place.call`."""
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

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        with watch(), globals_restored(), contextlib.redirect_stdout(sys.stderr):
            return attempt(function, self._runner(), *arguments)

    def close(self) -> None:
        pass
