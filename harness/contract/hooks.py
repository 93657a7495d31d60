"""The hooks through which every model, dataset, task, kind of data and metric is registered.

Each returns a mapping from a name to a class, or to a "module:Class" string that is imported on
first use. A name may hold placeholders for whole-number options: "inpaint-{height}x{width}".
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pluggy

hookspec = pluggy.HookspecMarker("harness")
hookimpl = pluggy.HookimplMarker("harness")

Registered = type | str | Sequence[type | str]


@hookspec
def harness_models() -> Mapping[str, Registered] | None:
    """Subclasses of `harness.Model`. A list under one name has a class for each kind of data."""


@hookspec
def harness_datasets() -> Mapping[str, type | str] | None:
    """Subclasses of `harness.Dataset`."""


@hookspec
def harness_tasks() -> Mapping[str, type | str] | None:
    """Subclasses of `harness.Task`."""


@hookspec
def harness_metrics() -> Mapping[str, Callable[..., Any] | str] | None:
    """Functions of `(truth, hidden, draws, prediction)` that give a value for each example."""


@hookspec
def harness_kinds() -> Mapping[str, Registered] | None:
    """Subclasses of `harness.Examples`, each in a list with the `harness.Reader`s of its files."""
