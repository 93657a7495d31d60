"""From the models and options that were asked for to entrants: a class and a value for each."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from ..contract import options
from ..contract.interfaces import check_handled
from ..contract.queries import Query
from ..errors import UsageError, unknown
from .jobs import Entrant
from .runner import Runner

Choices = Mapping[str, options.Several]  # the values of each of a model's options


def options_by_model(
    runner: Runner, models: Sequence[str], given: Mapping[str, Any]
) -> dict[str, dict[str, options.Several]]:
    """Return the values of each model's options. An option that no model has is an error."""
    # For each model and option, the first of the model's classes that has it.
    owners = {
        name: {
            key: cls for cls in runner.fitter.classes(name)[::-1] for key in options.declared(cls)
        }
        for name in models
    }
    chosen: dict[str, dict[str, Any]] = {name: {} for name in models}
    for key in sorted(given, key=lambda key: "." in key):  # MODEL.KEY overrides KEY
        model, _, option = key.rpartition(".")
        if model and model not in owners:
            raise UsageError(f"The option {key} is for {model}, which is not among the models run.")
        meant = [model] if model else list(owners)
        if not (takers := [name for name in meant if option in owners[name]]):
            known = {known for name in meant for known in owners[name]}
            raise unknown(f"{' or '.join(meant)} option", option, known)
        for name in takers:
            chosen[name][option] = options.alternatives(owners[name][option], option, given[key])
    return chosen


def entrants_for(
    runner: Runner, name: str, choices: Choices, device: str, examples: Any
) -> list[Entrant]:
    """Return the model's class for this kind of data, with each combination of its own options."""
    variant = check_handled(runner.fitter.classes(name), examples)
    return entrants_of(runner, name, choices, device, variant)


def entrants_of(
    runner: Runner, name: str, choices: Choices, device: str, variant: int
) -> list[Entrant]:
    """Return one of a model's classes, with each combination of the options that it has."""
    keys = sorted(choices.keys() & options.declared(runner.fitter.classes(name)[variant]))
    return [
        Entrant(name, variant, dict(zip(keys, values, strict=True)), device)
        for values in itertools.product(*(choices[key] for key in keys))
    ]


def check_options_are_used(given: Mapping[str, Any], entrants: Sequence[Entrant]) -> None:
    """Refuse an option that a model has only for another kind of data."""
    used = {key for one in entrants for name in one.options for key in (name, f"{one.name}.{name}")}
    running = {"", *(one.name for one in entrants)}
    for key in given.keys() - used:
        if key.rpartition(".")[0] in running:
            raise UsageError(f"No model that runs has the option {key} for this kind of data.")


def lacking(
    classes: Sequence[type], model: str, purpose: str, needs: Sequence[Query]
) -> str | None:
    """Say why a model cannot serve a purpose, if none of its classes offers one of the queries."""
    if any(query.offered_by(cls) for query in needs for cls in classes):
        return None
    methods = " or ".join(f"{query.method}()" for query in needs)
    return f"{model} cannot do {purpose}, which needs {methods}."


def the_one[T](found: Sequence[T]) -> T:
    """Return the only item, for a command that takes no grid."""
    if len(found) > 1:
        raise UsageError("Give each option one value here. Only `run` takes several.")
    return found[0]
