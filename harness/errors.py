"""The kinds of mistake that the harness explains in a line."""

import contextlib
import difflib
import traceback
from collections.abc import Iterable, Iterator
from pathlib import Path


class UsageError(ValueError):
    """The call or its input was wrong. The message names the cause and the fix."""


class AnswerError(ValueError):
    """A model's answer breaks the contract of the query that it was asked."""


class WorkerError(RuntimeError):
    """A model outside a run raised an error, crashed its process or used up its time."""


def unknown(kind: str, name: str, known: Iterable[str]) -> UsageError:
    """Return the error for a name that is not among `known`, with the near ones suggested."""
    names = sorted(known)
    if near := difflib.get_close_matches(name.lower(), names):
        return UsageError(f"Unknown {kind} {name!r}. Did you mean {' or '.join(near)}?")
    return UsageError(f"Unknown {kind} {name!r}. Known: {', '.join(names) or 'none'}.")


def summarise(error: BaseException) -> str:
    """Return an exception's message. Another library's gets its type, and is put on one line."""
    if isinstance(error, UsageError | AnswerError):
        return str(error)
    message = " ".join(str(error).split())
    return f"{type(error).__name__}: {message}".removesuffix(": ")


def _origin(error: BaseException) -> str:
    """Return the last line outside installed libraries that an exception came through."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if "site-packages" not in frame.filename] or frames
    return f"{Path(own[-1].filename).name}, line {own[-1].lineno}"


def explain(error: BaseException) -> str:
    """Return an exception's message, with the last line of plugin code that it came through."""
    if isinstance(error, AnswerError):
        return summarise(error)
    return f"{summarise(error)} ({_origin(error)})"


@contextlib.contextmanager
def blamed_on(name: str) -> Iterator[None]:
    """Report any error in this block as a damaged file. Decoders raise errors of many types."""
    try:
        yield
    except UsageError:
        raise
    except Exception as error:
        raise UsageError(f"{name} is damaged or unreadable ({summarise(error)}).") from error
