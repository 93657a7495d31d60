"""The three things that a plugin can be: a model, a dataset or a task."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from ..errors import UsageError
from .cases import Cases, Outcome, Setting
from .completions import CALLS, Completions
from .context import Context
from .examinee import Examinee, Report
from .examples import chunk_size
from .options import Configurable
from .queries import Query


class Model(Configurable):
    """The base of every model. It learns in `fit`, and answers the queries that it defines.

    A model of images or tables defines any of `sample(data, draws, ctx)`, `predict(data, ctx)` and
    `log_prob(data, ctx)`. `impute(train, count, ctx)` completes the training data, each time under
    other parameters. With `save(folder)` and `load(folder)` a fit is kept and reused, and
    `figures(ctx)` returns named Pillow images for `harness inspect`.

    Args:
        options: Values for its options, which are its public fields with a type and a default.

    Attributes:
        handles: The kinds of data that it takes: `(Images, Table)`. By default, images, fields
            and networks.
        query_options: The options that `fit` never reads. A stored fit serves all their values.
        reference: True if it computes the very answer that a task scores against. Its row is
            shown for comparison, and has no rank.
    """

    handles: ClassVar[tuple[type, ...]] = ()
    query_options: ClassVar[tuple[str, ...]] = ()
    reference: ClassVar[bool] = False

    def accept(self, inputs: Any, /) -> None:
        """Raise `UsageError` to decline data of this kind, before any work starts."""

    def fit(self, train: Any, ctx: Context, /) -> None:
        """Learn from the training data. Not called where the task has none."""


class Dataset(Configurable, ABC):
    """The base of every dataset that has a name.

    Args:
        options: Values for its options, taken from the placeholders of its name.

    Attributes:
        public: True if records, which get published, may hold pictures of its examples.
    """

    public: ClassVar[bool] = False

    @abstractmethod
    def load(self, ctx: Context) -> Any:
        """Return the training and the test `Split`, or one `Split` if there is no test part.

        A path or a DataFrame will do too, and is read as a user's own would be. `ctx.rng` is the
        same in every run.
        """


class Task(Configurable, ABC):
    """The base of every task. It makes cases, and defines `score` or `evaluate` for the answers.

    Args:
        options: Values for its options, taken from the placeholders of its name.

    Attributes:
        version: Raise it when scores stop being comparable with earlier ones.
        uses_dataset: False for a task that makes its own data.
        corrupts_training: False for a task that always trains on the data as it is.
        handles: The kinds of dataset that it takes, as a model names them.
        needs: The queries of which a model must offer at least one.
        rank_by: The metric that ranks its boards.
    """

    version: ClassVar[int] = 1
    uses_dataset: ClassVar[bool] = True
    corrupts_training: ClassVar[bool] = True
    handles: ClassVar[tuple[type, ...]] = ()
    needs: ClassVar[tuple[Query, ...]]
    rank_by: ClassVar[str]

    @abstractmethod
    def prepare(self, setting: Setting) -> Cases[Any]:
        """Build the cases, or raise `UsageError`. Also called to plan a run, so keep it cheap."""

    def evaluate(self, cases: Cases[Any], model: Examinee) -> Outcome:
        """Ask the model about the cases, and score its answers. Keep no state.

        By default, the model completes what each round shows, and `score` gets the result.
        """
        return self.score(cases, _completions(cases, model), model.report)

    def score(self, cases: Cases[Any], chunks: Iterable[Completions], report: Report) -> Outcome:
        """Score completions of the examples shown, wherever they were made. Keep no state.

        The chunks come in order, round after round. `report` is as `Examinee.report`.
        """
        raise UsageError(f"{type(self).__name__} must define evaluate() or score().")


def _completions(cases: Cases[Any], first: Examinee) -> Iterator[Completions]:
    for number, one in enumerate(cases.rounds):
        model = first.refit(one.train, one.corruption) if number else first
        for rows in model.chunks(len(one.shown), "completing", chunk_size(one.shown)):
            answers = model.complete(one.shown[rows], cases.protocol["draws"], CALLS)
            yield replace(answers, round=number, rows=rows)


def check_handled(plugins: Sequence[Any], examples: Any) -> int:
    """Return which of some models or tasks takes this kind of data, or raise `UsageError`.

    One that names the very kind comes before one that names a kind from which it derives.
    """
    for kind in type(examples).__mro__:
        for place, plugin in enumerate(plugins):
            if kind in plugin.handles:
                return place
    for place, plugin in enumerate(plugins):
        if not plugin.handles and getattr(examples, "by_default", True):
            return place
    name = type(examples).__name__
    if kinds := [kind.__name__ for plugin in plugins for kind in plugin.handles]:
        raise UsageError(f"It takes {' and '.join(kinds)}, not {name}.")
    raise UsageError(f"It does not name {name} in its `handles`.")
