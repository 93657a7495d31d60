"""The command line. It parses, calls the functions that do the work, and prints.

A command imports those functions when it runs, so that it does not wait for the other commands'.
"""

import sys
from typing import Any

import click

from ..errors import UsageError, WorkerError
from .plugins import check, describe, list_plugins, new
from .results import compare, leaderboard
from .running import cases, fill, inspect, run, score


class _Commands(click.Group):
    """Turns each error that a user can mend into one line and an exit code."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except WorkerError as error:
            message, code = f"Failed: {error}", 1
        except (UsageError, OSError) as error:
            message, code = f"Error: {error}", 2
        except KeyboardInterrupt:
            message, code = "Interrupted. Finished runs are kept.", 130
        click.echo(message, err=True)
        sys.exit(code)


@click.group(
    cls=_Commands,
    commands=[
        run,
        fill,
        cases,
        score,
        list_plugins,
        describe,
        inspect,
        leaderboard,
        compare,
        new,
        check,
    ],
)
@click.version_option(package_name="unseen-harness")
@click.help_option("-h", "--help")
def commands() -> None:
    """A benchmark for generative models that learn from incomplete data.

    Start with: harness run --model dlt --task inpaint-12x12
    """
