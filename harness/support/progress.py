"""Progress on standard error: a bar on a terminal, sparse plain lines elsewhere."""

import logging
import os
import sys
import threading
import time
from collections.abc import Collection, Iterator
from datetime import timedelta
from typing import Protocol

SECONDS_BETWEEN_LINES = 15

log = logging.getLogger("harness")


class Progress(Protocol):
    """Wraps a long loop: `for batch in ctx.progress(batches, "training")`."""

    def __call__[T](self, items: Collection[T], label: str = "") -> Iterator[T]: ...


def silent[T](items: Collection[T], label: str = "") -> Iterator[T]:
    """Iterate over the items without showing any progress."""
    return iter(items)


def reporter(subject: str) -> Progress:
    """Return a `Progress` whose labels start with `subject`."""

    def report[T](items: Collection[T], label: str = "") -> Iterator[T]:
        show = _bar if _on_terminal() else _lines
        return show(items, f"{subject}: {label}".removesuffix(": "))

    return report


def say(message: str) -> None:
    """Print a line on standard error."""
    # One write, so that lines from several workers never run into each other.
    print(f"{message}\n", end="", file=sys.stderr, flush=True)


def show_tracebacks() -> None:
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.DEBUG)


def show_cursor() -> None:
    """Bring back the cursor, which a process that is killed during a bar leaves hidden."""
    if _on_terminal():
        say("\x1b[?25h")


def _on_terminal() -> bool:
    return sys.stderr.isatty() and os.environ.get("TERM") != "dumb"


def _bar[T](items: Collection[T], label: str) -> Iterator[T]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import track

    yield from track(items, escape(label), console=Console(stderr=True), transient=True)


def _lines[T](items: Collection[T], label: str) -> Iterator[T]:
    """Yield the items, while a thread prints progress, so that one long item shows life too."""
    start, done, finished = time.monotonic(), 0, threading.Event()

    def report() -> None:
        while not finished.wait(SECONDS_BETWEEN_LINES):
            taken = time.monotonic() - start
            if done:
                left = timedelta(seconds=round(taken * (len(items) / done - 1)))
                say(f"{label} {done / len(items):.0%}, {left} left")
            else:
                say(f"{label}, {timedelta(seconds=round(taken))} so far")

    threading.Thread(target=report, daemon=True).start()
    try:
        for item in items:
            yield item
            done += 1
    finally:
        finished.set()
