"""The checks. Each is named for the property that it guards, and takes a `Subject`."""

import contextlib
import copy
import dataclasses
import math
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..contract.context import Context
from ..contract.examples import MOST_PER_CHUNK, Examples, as_given_to
from ..contract.interfaces import Model
from ..contract.queries import IMPUTE, LOG_PROB, PREDICT, SAMPLE
from ..support import seeding
from .subject import CheckFailed, NotApplicable, Subject, blamed_on
from .trials import USUAL_QUERIES, Call, Trial

ROUNDING = 1e-4  # single precision, summed in another order
NATS_OF_ROUNDING = 0.01  # over a whole image
RELATIVE_ROUNDING = 1e-5
MOST_NORMALISATION_IMAGES = 2000
COPIES, SEEDS = 32, 12
MOST_VARIANCE_RATIO = 5  # independent draws exceed it less than once in a million
KNOWN_ROWS, BLANK_ROWS, IMPUTATIONS = 30, 300, 24
LEAST_SHARED_RATIO = 2.5  # chance gives about 1, and bootstrap refits about 20
COMPARED_DRAWS = 32
NEGLIGIBLE_DISTANCE = 0.05  # in deviations, on average over the hidden values
MOST_CHANCE_RATIO = 2  # of a distance between two answers to the one that chance gives


def answers_are_valid(subject: Subject) -> None:
    """The model fits, and each answer has the right shape, type and range."""
    for _, model, call in subject.calls():
        subject.ask(model, call)
        if (batch := _batch_of(call)) is not None:
            with _given("a batch of one example"):
                subject.ask(model, call.on(batch[:1]))


def nothing_observed(subject: Subject) -> None:
    """Examples with every value hidden get a valid answer."""
    for _, model, call in _completing_calls(subject):
        with _given("examples with no observed value"):
            subject.ask(model, call.on(call.inputs[0].keep(np.False_)))


def everything_observed(subject: Subject) -> None:
    """Examples with no value hidden get a valid answer."""
    for _, model, call in _completing_calls(subject):
        with _given("examples with no hidden value"):
            subject.ask(model, call.on(call.inputs[0].holding(call.inputs[0].values)))


def same_seed_same_answer(subject: Subject) -> None:
    """One instance, asked twice with the same seed, answers alike."""
    for _, model, call in subject.calls():
        first = subject.ask(model, call)
        subject.ask(model, call, seed=1)
        if not _alike(first, subject.ask(model, call)):
            raise CheckFailed(
                f"{call} gave two answers for one seed. Take random numbers from the ctx.rng of "
                "each call, and keep no generator or other state from one call to the next."
            )


def same_seed_same_fit(subject: Subject) -> None:
    """Two fits with the same seed answer alike."""
    for trial in _trained(subject):
        if call := _difference(subject, trial, subject.fit(trial)):
            raise CheckFailed(
                f"Two fits with one seed differ in {call}. Take the random numbers of fit() from "
                "ctx.rng, and keep nothing in class attributes or globals."
            )


def draws_follow_the_seed(subject: Subject) -> None:
    """Another seed gives other draws. Scores rely on two calls being independent."""
    varied = False
    for _, model, call in _completing_calls(subject, SAMPLE.method):
        blank = call.on(call.inputs[0].keep(np.False_))
        first, *others = (subject.ask(model, blank, seed) for seed in range(4))
        if not all(_alike(first, other) for other in others):
            varied = True
        elif (first != first[0]).any():
            raise CheckFailed(
                f"{call} gave the same draws for every seed. Take random numbers from ctx.rng, "
                "not from a generator with a fixed seed."
            )
    if not varied:
        raise NotApplicable("all of the model's draws are the same")


def examples_get_their_own_noise(subject: Subject) -> None:
    """Copies of one example in a batch get independent draws. Intervals rely on that."""
    varied = False
    for _, model, call in _completing_calls(subject, SAMPLE.method):
        copies = call.inputs[0][np.zeros(COPIES, int)].keep(np.False_)
        asked = Call(call.query, (copies, 1))
        draws = np.concatenate([subject.ask(model, asked, seed) for seed in range(SEEDS)])
        between, within = _variances(draws.reshape(SEEDS, COPIES, -1))
        varied |= within > 0
        if between > MOST_VARIANCE_RATIO * within:
            raise CheckFailed(
                f"{call} shares random numbers among the examples of a batch. Draw them in a shape "
                "that has the batch's axis: (draws, len(images), ...)."
            )
    if not varied:
        raise NotApplicable("all of the model's draws are the same")


