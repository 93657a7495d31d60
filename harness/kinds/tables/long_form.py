"""Writes a table and all its imputations into one CSV file, as R's `as.mids` takes them."""

import itertools
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

from .loading import Loaded
from .table import Table


def write(loaded: Loaded, rows: NDArray[np.intp], completions: Iterable[Table], path: Path) -> None:
    """Write these rows of the input as `.imp` 0, and then of each completion. `.id` counts rows."""
    carried = {name: _carried(loaded, name, rows) for name in loaded.carried}
    with path.open("wb") as file:
        for number, table in enumerate(itertools.chain([loaded.table], completions)):
            columns = carried | _modelled(table[rows])
            arrays = [
                np.full(len(rows), number),
                rows + 1,
                *map(columns.get, loaded.schema.columns),
            ]
            part = pa.table(arrays, [".imp", ".id", *loaded.schema.columns])
            # R would read an empty cell among categories as one more category.
            csv.write_csv(part, file, csv.WriteOptions(include_header=not number, null_string="NA"))


def _modelled(table: Table) -> dict[str, pa.Array]:
    found = {}
    for column, values, known in zip(table.columns, table.values.T, table.observed.T, strict=True):
        if column.categories:
            codes = pa.array(np.where(known, values, 0).astype(int), mask=~known)
            found[column.name] = pa.array(column.categories).take(codes)
        else:
            found[column.name] = pa.array(values, mask=~known)
    return found


def _carried(loaded: Loaded, name: str, rows: NDArray[np.intp]) -> pa.Array:
    cells = loaded.cells[name]
    is_dated = cells.distinct.dtype.kind == "M"
    texts = pa.array(cells.texts if is_dated else [str(value) for value in cells.distinct])
    return texts.take(pa.array(cells.index[rows], mask=loaded.gaps(name)[rows]))
