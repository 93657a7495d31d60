"""Brings a model's answers in line with a schema: its domains, formulas and conditions."""

from collections.abc import Iterator

import numpy as np

from .cells import Flags
from .domains import Domain
from .expressions import Expression
from .loading import Loaded
from .rules import rules_of
from .scales import Floats
from .table import Table

Columns = dict[str, Floats]  # by name


class Completer:
    """Makes possible values of whatever a model answers about some rows of a table.

    Attributes:
        domains: For each column that is filled, by its name.
    """

    def __init__(self, loaded: Loaded) -> None:
        self._names = [column.name for column in loaded.table.columns]
        self._rules = rules_of(loaded.schema.columns)
        self.domains = dict(_domains(loaded))
        # If a column is known only where it applies, a known cell shows that its condition holds.
        self._telling = {
            name
            for name, rows in self.excluded(loaded.table).items()
            if name in self._names and loaded.gaps(name)[rows].all()
        }

    def excluded(self, table: Table) -> dict[str, Flags]:
        """Return for each column with a condition the rows in which it surely does not apply."""
        given = self._by_name(table.values, table.observed)
        return {
            rule.name: np.broadcast_to(rule.condition(given) == 0, len(table))
            for rule in self._rules
            if rule.condition
        }

    def settled(self, shown: Table, completed: Floats, drawn: Floats) -> tuple[Floats, Floats]:
        """Return (row, column) completions and (draw, row, column) draws that are possible.

        A cell that does not apply keeps the model's answer here. `ruled` tells those apart.
        """
        answers = np.concatenate([completed[None], drawn])
        for at in np.flatnonzero(~shown.observed.all(0)):
            own = answers[:, ~shown.observed[:, at], at]
            own[0], own[1:] = self.domains[self._names[at]].confined(own[0], own[1:])
            answers[:, ~shown.observed[:, at], at] = own
        for answer in answers if self._rules else ():
            ruled = self.ruled(shown, answer)
            values = np.stack([ruled[name] for name in self._names], 1)
            np.copyto(answer, values, where=~np.isnan(values))
        return answers[0], answers[1:]

    def ruled(self, shown: Table, answer: Floats) -> Columns:
        """Return an answer with its formulas computed, and NaN where a cell is to stay empty."""
        values = self._by_name(np.where(shown.observed, shown.values, answer), True)
        known = dict(zip(self._names, shown.observed.T, strict=True))
        for rule in self._rules:
            if rule.condition and rule.name in self._telling:
                self._meet(rule.condition, known[rule.name], values, known)
        for rule in self._rules:
            own = new = values.get(rule.name, np.full(len(shown), np.nan))
            if rule.formula:
                new = self.domains[rule.name].computed(rule.formula(values))
            if rule.condition:
                new = np.where(np.nan_to_num(rule.condition(values)) != 0, new, np.nan)
            values[rule.name] = np.where(known.get(rule.name, False), own, new)
        return values

    def _meet(
        self, condition: Expression, rows: Flags, values: Columns, known: dict[str, Flags]
    ) -> None:
        """Change the fillings that break a condition in rows where it must hold."""
        for name in sorted(condition.names):
            for choice in self.domains[name].examples():
                tried = values | {name: np.full(len(rows), choice)}
                mends = (condition(values) == 0) & (abs(condition(tried)) > 0)
                values[name] = np.where(rows & ~known[name] & mends, choice, values[name])

    def _by_name(self, values: Floats, known: Flags | bool) -> Columns:
        return dict(zip(self._names, np.where(known, values, np.nan).T, strict=True))


def _domains(loaded: Loaded) -> Iterator[tuple[str, Domain]]:
    table, fields = loaded.table, loaded.schema.columns
    for at, column in enumerate(table.columns):
        known = table.values[table.observed[:, at], at]
        yield column.name, Domain.of(fields[column.name], known, loaded.cells[column.name].limits)
    for name, field in loaded.carried.items():
        if field.formula:
            yield name, Domain(-np.inf, np.inf)
