"""The stopping rule that the iterative methods share."""

from typing import Annotated

from msgspec import Meta

import harness


class Iterative(harness.Model):
    """A trial stops once a sweep changes it by less than `tolerance`, or after `sweeps`."""

    sweeps: Annotated[
        int, Meta(ge=1, description="The most sweeps for a trial, in each stage.")
    ] = 100
    tolerance: Annotated[
        float, Meta(ge=0, description="A trial stops once a sweep changes it by less.")
    ] = 1e-6
