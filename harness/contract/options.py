"""Options: the typed class fields of a model, dataset or task."""

import math
import re
import typing
from collections.abc import Mapping
from typing import Any, ClassVar, Literal

import msgspec

from ..errors import UsageError, unknown


@typing.dataclass_transform(kw_only_default=True, eq_default=False)
class Configurable:
    """Public fields with a type and a default are options; other attributes are state."""

    def __init__(self, **options: Any) -> None:
        super().__init__()
        for name, value in parse(type(self), options).items():
            setattr(self, name, value)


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
    hints = declared(cls) if given else {}
    parsed = {}
    for name, value in given.items():
        if name not in hints:
            raise unknown("option", name, hints)
        try:
            parsed[name] = _convert(value, hints[name])
        except msgspec.ValidationError as error:
            raise UsageError(
                f"Bad option {name}={value!r}: {_advice(hints[name], error)}."
            ) from None
    return parsed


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
    return info.types if isinstance(info, msgspec.inspect.UnionType) else (info,)


def _can_be_typed_in(hint: Any) -> bool:
    """False for fitted state that merely has a default, such as `weights: Tensor | None = None`."""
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
        value if hint is str else _as_json_spells_it(value), hint, strict=False
    )
    if isinstance(converted, float) and not math.isfinite(converted):
        raise msgspec.ValidationError("Expected a finite number")
    return converted


def _as_json_spells_it(value: Any) -> Any:
    """People type .5, and msgspec reads numbers as JSON has them."""
    if isinstance(value, list):
        return list(map(_as_json_spells_it, value))
    return float(value) if isinstance(value, str) and re.fullmatch(r"-?\.\d+", value) else value


def _advice(hint: Any, error: msgspec.ValidationError) -> str:
    if typing.get_origin(hint) is Literal:
        return f"expected one of {', '.join(map(spell, typing.get_args(hint)))}"
    return str(error).replace("`", "").replace("Expected", "expected").replace(", got str", "")
