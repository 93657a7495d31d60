"""The part of a request that only `check` takes."""

from typing import Annotated

from ..contract.flags import about
from ..running.request import Models, ReadsData, Workers


class Checking(ReadsData, frozen=True, kw_only=True):
    """What to try a model on, in place of made-up examples and the usual queries."""

    task: Annotated[list[str], about("Check the calls that this task makes.", "NAME")] = []
    dataset: Annotated[
        list[str], about("Use a few of its examples, not made-up ones.", "NAME|PATH")
    ] = []


CHECK = (Models, Checking, Workers)
