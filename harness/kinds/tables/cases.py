"""Cases and answers of tables, as plain CSV files."""

import contextlib
import csv
import io
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...contract.completions import Completions
from ...errors import AnswerError, UsageError, blamed_on
from ...support.files.members import members
from .column import Column
from .formats import text
from .notation import numbers
from .schema import Layout
from .table import Table

ROUNDING = 1e-5  # of a known number, or of its column's spread: single precision, and few digits


def write_cases(table: Table, path: Path) -> Path:
    """Write a header, then a line for each row, with nothing for a hidden cell."""

    def texts(column: Column, values: NDArray[Any], known: NDArray[Any]) -> NDArray[Any]:
        if column.categories:
            return np.where(known, np.array(column.categories, object)[values.astype(int)], "")
        return np.where(known, np.array([repr(v).removesuffix(".0") for v in values.tolist()]), "")

    writer = csv.writer(buffer := io.StringIO(), lineterminator="\n")
    writer.writerow(column.name for column in table.columns)
    writer.writerows(zip(*map(texts, table.columns, table.values.T, table.observed.T), strict=True))
    path.write_bytes(buffer.getvalue().encode())
    return path


def read_answers(folder: Path, shown: Table, draws: int, scratch: Path) -> Completions:
    """Read a folder of answers. The draws are kept on disk, so one at a time is in memory."""
    wanted, prediction = [f"draw-{n}.csv" for n in range(1, draws + 1)], folder / "prediction.csv"
    found, drawn = {path.name for path in folder.glob("draw-*.csv")}, None
    if found != set(wanted) and (found or not prediction.is_file()):
        raise UsageError(
            f"{folder} must be a folder with {wanted[0]} to {wanted[-1]}, {prediction.name} or "
            f"both. It has {len(found)} draws."
        )
    if found:
        shape = draws, *shown.values.shape
        drawn = np.lib.format.open_memmap(scratch / "draws.npy", "w+", float, shape)
        for draw, name in zip(drawn, wanted, strict=True):
            draw[:] = _checked(folder / name, shown, is_draw=True)
    predicted = _checked(prediction, shown, is_draw=False) if prediction.is_file() else None
    return Completions(drawn, predicted)


def _checked(path: Path, shown: Table, is_draw: bool) -> NDArray[np.float64]:
    with blamed_on(str(path)):
        sheet = text.read(members(path)[0], Layout(header=1))
    names, headings = [column.name for column in shown.columns], sheet.headings or []
    places = [at for at, heading in enumerate(headings) if heading or at]  # R numbers its rows
    if set(names) <= set(headings):
        places = list(map(headings.index, names))
    if (shape := (len(sheet.cells), len(places))) != shown.values.shape:
        raise UsageError(
            f"{path} has {shape[0]:,} rows of {shape[1]} columns below its header, and these cases "
            f"need {len(shown):,} of {len(names)}."
        )
    parts = (_parsed(path, sheet.cells[at], c) for at, c in zip(places, shown.columns, strict=True))
    values = np.stack(list(parts), 1)
    slack = ROUNDING * (abs(shown.values) + shown.moments()[1])
    for row in np.flatnonzero(((abs(values - shown.values) > slack) & shown.observed).any(1)):
        raise UsageError(
            f"{path} differs from the known cells of row {row + 1}, so it answers other cases, or "
            "these in another order. It must have the cells of test.csv where they are not empty."
        )
    try:
        return shown.checked_draws([values], 1)[0] if is_draw else shown.checked_prediction(values)
    except AnswerError as error:
        raise UsageError(f"{path} {str(error).replace('returned', 'has', 1)}") from None


def _parsed(path: Path, cells: pd.Series, column: Column) -> NDArray[np.float64]:
    """Other programs spell the category 1 as 1.0, and True as TRUE."""
    codes, distinct = pd.factorize(cells)
    texts = pd.Series(distinct).str.strip()
    values = numbers(texts, ".")
    if column.categories:
        index: dict[Any, int] = {}
        for at, name in enumerate(column.categories):
            index[name.upper()] = at
            with contextlib.suppress(ValueError):
                index[float(name)] = at
        index |= {name: at for at, name in enumerate(column.categories)}
        keys = zip(texts, texts.str.upper(), values, strict=True)
        values = np.array([next((index[k] for k in own if k in index), np.nan) for own in keys])
    for wrong in texts[np.isnan(values)]:
        expected = "one of its categories" if column.categories else "a number"
        raise UsageError(f"{path} has {wrong!r} in the column {column.name}; expected {expected}.")
    return values[codes]