def independent_of_the_batch(subject: Subject) -> None:
    """With seed, size and position fixed, an answer does not change with the other examples."""
    compared = False
    for _, model, call in subject.calls():
        batch = _batch_of(call)
        if batch is None or len(batch) < 3:
            continue
        if len(getattr(batch, "values", batch)) != len(batch):
            continue  # its examples lie end to end, so other examples would move this one
        answer, count = subject.ask(model, call), len(batch)
        for kept in 0, count - 1:
            rows = np.full(count, (kept + 1) % count)
            rows[kept] = kept
            other = subject.ask(model, call.on(batch[rows]))
            before, after = (_part(one, kept, count) for one in (answer, other))
            compared |= bool(before)
            if not _alike(before, after):
                same_seed_same_answer(subject)  # the likelier cause, if it fails too
                raise CheckFailed(
                    f"The answer of {call} for one example changed with the others in its batch. "
                    "Use no statistic of the batch (is batch normalisation in training mode?), and "
                    "draw random numbers for every value, not for the hidden ones only."
                )
    if not compared:
        raise NotApplicable("the model's inputs are not batches that an index array can rearrange")


def inputs_are_left_unchanged(subject: Subject) -> None:
    """Neither fit() nor a query writes into the arrays that it is given."""

    def require_unchanged(method: object, given: Any, original: Any) -> None:
        if not _alike(given, original, tolerance=0):
            raise CheckFailed(
                f"{method} changed its input. Work on a copy: torch.from_numpy and "
                "torch.as_tensor share memory with the array, torch.tensor does not."
            )

    for trial in subject.trials:
        train = copy.deepcopy(trial.cases.train)
        model = subject.fit(trial, lambda _: train)  # noqa: B023
        require_unchanged("fit()", train, trial.cases.train)
        for call in trial.calls:
            inputs = tuple(as_given_to(model, one) for one in call.inputs)
            given, ctx = copy.deepcopy(inputs), Context(seeding.generator(), trial.entrant.device)
            with blamed_on(str(call)):
                getattr(model, call.query.method)(*given, ctx)
            require_unchanged(call, given, inputs)


def independent_of_units(subject: Subject) -> None:
    """Other offsets and units of the data change an answer no more than chance does.

    Rounding can send a sound fit another way. So the yardstick is a fit with another seed to the
    same examples in reverse order, and draws are compared as sorted sets.
    """
    completing = dict.fromkeys(trial for trial, _, _ in _completing_calls(subject))
    conversions = {trial: found for trial in completing if (found := _in_other_units(trial))}
    if not conversions:
        raise NotApplicable("the model's data has no units")
    for trial, (converted, convert_back) in conversions.items():
        train, fitted = trial.cases.train, subject.fitted(trial)
        with _given("numbers with a large offset, or in other units"):
            other = _fit_to(subject, trial, converted)
            found = [convert_back(one) for one in _completions(subject, other, converted)]
        usual = _completions(subject, fitted, train)
        if (distance := _distance(train, usual, found)) <= NEGLIGIBLE_DISTANCE:
            continue
        again = _completions(subject, _fit_to(subject, trial, train[::-1], seed=1), train, seed=1)
        chance = _distance(train, usual, again)
        if distance > NEGLIGIBLE_DISTANCE + MOST_CHANCE_RATIO * chance:
            raise CheckFailed(
                f"Other offsets and units moved the answers by {distance:.2f} standard deviations, "
                f"and another seed by {chance:.2f}. Standardise each column in double precision "
                "before anything else, and convert the answer back in double precision too."
            )


def imputations_share_their_parameters(subject: Subject) -> None:
    """Each completion from impute() has parameters of its own, which all its rows share.

    With few known rows the parameters are in doubt, so many blank ones must rise and fall together.
    """
    completing = dict.fromkeys(trial for trial, _, _ in _completing_calls(subject))
    if not (trials := [one for one in completing if IMPUTE.offered_by(subject.fitted(one))]):
        raise NotApplicable("there is no impute() to test")
    for trial in trials:
        blank = math.ceil(BLANK_ROWS / len(trial.cases.train[:1].values))  # of examples
        train = trial.cases.train[np.resize(np.arange(KNOWN_ROWS), KNOWN_ROWS + blank)]
        known, observed = len(train[:KNOWN_ROWS].values), train.observed.copy()
        observed[known:] = False
        call = Call(IMPUTE, (train := train.keep(observed), IMPUTATIONS))
        model = _fit_to(subject, trial, train)
        if not _alike(draws := subject.ask(model, call), subject.ask(model, call)):
            raise CheckFailed("impute() gave two answers for one seed. Use ctx.rng, and no state.")
        between, within = _variances(draws[:, known:])
        if between <= LEAST_SHARED_RATIO * within:
            raise CheckFailed(
                "The rows of a completion from impute() do not vary together, so pooled intervals "
                "would be too narrow. Draw the parameters once for each completion, as a refit to "
                "a bootstrap sample does, or remove the method and the harness will do that."
            )


