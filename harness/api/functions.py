"""The functions that run models. Their keywords are the fields of a request.

Each imports the code that does its work when it is called, since every plugin loads this module.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from ..contract.answers import Answers
from ..contract.interfaces import Model
from ..contract.readers import Input
from ..errors import UsageError, unknown
from ..filling.request import FILL, Filling
from ..kinds.tables.column import Column
from ..kinds.tables.files import TableReader, source_of
from ..kinds.tables.table import Table
from ..results import answers
from ..results.records import Record
from ..running.request import (
    RUN,
    Models,
    Output,
    Problems,
    ReadsData,
    Request,
    Workers,
    is_frame,
    names_in,
)
from .keywords import takes

AnyModel = str | type[Model]

FIT = (Models, Problems, Workers)
INSPECT = (*FIT, Output)


@takes(RUN)
def run(
    model: AnyModel | Sequence[AnyModel] | None = None,
    task: str | Sequence[str] | None = None,
    **keywords: Any,
) -> list[Record]:
    """Fit models, score them on tasks and return a record for each run, as `harness run` does.

    `model`, `task`, `dataset`, `train_on` and `seed` each take one value or a list, and every
    combination runs. A mistake in the call raises `UsageError` before any work starts. A model that
    fails gives a record whose `status` is "failed".

    Args:
        model: A name, or a subclass of `Model`. For a class, `jobs` is 0 by default.
        task: A name.
    """
    from ..running.sweep import sweep

    return sweep(Request(RUN, model=model, task=task, **keywords))[0]


@takes(FIT)
def fit(model: AnyModel, task: str, **keywords: Any) -> Model:
    """Return the model as `run` would fit it. A fit that a run has stored is reused.

    A model with `save` and `load` is fitted in a worker, and any other in this process. One that
    fails raises `WorkerError`.

    Args:
        model: A name, or a subclass of `Model`.
        task: The task whose training data it learns from.
    """
    from ..running import inspection

    request = Request(FIT, model=model, task=task, **keywords).single()
    return inspection.fitted(request.part(Models), request.part(Problems), request.part(Workers))


def inspect(**keywords: Any) -> list[Path]:
    """Draw what a model has learned, as `harness inspect` does, and return the pictures' paths."""
    from ..running import inspection

    request = Request(INSPECT, **keywords).single()
    models, problems, workers = request.part(Models), request.part(Problems), request.part(Workers)
    return inspection.inspect(models, problems, workers, request.part(Output).out)


@takes(FILL)
def fill(
    path: Any,
    model: AnyModel | Sequence[AnyModel] | None = None,
    out: Path | str | None = None,
    **keywords: Any,
) -> Any:
    """Learn from incomplete data and fill its holes, as `harness fill` does.

    Returns the folders and files that it made. For a DataFrame it writes nothing, and returns
    DataFrames by the names of those folders. A model that fails raises `WorkerError`.

    Args:
        path: A table, an array, a picture, a folder or zip of them, or a DataFrame.
        model: A name or a subclass of `Model`, or several to choose from. By default, two.
        out: A folder outside `path`. No file is overwritten.
    """
    from ..filling import command

    if is_frame(path) != (out is None):
        raise UsageError("Give `out` for files, and none for a DataFrame.")
    request = Request(FILL, model=model, **keywords)
    parts = request.part(Models), request.part(Filling), request.part(Workers)
    if isinstance(path, list | tuple) or len(parts[1].seed) > 1:
        raise UsageError("Give one path and one seed here.")
    if out is None:
        return command.fill_frame(_input(path), *parts)
    return command.fill(_input(path), *parts, Path(out))


def read_table(source: Any, **keywords: Any) -> Table:
    """Read a table as `harness run` does, for a dataset plugin or a model of your own.

    Args:
        source: The path of a file, or a DataFrame.
        keywords: `schema`, `ignore`, `category` and `missing_value`, as `run` takes them.
    """
    from ..kinds.tables.loading import load  # it loads pandas

    given, known = Request([ReadsData], **keywords).reading, {*names_in([TableReader])} - {"test"}
    for name in sorted(given.keys() - known):
        raise unknown("key", name, known)
    return load(source_of(_input(source)), TableReader.of(given), keeps_empty=True).table


def read_answers(record: Record, folder: Path | str = "results") -> Answers:
    """Read the answers that a run kept with `--keep-answers`.

    Args:
        record: The run's record.
        folder: The folder that it ran into.
    """
    kept = answers.read(record, folder)
    return replace(kept, columns=msgspec.convert(kept.columns, tuple[Column, ...]))


def _input(source: Any) -> Input:
    return Input("dataframe", source) if is_frame(source) else Input(str(source))
