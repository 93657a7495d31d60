"""The public names, which `harness` offers as its own."""

from typing import TYPE_CHECKING

from ..contract.answers import Answers
from ..contract.cases import Cases, Outcome, Round, Setting
from ..contract.checks import checked_array, checked_distributions, checked_levels
from ..contract.completions import Completions
from ..contract.context import Context
from ..contract.examinee import Examinee
from ..contract.examples import Corruption, Examples, Mask, chunk_size
from ..contract.figures import Boxes, Curves, Figure, Gallery, Points, mosaic, png
from ..contract.fillable import Fillable
from ..contract.filler import Gaps
from ..contract.holes import second_holes
from ..contract.hooks import hookimpl
from ..contract.interfaces import Dataset, Model, Task
from ..contract.metrics import Metric, Score
from ..contract.queries import IMPUTE, LOG_LIKELIHOOD, LOG_PROB, PREDICT, SAMPLE, Query
from ..contract.readers import Found, Input, Reader
from ..contract.splits import Split
from ..errors import AnswerError, UsageError, WorkerError
from ..kinds.fields import Fields, NoisyFields, Pyramids
from ..kinds.images.images import Images, tiles_of
from ..kinds.networks import Marginals, Networks, exact_marginals, spatial_parents
from ..kinds.series.series import Series
from ..kinds.tables.column import Column
from ..kinds.tables.pooling import pool_estimates
from ..kinds.tables.scales import Scales
from ..kinds.tables.table import Table
from ..results.records import Record
from ..results.records import read_all as read_records
from ..support.files.idx import read_idx
from ..support.folders import cache_dir, data_dir
from ..support.hashing import digest
from .functions import fill, fit, read_answers, read_table, run
from .pooling import pool

if TYPE_CHECKING:
    from .imputer import Imputer
else:
    # Imputer loads scikit-learn and pandas, which the other names do without.
    def __getattr__(name: str) -> object:
        if name != "Imputer":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from .imputer import Imputer

        return Imputer


__all__ = [
    "IMPUTE",
    "LOG_LIKELIHOOD",
    "LOG_PROB",
    "PREDICT",
    "SAMPLE",
    "AnswerError",
    "Answers",
    "Boxes",
    "Cases",
    "Column",
    "Completions",
    "Context",
    "Corruption",
    "Curves",
    "Dataset",
    "Examinee",
    "Examples",
    "Fields",
    "Figure",
    "Fillable",
    "Found",
    "Gallery",
    "Gaps",
    "Images",
    "Imputer",
    "Input",
    "Marginals",
    "Mask",
    "Metric",
    "Model",
    "Networks",
    "NoisyFields",
    "Outcome",
    "Points",
    "Pyramids",
    "Query",
    "Reader",
    "Record",
    "Round",
    "Scales",
    "Score",
    "Series",
    "Setting",
    "Split",
    "Table",
    "Task",
    "UsageError",
    "WorkerError",
    "cache_dir",
    "checked_array",
    "checked_distributions",
    "checked_levels",
    "chunk_size",
    "data_dir",
    "digest",
    "exact_marginals",
    "fill",
    "fit",
    "hookimpl",
    "mosaic",
    "png",
    "pool",
    "pool_estimates",
    "read_answers",
    "read_idx",
    "read_records",
    "read_table",
    "run",
    "second_holes",
    "spatial_parents",
    "tiles_of",
]
