"""Every check of a model in turn, for `harness check`."""

import functools
from collections.abc import Iterator

from ..errors import WorkerError
from ..running.request import Request
from ..running.runner import Runner
from ..running.workers import place_for
from .checks import CHECKS
from .subject import CheckFailed, NotApplicable, Subject

Outcome = tuple[str, str, str]  # a status, the check with its message, and what has been tried


def outcomes(request: Request) -> Iterator[Outcome]:
    """A model that crashes its worker, or hangs past the timeout, fails that check."""
    with place_for(request.single()) as place:
        tried = ""
        for number, check in enumerate(CHECKS):
            try:
                status, message, tried = place.call(_outcome, number)
            except WorkerError as error:
                status, message = "FAILED", str(error)
            yield status, ": ".join(filter(None, [check.__name__, message])), tried
            if (number, status) == (0, "FAILED"):  # the rest would only repeat its message
                yield from (("not run", rest.__name__, "") for rest in CHECKS[1:])
                return


@functools.lru_cache(1)
def _subject(runner: Runner) -> Subject:
    return Subject.on(runner)


def _outcome(runner: Runner, number: int) -> Outcome:
    subject = _subject(runner)
    subject.job  # noqa: B018 - it imports the model, which the timeout does not count
    try:
        with runner.timed():
            CHECKS[number](subject)
        status, message = "passed", ""
    except NotApplicable as reason:
        status, message = "not applicable", str(reason)
    except CheckFailed as failure:
        status, message = "FAILED", str(failure)
    return status, message, "; ".join(trial.name for trial in vars(subject).get("trials", []))
