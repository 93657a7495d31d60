"""The functions that run models. Their keywords are the fields of a request."""

import inspect
import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from ..contract.interfaces import Model
from ..contract.options import described, hints
from ..errors import UsageError, unknown
from ..kinds.reading import OF_TABLES
from ..kinds.tables.table import Table
from ..results.records import Record
from ..running import inspection
from ..running.request import FILL, FIT, RUN, Request, is_frame
from ..running.sweep import sweep

F = TypeVar("F", bound=Callable[..., Any])
AnyModel = str | type[Model]


def takes(names: Sequence[str]) -> Callable[[F], F]:
    """Spell out a function's `**keywords`, in its signature and at the end of its `Args:`."""

    def decorate(function: Any) -> Any:
        signature, defaults = inspect.signature(function), Request()
        *own, _ = signature.parameters.values()
        added = [name for name in names if name not in signature.parameters]
        kind = inspect.Parameter.KEYWORD_ONLY
        own += [inspect.Parameter(name, kind, default=getattr(defaults, name)) for name in added]
        function.__signature__ = signature.replace(parameters=own)
        lines = "".join(f"\n{n}: {described(hints(Request)[n]).description}" for n in added)
        function.__doc__ = inspect.cleandoc(function.__doc__ or "") + textwrap.indent(
            lines, " " * 4
        )
        return function

    return decorate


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
    return sweep(Request.of(RUN, model=model, task=task, **keywords))[0]


@takes(FIT)
def fit(model: AnyModel, task: str, **keywords: Any) -> Model:
    """Return the model as `run` would fit it. A fit that a run has stored is reused.

    A model with `save` and `load` is fitted in a worker, and any other in this process. One that
    fails raises `WorkerError`.

    Args:
        model: A name, or a subclass of `Model`.
        task: The task whose training data it learns from.
    """
    return inspection.fitted(Request.of(FIT, model=model, task=task, **keywords))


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
    from ..filling import command as filling  # it loads Pillow

    if unexpected := keywords.keys() - set(FILL):
        raise unknown("key", min(unexpected), FILL)
    if is_frame(path) != (out is None):
        raise UsageError("Give `out` for files, and none for a DataFrame.")
    request = Request.of((*FILL, "dataset"), model=model, dataset=path, **keywords)
    if len(request.dataset) > 1 or len(request.seed) > 1:
        raise UsageError("Give one path and one seed here.")
    (name,) = request.dataset
    if out is None:
        return filling.fill_frame(name, request)
    return filling.fill(name, request, Path(out))


def read_table(source: Any, **keywords: Any) -> Table:
    """Read a table as `harness run` does, for a dataset plugin or a model of your own.

    Args:
        source: The path of a file, or a DataFrame.
        keywords: `ignore`, `category` and `missing_value`, as `run` takes them.
    """
    from ..kinds.tables.loading import load  # it loads pandas
    from ..support.files.places import Place

    reading = Request.of((*OF_TABLES, "missing_value"), **keywords).reading
    return load(source if is_frame(source) else Place.of(str(source), "The path"), reading).table
