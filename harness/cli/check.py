"""`harness check`"""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..support.environment import choose_device
from .common import device_option, plugin_option, reserved_stdout, set_option, traceback_option

if TYPE_CHECKING:
    from ..testing import Subject


@click.command()
@click.option("--model", required=True, metavar="NAME", help="See `harness list`.")
@set_option
@click.option("--dataset", metavar="NAME|PATH", help="Use a few of its images, not made-up ones.")
@click.option("--task", metavar="NAME", help="Check the calls that this task makes.")
@device_option
@plugin_option
@traceback_option
def check(
    model: str,
    options: dict[str, str],
    dataset: str | None,
    task: str | None,
    device: str,
    plugins: tuple[Path, ...],
) -> None:
    """Test that a model keeps the contract, on a few small examples."""
    from ..testing import Subject

    options = {key.removeprefix(f"{model}."): value for key, value in options.items()}
    tally: Counter[str] = Counter()
    with reserved_stdout() as results:
        subject = Subject(model, options, plugins, dataset, task, choose_device(device))
        for status, description in _outcomes(subject):
            tally[status] += 1
            print(f"{status:<16}{description}", file=results, flush=True)
        counts = ", ".join(f"{count} {status.lower()}" for status, count in tally.items())
        tried = "" if tally["not run"] else f" on {'; '.join(t.name for t in subject.trials)}"
        print(f"\n{model}{tried}: {counts}.", file=results)
    sys.exit(int(tally["FAILED"] > 0))


def _outcomes(subject: "Subject") -> Iterator[tuple[str, str]]:
    from ..testing import CHECKS, CheckFailed, NotApplicable

    for test in CHECKS:
        try:
            test(subject)
        except NotApplicable as reason:
            yield "not applicable", f"{test.__name__}: {reason}"
        except CheckFailed as failure:
            yield "FAILED", f"{test.__name__}: {failure}"
            if test is CHECKS[0]:  # without valid answers, the rest would repeat this message
                yield from (("not run", rest.__name__) for rest in CHECKS[1:])
                return
        else:
            yield "passed", test.__name__
