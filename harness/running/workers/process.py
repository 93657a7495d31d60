"""A workbench in another process, which may crash or be killed at no cost to the caller."""

import contextlib
import faulthandler
import gc
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Mapping
from multiprocessing.connection import Connection
from typing import Any, Self, TypeVar

import cloudpickle
import psutil
from loky.backend import get_context

from ...errors import UsageError, summarise
from ...support.progress import log, show_cursor, show_tracebacks
from ..jobs import Kit, WorkerError
from ..sources import distrust_edits_since

T = TypeVar("T")

POLL_SECONDS = 0.1
SECONDS_TO_EXIT = 5


class Abandoned(Exception):
    """Nobody waits for the answer any more."""


class Worker:
    """Starts when it is first called, and again when it is called after it has ended."""

    def __init__(
        self,
        kit: Kit,
        environment: Mapping[str, str] | None = None,
        abandoned: Callable[[], bool] = lambda: False,
    ) -> None:
        self._kit, self._abandoned = kit, abandoned
        # A fixed hash seed keeps the order of a set of strings out of a model's random numbers.
        self._environment = {"PYTHONHASHSEED": "0", **(environment or {})}
        self._process: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def call(self, function: Callable[..., T], *arguments: Any, timeout: float | None = None) -> T:
        """`function(bench, *arguments)`. It raises `UsageError`, or else `WorkerError`."""
        request = cloudpickle.dumps((function, arguments))
        try:
            if self._process is None:
                self._start()
            self._channel.send_bytes(request)
            self._wait(timeout)
            answer, error = self._channel.recv()
        except (EOFError, ConnectionError):
            raise WorkerError(f"The process {_fate(self.close())}.") from None
        except BaseException:
            self._kill()
            raise
        if error:
            raise error
        return answer

    def close(self) -> int | None:
        """Let the process flush its files and leave. Returns its exit code."""
        if (process := self._process) is None:
            return None
        try:
            self._channel.close()
            process.join(SECONDS_TO_EXIT)
        finally:
            self._kill()
        return process.exitcode

    def _start(self) -> None:
        kit = cloudpickle.dumps(self._kit)
        # Unlike multiprocessing's, these processes neither fork nor run the caller's script again.
        context = get_context("loky")
        self._channel, channel = context.Pipe()
        lifeline, self._lifeline = context.Pipe(duplex=False)
        process = context.Process(
            target=_serve,
            args=(channel, lifeline, time.time(), log.isEnabledFor(logging.DEBUG)),
            env=self._environment,
        )
        with channel, lifeline:
            process.start()
        self._process = process
        self._channel.send_bytes(kit)

    def _wait(self, timeout: float | None) -> None:
        start = time.monotonic()
        while not self._channel.poll(POLL_SECONDS):
            if self._abandoned():
                raise Abandoned
            if not self._process.is_alive():  # a process that it forked holds the channel open
                raise EOFError
            if timeout is not None and time.monotonic() - start > timeout:
                raise WorkerError(f"Timed out after {timeout:g} s.")

    def _kill(self) -> None:
        process, self._process = self._process, None
        if process is None:
            return
        if process.is_alive():
            _kill_family(process.pid)
            process.join()
        if process.exitcode:
            show_cursor()
        self._channel.close()
        self._lifeline.close()


def _fate(exit_code: int | None) -> str:
    if exit_code is None or exit_code >= 0:
        return f"exited with code {exit_code}"
    hint = ", as happens when memory runs out" if exit_code == -9 else ""
    return f"died of signal {-exit_code} ({signal.strsignal(-exit_code)}){hint}"


def _kill_family(pid: int) -> None:
    with contextlib.suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        for process in [*parent.children(recursive=True), parent]:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()


def _serve(channel: Connection, lifeline: Connection, started: float, tracebacks: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the caller's to handle
    threading.Thread(target=_die_with_caller, args=(lifeline,), daemon=True).start()
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    faulthandler.enable(all_threads=False)
    gc.freeze()
    distrust_edits_since(started)
    if tracebacks:
        show_tracebacks()
    with contextlib.suppress(EOFError, ConnectionError):
        bench = channel.recv().workbench()
        while True:
            function, arguments = channel.recv()
            channel.send(_attempt(function, bench, *arguments))


def _attempt(function: Callable[..., Any], *arguments: Any) -> tuple[Any, Exception | None]:
    """Errors go back as text, since the caller may be unable to import their classes."""
    try:
        return function(*arguments), None
    except Exception as error:
        log.debug("A worker raised an error", exc_info=True)
        kind = UsageError if isinstance(error, UsageError) else WorkerError
        return None, kind(str(error) if kind is UsageError else summarise(error))


def _die_with_caller(lifeline: Connection) -> None:
    """Nothing is ever sent on the lifeline. The system closes it, however the caller ends."""
    with contextlib.suppress(EOFError, OSError):
        lifeline.recv_bytes()
    _kill_family(os.getpid())