def log_prob_is_normalised(subject: Subject) -> None:
    """An all-hidden image has probability 1, and summing over a pixel equals hiding it.

    Together, along an order of the pixels, these make the probabilities of images sum to 1.
    """
    for _, model, call in _completing_calls(subject, LOG_PROB.method):
        hidden, revealed = _reveal_in_turn(call.inputs[0][:1])
        without, terms = (_in_chunks(subject, model, call.on(one)) for one in (hidden, revealed))
        summed = np.logaddexp.reduce(terms.reshape(len(hidden), -1), axis=1)
        excess = np.cumsum([without[0], *(summed - without)])
        if abs(without[0]) > NATS_OF_ROUNDING:
            raise CheckFailed(
                f"log_prob() of an image with no observed pixel is {without[0]:.3g}, not 0. "
                "Sum the hidden pixels out; do not score their placeholder values."
            )
        if abs(excess).max() > NATS_OF_ROUNDING + RELATIVE_ROUNDING * abs(summed).max():
            raise CheckFailed(
                f"log_prob() is {abs(excess).max():.3g} nats from normalised: the sum over the "
                "levels of a pixel differs from hiding it. Return the natural logarithm of a "
                "normalised probability, or remove the method if it is a bound or an estimate."
            )


def stored_and_loaded_alike(subject: Subject) -> None:
    """A new instance that loads what save() wrote answers like the one that was fitted."""
    storing = [trial for trial in _trained(subject) if _can_be_stored(subject.fitted(trial))]
    if not storing:
        raise NotApplicable("the model has no save() and load()")
    for trial in storing:
        fitted: Any = subject.fitted(trial)
        fresh: Any = subject.create(trial.entrant)
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch, "saved")
            folder.mkdir()
            with blamed_on("save()"):
                fitted.save(folder)
            with blamed_on("load()"):
                fresh.load(folder.rename(folder.with_name("moved")))  # as the cache does
            with _given("a model restored by load()"):
                call = _difference(subject, trial, fresh)
        if call:
            raise CheckFailed(
                f"{call} answers differently after save() and load(). Store all that fit() sets, "
                "at full precision."
            )


CHECKS: tuple[Callable[[Subject], None], ...] = (
    answers_are_valid,
    nothing_observed,
    everything_observed,
    same_seed_same_answer,
    same_seed_same_fit,
    draws_follow_the_seed,
    examples_get_their_own_noise,
    independent_of_the_batch,
    inputs_are_left_unchanged,
    independent_of_units,
    imputations_share_their_parameters,
    log_prob_is_normalised,
    stored_and_loaded_alike,
)


@contextlib.contextmanager
def _given(case: str) -> Iterator[None]:
    try:
        yield
    except CheckFailed as error:
        raise CheckFailed(f"Handle {case}: {error}") from error


def _completing_calls(
    subject: Subject, method: str | None = None
) -> list[tuple[Trial, Model, Call]]:
    found = [
        (trial, model, call)
        for trial, model, call in subject.calls()
        if call.query in USUAL_QUERIES and method in (None, call.query.method)
    ]
    if not found:
        raise NotApplicable(
            f"there is no {method}() to test" if method else "it completes no examples"
        )
    return found


def _trained(subject: Subject) -> list[Trial]:
    if found := [trial for trial in subject.trials if trial.cases.train is not None]:
        return found
    raise NotApplicable("the model is not fitted")


def _variances(draws: NDArray[Any]) -> tuple[float, float]:
    """Analyse the variance of (draw, example, ...): between the draws, and within one.

    The two are equal on average where the examples of a draw share no randomness.
    """
    draws = draws / draws.std((0, 1)).clip(1e-9)  # or a table's widest column would decide
    between = draws.shape[1] * draws.mean(1).var(0, ddof=1).sum()
    return between, draws.var(1, ddof=1).mean(0).sum()


