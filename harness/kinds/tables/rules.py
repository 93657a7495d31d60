"""A schema's formulas and conditions, in an order in which they can be applied."""

from collections.abc import Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from ...errors import UsageError
from .expressions import Expression
from .schema import Field


@dataclass(frozen=True)
class Rule:
    """How one column depends on others."""

    name: str
    formula: Expression | None
    condition: Expression | None

    @property
    def needs(self) -> set[str]:
        return {name for one in (self.formula, self.condition) if one for name in one.names}


def rules_of(fields: Mapping[str, Field]) -> list[Rule]:
    """Return the rules, each after those of the columns that it needs."""

    def expression(text: str | None) -> Expression | None:
        return Expression(text, fields) if text else None

    rules = {
        name: Rule(name, expression(field.formula), expression(field.only_if))
        for name, field in fields.items()
        if field.formula or (field.only_if and field.kind != "carried")
    }
    try:
        order = list(
            TopologicalSorter({n: sorted(r.needs) for n, r in rules.items()}).static_order()
        )
    except CycleError as error:
        circle = " needs ".join(reversed(error.args[1]))
        raise UsageError(f"The schema goes in a circle: {circle}.") from None
    return [rules[name] for name in order if name in rules]
