"""What the user states about a table: a schema, and the options that are its short forms."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

import msgspec
import tomlkit

from ...errors import UsageError, unknown
from .cells import name_of
from .reading import Reading
from .schema import CATEGORICAL, NUMERIC, Field, Kind, Schema, Section


def read_schema(source: str | Mapping[str, Any] | None) -> Schema:
    """Return the schema in a TOML file or a dict, or an empty one."""
    if isinstance(source, str):
        try:
            source = tomlkit.parse(Path(source).expanduser().read_text("utf-8-sig")).unwrap()
        except (OSError, ValueError, tomlkit.exceptions.TOMLKitError) as error:
            raise UsageError(f"The schema {source} cannot be read: {error}") from None
    keys = dict(source or {})
    keys |= {key: [keys[key]] for key in ("time", "by") if isinstance(keys.get(key), str)}
    columns = keys.pop("columns", {})
    if not isinstance(columns, Mapping):
        raise UsageError("The schema needs a section for each column, such as [columns.age].")
    fields = {str(name): _field(str(name), said) for name, said in columns.items()}
    return _converted(keys, Schema, "the schema").but(columns=fields)


def with_short_forms(schema: Schema, reading: Reading, declared: Mapping[str, Field]) -> Schema:
    """Return the schema with --category and --ignore in it, and each column under its name.

    The columns that order a series are carried.
    """
    names = list(declared)
    fields = dict(zip(named(schema.columns, names), schema.columns.values(), strict=True))
    for name in named(reading.category, names):
        field = fields.get(name, Field())
        kind = "ordered" if field.over(declared[name]).kind == "ordered" else "category"
        fields[name] = field.but(kind=kind, bounds=None, formula=None)
    for name in named(reading.ignore, names):
        fields[name] = Field(kind="carried", reason="ignored")
    time, by = (tuple(named(given or (), names)) for given in (schema.time, schema.by))
    for name in *time, *by:
        reason = "time" if name in time else "run"
        fields[name] = Field(kind="carried", reason=reason, gaps=fields.get(name, Field()).gaps)
    return schema.but(columns=fields, time=time or None, by=by or None)


def named(given: Iterable[str], names: Sequence[str]) -> list[str]:
    """Return the names of columns that are given by name, or else by number, counted from 1."""
    known = {str(number): name for number, name in enumerate(names, 1)} | {n: n for n in names}
    try:
        return [known[name] for name in given]
    except KeyError as error:
        raise unknown("column", error.args[0], names) from None


def _field(name: str, said: Any) -> Field:
    where = f"the schema's column {name}"
    if isinstance(said, Mapping) and isinstance(said.get("categories"), list | tuple):
        said = {**said, "categories": [name_of(one) for one in said["categories"]]}
    if isinstance(said, Mapping) and said.get("kind") not in (None, *get_args(Kind)):
        raise UsageError(f"In {where}: {unknown('kind', str(said['kind']), get_args(Kind))}")
    field = _converted(said, Field, where)
    categories, is_categorical = field.categories, field.kind in CATEGORICAL
    if categories is not None and field.kind in NUMERIC:
        raise UsageError(f"In {where}, a {field.kind} cannot have categories.")
    if categories is not None and not 0 < len(set(categories)) == len(categories):
        raise UsageError(f"In {where}, list each of the categories once.")
    if (field.bounds or field.formula) and (is_categorical or categories):
        raise UsageError(f"In {where}, only numbers can have bounds or a formula.")
    if field.bounds and not field.bounds[0] <= field.bounds[1]:
        raise UsageError(f"In {where}, the bounds must be the least value and then the greatest.")
    return field


def _converted[S: Section](said: Any, section: type[S], where: str) -> S:
    if isinstance(said, Mapping) and (others := said.keys() - set(section.__struct_fields__)):
        raise UsageError(
            f"In {where}: {unknown('key', str(min(others)), section.__struct_fields__)}"
        )
    try:
        return msgspec.convert(said, section)
    except msgspec.ValidationError as error:
        raise UsageError(f"In {where}: {error}.") from None
