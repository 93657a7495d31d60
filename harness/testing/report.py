"""Every check of a model in turn, for `harness check`."""

from collections.abc import Iterator

from ..errors import WorkerError
from ..running.request import Checking, Models, Request, Workers
from ..running.runner import Runner
from ..running.workers import host_for
from .checks import CHECKS
from .subject import CheckFailed, NotApplicable, Subject

Finding = tuple[str, str, str]  # a status, the check with its message, and what has been tried

_subjects: dict[Runner, Subject] = {}  # kept in the worker from one check to the next, for its fits


def findings(request: Request) -> Iterator[Finding]:
    """Yield what each check finds. A crash of the worker, or a timeout, fails that check."""
    models, asked = request.single().part(Models), request.part(Checking)
    with host_for(request.part(Workers)) as host:
        tried = ""
        for number, check in enumerate(CHECKS):
            try:
                status, message, tried = host.call(_finding, models, asked, number)
            except WorkerError as error:
                status, message = "FAILED", str(error)
            yield status, ": ".join(filter(None, [check.__name__, message])), tried
            if (number, status) == (0, "FAILED"):  # the rest would only repeat its message
                yield from (("not run", rest.__name__, "") for rest in CHECKS[1:])
                return


def _finding(runner: Runner, models: Models, asked: Checking, number: int) -> Finding:
    subject = _subjects.setdefault(runner, Subject.on(runner, models, asked))
    subject.entrants  # noqa: B018 - it imports the model, which the timeout does not count
    try:
        with runner.fitter.timed():
            CHECKS[number](subject)
        status, message = "passed", ""
    except NotApplicable as reason:
        status, message = "not applicable", str(reason)
    except CheckFailed as failure:
        status, message = "FAILED", str(failure)
    return status, message, "; ".join(trial.name for trial in vars(subject).get("trials", []))
