"""The two commands for a model that is no plugin: `cases` and `score`."""

from pathlib import Path
from typing import Any

from ..errors import UsageError
from ..results.records import Record
from ..running import outside, storing
from ..running.plan import check_metrics, problems_of
from ..running.request import CASES, SCORE, Output, Plugins, Problems, Request, Timing
from ..running.workers import here
from . import released_cases


def write_cases(**keywords: Any) -> list[Path]:
    """Write what a model would see, and return the files."""
    request = Request(CASES, **keywords).single()
    asked = {name: one for name, one in request.given.items() if name not in ("plugins", "out")}
    with here(request.part(Plugins)) as host:
        (problem,) = host.call(problems_of, request.part(Problems))
        return host.call(outside.write_cases, problem, asked, request.part(Output).out)


def score(folder: Path, answers: Path, name: str, **keywords: Any) -> tuple[Record, list[Record]]:
    """Score answers to a folder of cases. Return their record, and all that `out` then holds."""
    if not name.strip():
        raise UsageError("--name is empty. It names the row on the board.")
    request, manifest = Request(SCORE, **keywords), outside.read_manifest(folder)
    plugins, scoring, out = request.part(Plugins), request.part(Timing), request.part(Output).out
    with here(plugins) as host:
        host.call(check_metrics, scoring)
        problems = Request([Problems], **manifest.request).single().part(Problems)
        (problem,) = host.call(problems_of, problems)
        if released_cases.is_of_a_table_in_format_1(manifest, folder):
            cases = host.call(released_cases.cases_in, problem, folder)
        else:
            cases = host.call(outside.same_cases, problem, manifest, folder)
        storing.check_folder(out)
        submission = outside.Submission(answers, name, scoring.seconds)
        record, answered = host.call(outside.score, problem, cases, submission, scoring)
    return storing.store(record, answered, out), storing.publish(out, {}, plugins)
