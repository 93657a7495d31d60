"""Options: the typed class fields of a model, dataset or task."""

import contextlib
import functools
import math
import re
import types
import typing
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

import msgspec

from ..errors import UsageError, unknown

BOUNDS = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}


@typing.dataclass_transform(kw_only_default=True, eq_default=False)
class Configurable:
    """Public fields with a type and a default are options; other attributes are state."""

    def __init__(self, **options: Any) -> None:
        super().__init__()
        for name, value in parse(type(self), options).items():
            setattr(self, name, value)


class Several(list[Any]):
    """The values that an option takes in turn, one for each row of a grid."""


def described(hint: Any) -> msgspec.Meta:
    """The part of an option's type that has its description, or else an empty one."""
    parts = (part for part in typing.get_args(hint) if isinstance(part, msgspec.Meta))
    return next((part for part in parts if part.description), msgspec.Meta(description=""))


@functools.cache
def hints(cls: type) -> dict[str, Any]:
    return typing.get_type_hints(cls, include_extras=True)


def listed(given: Any) -> list[Any]:
    """One value or several as a list without repeats."""
    if hasattr(given, "tolist"):  # a NumPy number or array
        given = given.tolist()
    values = list(given) if isinstance(given, list | tuple | range) else [given]
    return [value for index, value in enumerate(values) if value not in values[:index]]


def declared(cls: type) -> dict[str, Any]:
    """The type of each option of a class."""
    return {
        name: hint
        for name, hint in typing.get_type_hints(cls, include_extras=True).items()
        if not name.startswith("_")
        and hasattr(cls, name)
        and ClassVar not in (hint, typing.get_origin(hint))
        and _can_be_typed_in(hint)
    }


def parse(cls: type, given: Mapping[str, Any]) -> dict[str, Any]:
    """Check values against a class's options, reading text as the command line gives it."""
    known = declared(cls) if given else {}
    parsed = {}
    for name, value in given.items():
        if name not in known:
            raise unknown("option", name, known)
        try:
            parsed[name] = _convert(value, known[name])
        except msgspec.ValidationError as error:
            raise UsageError(
                f"Bad option {name}={value!r}: {_advice(known[name], error)}."
            ) from None
    return parsed


def alternatives(cls: type, name: str, given: Any) -> Several:
    """An option's checked values, as JSON. A list that is not itself a value is a grid of them."""
    values = given if isinstance(given, Several) else [given]
    if len(values) == 1 and (several := listed(values[0])) and several != values:
        with contextlib.suppress(UsageError):
            return Several([as_json(parse(cls, {name: values[0]}))[name]])
        values = several
    return Several(listed([as_json(parse(cls, {name: value}))[name] for value in values]))


def resolve(cls: type, given: Mapping[str, Any]) -> dict[str, Any]:
    """Every option of a class with the value that it takes, given those that were set."""
    return {name: getattr(cls, name) for name in declared(cls)} | parse(cls, given)


def as_json(options: Mapping[str, Any]) -> dict[str, Any]:
    """Options as they are after a round trip through a record."""
    return msgspec.json.decode(msgspec.json.encode(dict(options), order="sorted"))


def spell(value: Any) -> str:
    """A value as one would type it after `--set KEY=`."""
    if isinstance(value, list | tuple):
        return ",".join(map(spell, value))
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def _alternatives(hint: Any) -> tuple[msgspec.inspect.Type, ...]:
    info = msgspec.inspect.type_info(hint)
    info = info.type if isinstance(info, msgspec.inspect.Metadata) else info
    return info.types if isinstance(info, msgspec.inspect.UnionType) else (info,)


def _can_be_typed_in(hint: Any) -> bool:
    """Whether a type is an option's, unlike that of `weights: Tensor | None = None`."""
    try:
        return not any(isinstance(one, msgspec.inspect.CustomType) for one in _alternatives(hint))
    except TypeError:
        return False


def _convert(value: Any, hint: Any) -> Any:
    sequences = msgspec.inspect.CollectionType | msgspec.inspect.TupleType
    if hasattr(value, "tolist"):  # a NumPy number or array
        value = value.tolist()
    if isinstance(value, str) and any(isinstance(one, sequences) for one in _alternatives(hint)):
        value = [item.strip() for item in value.strip("[]()").split(",") if item.strip()]
    converted = msgspec.convert(
        value if _is_text(hint) else _as_json_spells_it(value), hint, strict=False
    )
    if isinstance(converted, float) and not math.isfinite(converted):
        raise msgspec.ValidationError("Expected a finite number")
    return converted


def _is_text(hint: Any) -> bool:
    return isinstance(_alternatives(hint)[0], msgspec.inspect.StrType)


def _as_json_spells_it(value: Any) -> Any:
    """Turn .5, as people type it, into a number that msgspec can read."""
    if isinstance(value, list):
        return list(map(_as_json_spells_it, value))
    return float(value) if isinstance(value, str) and re.fullmatch(r"-?\.\d+", value) else value


def _advice(hint: Any, error: msgspec.ValidationError) -> str:
    if isinstance(_alternatives(hint)[0], msgspec.inspect.LiteralType):
        return f"expected one of {spell_type(hint).replace(' or ', ', ')}"
    return str(error).replace("`", "").replace("Expected", "expected").replace(", got str", "")


def spell_type(hint: Any) -> str:
    """An option's type in words, with its bounds."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is Annotated:
        bounds = [
            f"{words} {getattr(meta, bound)}"
            for meta in arguments[1:]
            if isinstance(meta, msgspec.Meta)
            for bound, words in BOUNDS.items()
            if getattr(meta, bound) is not None
        ]
        return ", ".join([spell_type(arguments[0]), *bounds])
    if origin is Literal:
        return " or ".join(map(spell, arguments))
    if origin in (typing.Union, types.UnionType):
        return " or ".join(map(spell_type, arguments))
    if origin in (list, tuple, set, frozenset) and arguments:
        items = (spell_type(argument) for argument in arguments if argument is not ...)
        return f"list of ({'; '.join(items)})"
    return "null" if hint is type(None) else getattr(hint, "__name__", str(hint))