def _can_be_stored(model: Model) -> bool:
    lacking = [method for method in ("save", "load") if not hasattr(model, method)]
    if len(lacking) == 1:
        raise CheckFailed(f"Define {lacking[0]}(folder) too: a fit is kept only with both methods.")
    return not lacking


def _difference(subject: Subject, trial: Trial, other: Model) -> Call | None:
    """Return the first call that another instance answers unlike the fitted one."""
    for call in trial.calls:
        if not _alike(subject.ask(subject.fitted(trial), call), subject.ask(other, call)):
            same_seed_same_answer(subject)  # the likelier cause, if it fails too
            return call
    return None


def _in_other_units(trial: Trial) -> Any:
    return isinstance(train := trial.cases.train, Examples) and train.in_other_units()


def _fit_to(subject: Subject, trial: Trial, train: Any, seed: int = 0) -> Model:
    return subject.fit(trial, lambda _: copy.deepcopy(train), seed)


def _completions(subject: Subject, model: Model, batch: Any, seed: int = 0) -> list[NDArray[Any]]:
    """Return the model's prediction and its sorted draws, of which it may offer only one."""
    found = []
    if PREDICT.offered_by(model):
        found.append(subject.ask(model, Call(PREDICT, (batch,)), seed))
    if SAMPLE.offered_by(model):
        found.append(np.sort(subject.ask(model, Call(SAMPLE, (batch, COMPARED_DRAWS)), seed), 0))
    return found


def _distance(batch: Any, some: list[NDArray[Any]], others: list[NDArray[Any]]) -> float:
    """Return the mean distance over the hidden values, for the query where it is largest."""
    pairs = zip(some, others, strict=True)
    return max(batch.distances(*pair)[..., ~batch.observed].mean() for pair in pairs)


def _in_chunks(subject: Subject, model: Model, call: Call) -> NDArray[Any]:
    batch = call.inputs[0]
    chunks = (
        batch[start : start + MOST_PER_CHUNK] for start in range(0, len(batch), MOST_PER_CHUNK)
    )
    return np.concatenate([subject.ask(model, call.on(chunk)) for chunk in chunks])


def _batch_of(call: Call) -> Any:
    """Return the first input, if it can be indexed like an array. Not every type can be."""
    try:
        return call.inputs[0][np.arange(len(call.inputs[0]))]
    except (TypeError, IndexError, KeyError):
        return None


def _reveal_in_turn(image: Any) -> tuple[Examples, Examples]:
    """Return stages of an example as its values appear, and each stage with each next value."""
    shape, size, levels = image.values.shape[1:], image.values.size, image.choices
    turn = seeding.generator("order").permutation(size)
    count = min(size, max(MOST_NORMALISATION_IMAGES // levels, 2))
    stages = np.linspace(0, size - 1, count).round()[:, None]  # (stage, pixel) from here on
    values = np.broadcast_to(image.values.ravel(), (count, size))
    hidden = image.holding(values.reshape(-1, *shape), (turn < stages).reshape(-1, *shape))
    each_level = np.where((turn == stages)[:, None], np.arange(levels)[:, None], values[:, None])
    observed = (turn <= stages).repeat(levels, axis=0)
    return hidden, image.holding(each_level.reshape(-1, *shape), observed.reshape(-1, *shape))


def _arrays(value: Any) -> list[NDArray[Any]]:
    """Return the numbers in an array, or in data classes, mappings and sequences of arrays."""
    if dataclasses.is_dataclass(value):
        value = [getattr(value, field.name) for field in dataclasses.fields(value)]
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [array for item in value for array in _arrays(item)]
    array = np.asarray(value)
    return [array] if array.dtype.kind in "biuf" else []


def _part(answer: Any, example: int, count: int) -> list[NDArray[Any]]:
    arrays = (array for array in _arrays(answer) if count in array.shape)
    return [array.take(example, array.shape.index(count)) for array in arrays]


def _alike(first: Any, second: Any, tolerance: float = ROUNDING) -> bool:
    ours, theirs = _arrays(first), _arrays(second)
    return [one.shape for one in ours] == [one.shape for one in theirs] and all(
        np.allclose(one, other, tolerance, tolerance, equal_nan=True)
        for one, other in zip(ours, theirs, strict=True)
    )
