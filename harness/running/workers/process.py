"""A runner in another process, which may crash or be killed at no cost to the caller."""

import contextlib
import faulthandler
import gc
import logging
import os
import pickle
import signal
import subprocess
import sys
import sysconfig
import threading
import time
import uuid
from collections.abc import Callable, Mapping
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any, Self

import cloudpickle

from ...errors import UsageError, WorkerError
from ...support.progress import log, show_cursor, show_tracebacks
from ...support.watching import watch
from . import TimedOut, attempt

POLL_SECONDS = 0.1
SECONDS_TO_EXIT = 5
START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class Abandoned(Exception):
    """Nobody waits for the answer any more."""


class Worker:
    """A runner in a process that starts at the first call, and again after it has ended.

    Args:
        setup: Makes the runner in the new process, given a function that starts and stops the
            clock for `timeout`.
        timeout: Seconds on that clock, for each call.
        environment: Variables to set in the process.
        abandoned: Asked now and then, during a call, whether to give it up.
    """

    def __init__(
        self,
        setup: Callable[[Callable[[bool], None]], Any],
        timeout: float | None = None,
        environment: Mapping[str, str] | None = None,
        abandoned: Callable[[], bool] = lambda: False,
    ) -> None:
        self._setup, self._timeout, self._abandoned = setup, timeout, abandoned
        # A fixed hash seed keeps the order of a set of strings out of a model's random numbers.
        self._environment = {"PYTHONHASHSEED": "0", **(environment or {})}
        self._process: Any = None
        self._warden: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def call[T](self, function: Callable[..., T], *arguments: Any) -> T:
        """Return `function(runner, *arguments)`. It raises `UsageError`, or else `WorkerError`."""
        try:
            if self._process is None:
                self._start()
            _send(self._process.stdin, (function, arguments))
            answer, error = self._answer()
        except (EOFError, OSError):
            raise WorkerError(f"The process {_fate(self.close())}.") from None
        except BaseException:
            self.close(patience=0)
            raise
        if error:
            raise error
        return answer

    def close(self, patience: float = SECONDS_TO_EXIT) -> int | None:
        """Let the process flush its files and leave, then end what is left. Gives its exit code."""
        process, self._process = self._process, None
        if process is None:
            return None
        try:
            with contextlib.suppress(OSError, subprocess.TimeoutExpired):
                if patience:
                    process.stdin.close()
                    process.wait(patience)
        finally:
            if self._warden:
                self._warden.communicate()
            process.kill()
            with contextlib.suppress(OSError):
                process.stdin.close()
        if process.wait():
            show_cursor()
        return int(process.returncode)

    def _start(self) -> None:
        setup, mark = cloudpickle.dumps(self._setup), f"HARNESS_WORKER_{uuid.uuid4().hex.upper()}"
        # The caller's modules, but with Python's own first: a user's random.py must not hide one.
        stdlib = Path(sysconfig.get_path("stdlib"))
        path = sorted(
            map(str, sys.path), key=lambda one: stdlib not in (Path(one), Path(one).parent)
        )
        environment = os.environ | self._environment | {mark: "1"}
        self._warden, self._messages = None, SimpleQueue[Any]()
        self._process = _python("-c", START, *path, stdout=subprocess.PIPE, env=environment)
        self._warden = _python(
            Path(__file__).with_name("warden.py"),
            str(self._process.pid),
            mark,
            stdout=subprocess.DEVNULL,
            **_apart(),
        )
        pipes = self._process.stdout, self._messages
        threading.Thread(target=_listen, args=pipes, daemon=True).start()
        _send(self._process.stdin, (setup, log.isEnabledFor(logging.DEBUG)))

    def _answer(self) -> tuple[Any, Exception | None]:
        spent, running = 0.0, False
        while True:
            start, ended = time.monotonic(), self._process.poll() is not None
            try:
                message = self._messages.get(timeout=POLL_SECONDS)
            except Empty:  # a process that it forked may hold the pipe open
                message = EOFError() if ended else running
            spent += running * (time.monotonic() - start)
            if isinstance(message, Exception):
                raise message
            if not isinstance(message, bool):
                return message
            if self._abandoned():
                raise Abandoned
            if (running := message) and self._timeout and spent > self._timeout:
                raise TimedOut(f"Timed out after {self._timeout:g} s.")


def _python(*arguments: Any, **settings: Any) -> Any:
    """Start an interpreter that ignores Ctrl-C from the first moment, for the caller to handle."""
    with contextlib.ExitStack() as exits:
        if sys.platform == "win32":  # where a new group starts with Ctrl-C turned off
            flags = settings.get("creationflags", 0)
            settings["creationflags"] = flags | subprocess.CREATE_NEW_PROCESS_GROUP
        else:
            before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            exits.callback(signal.pthread_sigmask, signal.SIG_SETMASK, before)
        command = [sys.executable, "-P", *arguments]
        return subprocess.Popen(command, stdin=subprocess.PIPE, **settings)


def _apart() -> dict[str, Any]:
    """Return the settings for a process that outlives a signal to the whole terminal."""
    if sys.platform == "win32":  # Ctrl-Break, or closing a console, ends all that share it
        return {"creationflags": subprocess.CREATE_NO_WINDOW}
    return {"start_new_session": True}


def _send(pipe: IO[bytes], message: Any) -> None:
    pipe.write(cloudpickle.dumps(message))
    pipe.flush()


def _listen(pipe: IO[bytes], messages: SimpleQueue[Any]) -> None:
    with pipe:
        try:
            while True:
                messages.put(pickle.load(pipe))
        except Exception as error:
            messages.put(EOFError() if isinstance(error, pickle.UnpicklingError) else error)


def _fate(exit_code: int | None) -> str:
    if exit_code is None or exit_code >= 0:
        return f"exited with code {exit_code}"
    hint = ", as happens when memory runs out" if exit_code == -9 else ""
    return f"died of signal {-exit_code} ({signal.strsignal(-exit_code)}){hint}"


def serve() -> None:
    """Answer calls in the worker. They use the standard pipes, moved out of a model's reach."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    calls, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout, sys.argv[1:] = sys.stderr, []
    faulthandler.enable(all_threads=False)
    with contextlib.suppress(EOFError, BrokenPipeError, pickle.UnpicklingError), watch():
        setup, tracebacks = pickle.load(calls)
        if tracebacks:
            show_tracebacks()
        make = pickle.loads(setup)
        gc.freeze()
        runner = make(lambda running: _send(answers, running))
        while True:
            function, arguments = pickle.load(calls)
            _send(answers, _reply(function, runner, *arguments))


def _reply(function: Callable[..., Any], *arguments: Any) -> tuple[Any, Exception | None]:
    """Return the answer or the error. An error goes as text: the caller may lack its class."""
    try:
        return attempt(function, *arguments), None
    except (UsageError, WorkerError) as error:
        return None, (UsageError if isinstance(error, UsageError) else WorkerError)(str(error))
