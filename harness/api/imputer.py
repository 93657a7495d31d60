"""`Imputer`: any model of tables as a transformer of scikit-learn."""

import warnings
from collections import Counter
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from ..contract.holes import second_holes
from ..contract.interfaces import Model
from ..contract.queries import PREDICT, SAMPLE
from ..errors import UsageError
from ..kinds.series.loading import in_order
from ..kinds.series.new_steps import StepFiller
from ..kinds.series.series import Series
from ..kinds.series.trends import with_room_for_trends
from ..kinds.tables.loading import load
from ..kinds.tables.new_rows import Batch, KeptSchema
from ..kinds.tables.reading import Reading
from ..kinds.tables.row_filler import RowFiller
from ..kinds.tables.stating import read_schema
from ..kinds.tables.table import Table
from ..running import entrants
from ..running.fitting import Lesson
from ..running.request import Models, Plugins, Request
from ..running.runner import Runner
from ..support.files.names import some
from ..support.seeding import globals_restored

GUESSING_MODEL, GENERAL_MODEL = "stacked", "gaussian"  # the first neither draws nor knows time
KEPT_KEYS = "decimal", "time", "by", "time_format", "time_zone"  # of a schema, besides its columns


class Imputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """A transformer of scikit-learn that learns a model of a table, and fills the gaps of new rows.

    It takes a DataFrame of numbers and categories, or an array, and returns the same.

    Args:
        model: A name from `harness list`, or a subclass of `Model`. By default `stacked`, and
            for a draw or a series `gaussian`.
        options: Values for the model's options, by their names.
        schema: What the columns are, as a dict or the path of a TOML file. The rest is inferred.
            With `time` or `by`, the rows are a series.
        draw: True to fill with one random draw, in place of the best guess.
        add_indicator: True to append a column of flags for each one that had gaps in training.
        random_state: A seed or a NumPy generator. With None, each fit is different.

    Attributes:
        model_: The fitted model.
        schema_: All that was stated or inferred about the columns, as `schema=` takes it.
    """

    def __init__(
        self,
        model: str | type[Model] | None = None,
        options: Mapping[str, Any] | None = None,
        schema: str | Path | Mapping[str, Any] | None = None,
        draw: bool = False,
        add_indicator: bool = False,
        random_state: Any = 0,
    ) -> None:
        self.model = model
        self.options = options
        self.schema = schema
        self.draw = draw
        self.add_indicator = add_indicator
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Infer the schema of these rows, and fit the model to all of them. `y` is ignored."""
        frame = _as_frame(X)
        loaded = load(frame, self._reading(), fewest=1)
        train, seed = loaded.table[loaded.table.observed.any(1)], _seed_of(self.random_state)
        self._filler: RowFiller | StepFiller
        with globals_restored():
            if loaded.schema.time or loaded.schema.by:
                loaded = (ordered := with_room_for_trends(in_order(loaded))).loaded
                self.model_ = self._fitted_model(ordered.parts[0].series, seed)
                self._filler = StepFiller(self.model_, loaded.schema, seed, self.draw)
            else:
                self.model_ = self._fitted_model(train, seed)
                self._filler = RowFiller(self.model_, train, seed, self.draw)
        validate_data(self, X, skip_check_array=True)
        self._kept, fields = KeptSchema(loaded), loaded.schema.columns
        self._headings = frame.columns if isinstance(X, pd.DataFrame) else None
        self._flagged = [name for name in fields if self.add_indicator and loaded.gaps(name).any()]
        columns = {name: field.said() for name, field in fields.items()}
        keys = {key: said for key, said in loaded.schema.said().items() if key in KEPT_KEYS}
        self.schema_ = msgspec.to_builtins(keys | {"columns": columns})
        return self

    def transform(self, X: Any) -> Any:
        """Return a copy of these rows with their gaps filled, and the columns in training order."""
        check_is_fitted(self)
        frame, by_name = _as_frame(X), isinstance(X, pd.DataFrame) and self._headings is not None
        if by_name:
            frame = _in_order(frame, self._headings)
        else:
            validate_data(self, X, reset=False, skip_check_array=True)
        batch = self._kept.read(frame)
        self._warn_about(batch)
        filler = self._filler
        complete = partial(filler, frame) if isinstance(filler, StepFiller) else filler
        filled = self._kept.filled(batch, complete)
        flags = np.array([batch.gaps[name] for name in self._flagged]).T
        if not by_name:
            return np.hstack([filled.to_numpy(), flags]) if self._flagged else np.array(filled)
        if self._flagged:
            filled = pd.concat([filled, pd.DataFrame(flags, filled.index)], axis=1)
            return filled.set_axis(self.get_feature_names_out(), axis=1)
        return filled

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        """Return the names of the columns that `transform` returns."""
        names = super().get_feature_names_out(input_features)
        pairs = zip(names, self._kept.schema.columns, strict=True)
        flags = [f"missingindicator_{name}" for name, own in pairs if own in self._flagged]
        return np.array([*names, *flags], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _reading(self) -> Reading:
        """Return the stated schema with no line skipped, since here every row is a record."""
        stated = read_schema(str(self.schema) if isinstance(self.schema, Path) else self.schema)
        return Reading(schema=msgspec.to_builtins(stated.but(skip=())))

    def _fitted_model(self, train: Table, seed: int) -> Model:
        is_general = self.draw or isinstance(train, Series)
        chosen = self.model or (GENERAL_MODEL if is_general else GUESSING_MODEL)
        request = Request([Models, Plugins], model=chosen, options=self.options).single()
        runner, models = Runner(request.part(Plugins)), request.part(Models)
        ((name, choices),) = entrants.options_by_model(runner, models.model, models.options).items()
        try:
            entrant = entrants.the_one(entrants.entrants_for(runner, name, choices, "cpu", train))
            runner.fitter.offer(entrant, train, seed)
        except UsageError as error:
            raise UsageError(f"{name} cannot fill this table: {error}") from error
        entrants.check_options_are_used(models.options, [entrant])
        purpose, needs = ("draw=True", [SAMPLE]) if self.draw else ("filling", [SAMPLE, PREDICT])
        if reason := entrants.lacking([runner.fitter.class_of(entrant)], name, purpose, needs):
            raise UsageError(reason)
        return runner.fitter.train(entrant, Lesson(train, second_holes(train), seed)).model

    def _warn_about(self, batch: Batch) -> None:
        for name, unseen in batch.unseen.items():
            warnings.warn(
                f"The column {name} has categories that were not seen in training: "
                f"{some(list(map(repr, unseen)), 10)}. They are kept, and unknown to the model.",
                stacklevel=4,
            )
        for name, field in self._kept.schema.columns.items():
            if field.reason and not self._kept.fills(name) and batch.gaps[name].any():
                warnings.warn(
                    f"Gaps stay in the column {name}, which is not modelled ({field.reason}). "
                    "A schema can state its kind.",
                    stacklevel=4,
                )


def _as_frame(rows: Any) -> pd.DataFrame:
    """Return a DataFrame as it is, and an array with the names `column 1` and so on."""
    if isinstance(rows, pd.DataFrame):
        if repeated := [name for name, n in Counter(map(str, rows.columns)).items() if n > 1]:
            raise UsageError(f"Columns are matched by name, and several are {some(repeated)}.")
        return rows
    array = check_array(rows, dtype=None, ensure_all_finite=False, estimator="Imputer")
    if array.dtype.kind == "U":  # beside texts, NumPy has made texts of a list's numbers and NaN
        array = np.asarray(rows, object)
    names = [f"column {number}" for number in range(1, array.shape[1] + 1)]
    return pd.DataFrame(array, columns=names, dtype=array.dtype)


def _in_order(frame: pd.DataFrame, headings: pd.Index) -> pd.DataFrame:
    """Return the rows with the columns of the training rows, which must be all that they have."""
    if frame.columns.equals(headings):
        return frame
    problems = [
        f"{what} {some(list(map(str, names)), 10)}"
        for what, names in [
            ("lack", headings.difference(frame.columns, sort=False)),
            ("also have", frame.columns.difference(headings, sort=False)),
        ]
        if len(names)
    ]
    if problems:
        raise UsageError(f"These rows need the columns seen in fit. They {' and '.join(problems)}.")
    return frame[headings]


def _seed_of(random_state: Any) -> int:
    if isinstance(random_state, int | np.integer):
        return int(random_state)
    source = np.random.default_rng() if random_state is None else random_state
    if not isinstance(source, np.random.Generator | np.random.RandomState):
        raise UsageError(f"random_state must be an integer, a generator or None, not {source!r}.")
    return int.from_bytes(source.bytes(7))
