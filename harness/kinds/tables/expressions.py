"""Formulas and conditions. Python's parser reads them, and nothing in them is ever run."""

import ast
import re
from collections.abc import Mapping
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np

from ...errors import UsageError, unknown
from .cells import name_of
from .scales import Floats
from .schema import Field

MOST_LETTERS = 500
OPERATORS: dict[type, Any] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Not: np.logical_not,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
}

Values = Mapping[str, Floats]  # by the column's name. A category is its index, and a gap is NaN.


class Expression:
    """Arithmetic and comparisons over columns. True is 1, false is 0, and unknown is NaN.

    Attributes:
        names: The columns that it mentions. A name that is not one word stands in `backticks`.
    """

    def __init__(self, text: str, fields: Mapping[str, Field]) -> None:
        self._text, self._fields = text, fields
        self._quoted: dict[str, str] = {}
        if len(text) > MOST_LETTERS:
            raise self._error(f"is longer than {MOST_LETTERS} letters")
        try:
            self._tree = ast.parse(re.sub("`(.*?)`", self._alias, text).strip(), mode="eval").body
        except (SyntaxError, ValueError):
            raise self._error("is no formula. Put a name with spaces in `backticks`") from None
        self(dict.fromkeys(fields, np.zeros(1)))  # so that a mistake shows at once
        self.names = {self._name(n) for n in ast.walk(self._tree) if isinstance(n, ast.Name)}

    def __call__(self, values: Values) -> Floats:
        with np.errstate(all="ignore"):
            return self._value(self._tree, values)

    def _value(self, node: ast.expr, values: Values) -> Any:
        match node:
            case ast.Constant(int() | float() as number):
                return np.float64(str(number + 0))  # by its text, since it may be too large
            case ast.Name() if not self._categories(node):
                return values[self._name(node)]
            case ast.Name():
                raise self._error(f"must compare {self._name(node)} with one of its categories")
            case ast.UnaryOp(operator, operand) if type(operator) in OPERATORS:
                return _applied(operator, self._value(operand, values))
            case ast.BinOp(left, operator, right) if type(operator) in OPERATORS:
                return _applied(operator, self._value(left, values), self._value(right, values))
            case ast.Compare(first, operators, others) if OPERATORS.keys() >= set(
                map(type, operators)
            ):
                steps = zip(operators, pairwise([first, *others]), strict=True)
                return reduce(_both, (self._compared(op, *pair, values) for op, pair in steps))
            case ast.BoolOp(operator, terms):
                join = _both if isinstance(operator, ast.And) else _either
                return reduce(join, (self._value(term, values) for term in terms))
        raise self._error(
            f"has {ast.unparse(node)}. It may have names, numbers, arithmetic, comparisons, and, "
            "or, not, and texts that are compared with a column of categories"
        )

    def _compared(
        self, operator: ast.cmpop, left: ast.expr, right: ast.expr, values: Values
    ) -> Any:
        def side(node: ast.expr, other: ast.expr) -> Any:
            own, others = self._categories(node), self._categories(other)
            if isinstance(node, ast.Name) and own and (own == others or _constant(other)):
                is_ordered = self._fields[self._name(node)].kind == "ordered"
                if not (is_ordered or isinstance(operator, ast.Eq | ast.NotEq)):
                    raise self._error(f'needs kind = "ordered" for {self._name(node)}')
                return values[self._name(node)]
            if others and (category := _constant(node)):
                if category not in others:
                    raise self._error(f"has a mistake. {unknown('category', category, others)}")
                return np.float64(others.index(category))
            return self._value(node, values)

        return _applied(operator, side(left, right), side(right, left))

    def _categories(self, node: ast.expr) -> tuple[str, ...]:
        field = self._fields[self._name(node)] if isinstance(node, ast.Name) else Field()
        return field.categories or ()

    def _name(self, node: ast.Name) -> str:
        name = self._quoted.get(node.id, node.id)
        if name not in self._fields:
            raise self._error(f"has a mistake. {unknown('column', name, self._fields)}")
        if self._fields[name].kind == "carried":
            raise self._error(f"needs {name}, which is only carried along. Give that another kind")
        return name

    def _alias(self, quoted: re.Match[str]) -> str:
        self._quoted[alias := f"_column_{len(self._quoted)}"] = quoted[1]
        return f" {alias} "

    def _error(self, problem: str) -> UsageError:
        return UsageError(f"In the schema, {self._text[:80]!r} {problem.rstrip('.?')}.")


def _constant(node: ast.expr) -> str | None:
    """Return the category that a text or a number stands for."""
    try:
        return name_of(ast.literal_eval(node))
    except (ValueError, TypeError):
        return None


def _applied(operator: ast.AST, *operands: Any) -> Any:
    unknown = reduce(np.logical_or, map(np.isnan, operands))
    return np.where(unknown, np.nan, OPERATORS[type(operator)](*operands))


def _both(left: Any, right: Any) -> Any:
    """One false side decides, even if the other is unknown."""
    return np.where((left == 0) | (right == 0), 0.0, abs(np.sign(left) * np.sign(right)))


def _either(left: Any, right: Any) -> Any:
    return 1 - _both(1 - abs(np.sign(left)), 1 - abs(np.sign(right)))
