"""Tables in DataFrames, whose types say what their columns are."""

from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from ..cells import name_of
from ..limits import MOST_CATEGORIES, check_size
from ..schema import Field
from .sheets import Change, Changes, Sheet

TIMES = ("datetime64", "datetime", "date", "timedelta64", "timedelta", "time", "period")


@dataclass(eq=False, kw_only=True)
class Frame(Sheet):
    """A DataFrame, which is the `source`."""

    source: pd.DataFrame

    @classmethod
    def of(cls, name: str, source: pd.DataFrame, **others: Any) -> Self:
        check_size(*source.shape)
        cells = source.reset_index(drop=True).set_axis(range(source.shape[1]), axis=1)
        return cls(
            name=name,
            cells=cells,
            headings=list(map(str, source.columns)),
            lines=np.arange(1, len(cells) + 1),
            declared={at: _declared(cells[at]) for at in cells},
            typed=True,
            source=source,
            **others,
        )

    def write(self, changes: Changes, path: Path) -> pd.DataFrame | None:
        frame = self.source.copy()
        for at, change in changes.items():
            frame.isetitem(at, changed(self.cells[at], change).array)
        return frame


def changed(column: pd.Series, change: Change) -> pd.Series:
    """Return a column with new cells, in its own type."""
    if change.replaces:
        return pd.Series(change.values, change.rows).reindex(column.index)
    dtype, values = column.dtype, change.values.tolist()
    if isinstance(dtype, pd.CategoricalDtype):
        added = [value for value in dict.fromkeys(values) if value not in dtype.categories]
        dtype = pd.CategoricalDtype([*dtype.categories, *added], dtype.ordered) if added else dtype
    elif (held := _held(column)) == "string":
        values = [v if isinstance(v, str) else t for v, t in zip(values, change.texts, strict=True)]
    elif held == "decimal":
        unit = column.dropna().iloc[0] if isinstance(dtype, pd.ArrowDtype) else None
        values = [Decimal(t) if unit is None else Decimal(t).quantize(unit) for t in change.texts]
    new = pd.Series(values, dtype=object).astype(dtype)
    if dtype.kind in "iub" and (new.to_numpy(object) != values).any():
        raise ValueError(f"a column of {dtype} cannot hold all of its fillings")
    sources = np.arange(len(column))
    sources[change.rows] = len(column) + np.arange(len(new))
    return pd.concat([column.astype(dtype), new]).take(sources).reset_index(drop=True)


def _held(column: pd.Series) -> str:
    """Return what a column holds, such as "string" or "decimal". An empty one has only its type."""
    if column.dtype.kind in "iuf":
        return "number"
    if pd.api.types.is_string_dtype(column.dtype) and column.dtype != object:
        return "string"
    return pd.api.types.infer_dtype(column.dropna().to_numpy(object))


def _declared(column: pd.Series) -> Field:
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        if len(dtype.categories) > MOST_CATEGORIES:
            dtype = column.cat.remove_unused_categories().dtype
        names = tuple(dict.fromkeys(filter(None, map(name_of, dtype.categories))))
        return Field(kind="ordered" if dtype.ordered else "category", categories=names or None)
    if dtype.kind in "mM" or pd.api.types.infer_dtype(column) in TIMES:
        return Field(kind="carried", reason="dates")
    if isinstance(dtype, pd.ArrowDtype):
        is_nested = pa.types.is_nested(dtype.pyarrow_dtype) or "binary" in str(dtype)
    else:
        is_nested = dtype == np.dtype(object) and not all(map(pd.api.types.is_scalar, column))
    return Field(kind="carried", reason="lists or the like") if is_nested else Field()
