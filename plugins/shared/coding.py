"""Makes a model of tables refuse rows whose columns mean something else than those it learned."""

import functools
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

import harness

FILE = "columns.json"
Columns = tuple[harness.Column, ...]


def keeps_columns[ModelClass: type[harness.Model]](cls: ModelClass) -> ModelClass:
    """Have a model note its columns in `fit`, store them in `save`, and check each query's."""
    queries = dict.fromkeys(["sample", "predict", "impute"], _check)
    for name, first in (queries | {"fit": _note, "save": _store, "load": _restore}).items():
        if hasattr(cls, name):
            setattr(cls, name, _preceded(getattr(cls, name), first))
    return cls


def _preceded(method: Any, first: Any) -> Any:
    @functools.wraps(method)
    def both(model: Any, given: Any, /, *others: Any, **named: Any) -> Any:
        first(model, given)
        return method(model, given, *others, **named)

    return both


def _note(model: Any, train: harness.Table) -> None:
    model._columns = train.columns


def _store(model: Any, folder: Path) -> None:
    Path(folder, FILE).write_bytes(msgspec.json.encode(model._columns))


def _restore(model: Any, folder: Path) -> None:
    path = Path(folder, FILE)  # the first format of saved models has none
    model._columns = msgspec.json.decode(path.read_bytes(), type=Columns) if path.exists() else ()


def _check(model: Any, table: harness.Table) -> None:
    learned, given = model._columns, table.columns
    if not learned or given == learned:
        return
    if len(given) != len(learned):
        _refuse(f"{len(learned)} columns", str(len(given)))
    if harness.Table(np.zeros((1, len(given)))).columns in (learned, given):
        return  # a bare array does not say what its columns mean
    for ours, theirs in zip(learned, given, strict=True):
        if (ours.name, ours.categories) != (theirs.name, theirs.categories):
            _refuse(_in_words(ours), _in_words(theirs))


def _in_words(column: harness.Column) -> str:
    return f"{column.name} as {list(column.categories) or 'numbers'}"


def _refuse(learned: str, given: str) -> None:
    raise harness.UsageError(
        f"The model learned {learned}, and this table has {given}. Read it with the training "
        "table's schema, or use harness.Imputer, which matches columns and categories by name."
    )
