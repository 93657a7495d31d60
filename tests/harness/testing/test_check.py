"""Each check passes a sound model, and catches one with the fault that it guards against."""

from typing import ClassVar

import numpy as np
import pytest
from sklearn.impute import KNNImputer

import harness
from harness.testing import CHECKS, CheckFailed, NotApplicable, Subject, checks

OF_TABLES = checks.independent_of_units, checks.imputations_share_their_parameters


class Sound(harness.Model):
    """Independent pixels, at a random rate that only the fit knows."""

    def fit(self, train, ctx):
        self.table = ctx.rng.dirichlet(np.full(train.levels, 5))

    def sample(self, images, draws, ctx):
        return ctx.rng.choice(images.levels, (draws, *images.values.shape), p=self.table)

    def predict(self, images, ctx):
        return np.full(images.values.shape, self.table @ np.linspace(0, 1, images.levels))

    def log_prob(self, images, ctx):
        return (np.log(self.table)[images.values] * images.observed).sum((1, 2, 3))

    def save(self, folder):
        np.save(folder / "table.npy", self.table)

    def load(self, folder):
        self.table = np.load(folder / "table.npy")


FAULTS = []


def caught_by(check, advice):
    def note(model):
        FAULTS.append(pytest.param(model, check, advice, id=model.__name__))
        return model

    return note


@caught_by(checks.answers_are_valid, r"predict\(\) returned shape")
class Transposes(Sound):
    def predict(self, images, ctx):
        return super().predict(images, ctx).swapaxes(2, 3)


@caught_by(checks.answers_are_valid, r"expected \[0, 1\]")
class AnswersInBytes(Sound):
    def sample(self, images, draws, ctx):
        return 255 * super().sample(images, draws, ctx)


@caught_by(checks.answers_are_valid, "a batch of one")
class Squeezes(Sound):
    def log_prob(self, images, ctx):
        return super().log_prob(images, ctx).squeeze()


@caught_by(checks.answers_are_valid, r"fit\(\) .* read-only \(test_check.py, line \d+\). Copy")
class WritesInPlace(Sound):
    def fit(self, train, ctx):
        train.values[~train.observed] = 1


@caught_by(checks.answers_are_valid, r"answers no query. Define .*sample\(\)")
class Misspells(harness.Model):
    def sampel(self, images, draws, ctx): ...


@caught_by(checks.nothing_observed, "no observed value: .* NaN")
class AveragesTheObserved(Sound):
    def predict(self, images, ctx):
        seen = images.observed.any((1, 2, 3), keepdims=True)
        return np.where(seen, super().predict(images, ctx), np.nan)


@caught_by(checks.everything_observed, "no hidden value: .* IndexError")
class LooksForTheHole(Sound):
    def predict(self, images, ctx):
        self.corner = np.argwhere(~images.observed)[0]
        return super().predict(images, ctx)


@caught_by(checks.same_seed_same_answer, "keep no generator")
class KeepsAGenerator(Sound):
    def fit(self, train, ctx):
        super().fit(train, ctx)
        self.ctx = ctx

    def sample(self, images, draws, ctx):
        return super().sample(images, draws, self.ctx)


@caught_by(checks.same_seed_same_fit, "Two fits")
class SharesAGenerator(Sound):
    shared: ClassVar = harness.Context(np.random.default_rng(0))

    def fit(self, train, ctx):
        super().fit(train, self.shared)


@caught_by(checks.draws_follow_the_seed, "fixed seed")
class FixesItsSeed(Sound):
    def sample(self, images, draws, ctx):
        return super().sample(images, draws, harness.Context(np.random.default_rng(0)))


@caught_by(checks.examples_get_their_own_noise, "shares random numbers")
class SharesItsNoise(Sound):
    def sample(self, images, draws, ctx):
        return super().sample(images[:1], draws, ctx).repeat(len(images), 1)


@caught_by(checks.examples_get_their_own_noise, "shares random numbers")
class SharesALatentCode(Sound):
    def sample(self, images, draws, ctx):
        return ctx.rng.random((draws, *images.values.shape)) < ctx.rng.random((draws, 1, 1, 1, 1))


@caught_by(checks.independent_of_the_batch, "statistic of the batch")
class PeeksAtNeighbours(Sound):
    def predict(self, images, ctx):
        return np.broadcast_to(images.scaled().mean(0), images.values.shape)


@caught_by(checks.independent_of_the_batch, "random numbers for every value")
class DrawsForHiddenPixelsOnly(Sound):
    def sample(self, images, draws, ctx):
        drawn = np.zeros((draws, *images.values.shape), int)
        drawn[:, ~images.observed] = ctx.rng.integers(2, size=(draws, (~images.observed).sum()))
        return drawn


@caught_by(checks.independent_of_the_batch, r"marginals\(\)")
class PoolsNetworks(harness.Model):
    def marginals(self, networks, ctx):
        exact = harness.exact_marginals(networks).probabilities
        return harness.Marginals((exact + exact.mean(0)) / 2)


def scribble(array):
    """What a tensor that shares the array's memory can do."""
    array.flags.writeable = True
    array[...] = 0


@caught_by(checks.inputs_are_left_unchanged, r"predict\(\) changed its input")
class ScribblesOnTheQuestion(Sound):
    def predict(self, images, ctx):
        scribble(images.observed)
        return super().predict(images, ctx)


@caught_by(checks.inputs_are_left_unchanged, r"fit\(\) changed its input")
class ScribblesOnTheData(Sound):
    def fit(self, train, ctx):
        scribble(train.values)
        super().fit(train, ctx)


@caught_by(checks.log_prob_is_normalised, "Sum the hidden pixels out")
class ScoresPlaceholders(Sound):
    def log_prob(self, images, ctx):
        return np.log(self.table)[images.values].sum((1, 2, 3))


@caught_by(checks.log_prob_is_normalised, "from normalised")
class FlattersItselfByAThousandth(Sound):
    def log_prob(self, images, ctx):
        return 0.999 * super().log_prob(images, ctx)


@caught_by(checks.stored_and_loaded_alike, "at full precision")
class StoresHalfPrecision(Sound):
    def save(self, folder):
        rounded = self.table.round(2)
        np.save(folder / "table.npy", rounded / rounded.sum())


@caught_by(checks.stored_and_loaded_alike, r"restored by load\(\): .* AttributeError")
class ForgetsToLoad(Sound):
    def load(self, folder): ...


@caught_by(checks.stored_and_loaded_alike, r"Define load\(folder\)")
class OnlySaves(harness.Model):
    def predict(self, images, ctx):
        return images.scaled()

    def save(self, folder): ...


class SoundOnTables(harness.Model):
    """Each number is the mean of the nearest rows, once the columns are standardised."""

    handles = (harness.Table,)

    def fit(self, train, ctx):
        self.means, self.scales = train.moments()
        self.imputer = KNNImputer(n_neighbors=10).fit(self.rows(train))

    def predict(self, table, ctx):
        values = self.means + self.scales * self.imputer.transform(self.rows(table))
        return np.where(table.whole, values.round(), values)

    def rows(self, table):
        return np.where(table.observed, (table.values - self.means) / self.scales, np.nan)


@caught_by(checks.independent_of_units, "Standardise each column")
class MeasuresInRawUnits(SoundOnTables):
    def fit(self, train, ctx):
        self.means, self.scales = 0, 1
        self.imputer = KNNImputer(n_neighbors=10).fit(self.rows(train))


@caught_by(checks.independent_of_units, "double precision")
class AnswersInSinglePrecision(SoundOnTables):
    def predict(self, table, ctx):
        return super().predict(table, ctx).astype(np.float32)


@caught_by(checks.independent_of_units, "Other offsets and units")
class AddsNoiseOfAFixedSize(SoundOnTables):
    def sample(self, table, draws, ctx):
        noise = ctx.rng.normal(0, 1, (draws, *table.values.shape))
        return self.predict(table, ctx) + noise * ~table.whole


class FollowsTheRounding(SoundOnTables):
    """As a forest with a fixed seed does: the last bits of the data send its fit another way."""

    def fit(self, train, ctx):
        rng = np.random.default_rng(list(train.values.tobytes()))
        super().fit(train[rng.integers(len(train), size=len(train))], ctx)


@pytest.mark.parametrize("model", [SoundOnTables, FollowsTheRounding])
def test_chance_is_not_blamed_on_the_units(model):
    assert statuses(Subject(model))[checks.independent_of_units] == "passed"


def statuses(subject):
    found = {}
    for check in CHECKS:
        try:
            check(subject)
            found[check] = "passed"
        except (CheckFailed, NotApplicable) as error:
            found[check] = type(error)
    return found


def not_passed(subject):
    return {check: status for check, status in statuses(subject).items() if status != "passed"}


def test_a_sound_model_passes_every_check_of_images():
    assert not_passed(Subject(Sound)) == dict.fromkeys(OF_TABLES, NotApplicable)


@pytest.mark.parametrize(("model", "check", "advice"), FAULTS)
def test_a_fault_is_caught_with_advice(model, check, advice):
    with pytest.raises(CheckFailed, match=advice):
        check(Subject(model))


def test_every_check_has_a_fault_to_catch():
    tested_apart = {checks.imputations_share_their_parameters}  # with Donors, below
    assert {fault.values[1] for fault in FAULTS} | tested_apart == set(CHECKS)


def test_unrepeatable_answers_are_not_blamed_on_the_batch():
    with pytest.raises(CheckFailed, match="keep no generator"):
        checks.independent_of_the_batch(Subject(KeepsAGenerator))


def test_a_check_with_nothing_to_test_is_not_a_pass():
    found = statuses(Subject("exact"))
    assert {check.__name__ for check in CHECKS if found[check] == "passed"} == {
        "answers_are_valid",
        "same_seed_same_answer",
        "independent_of_the_batch",
        "inputs_are_left_unchanged",
    }
    assert set(found.values()) == {"passed", NotApplicable}


class Picky(Sound):
    rows: int = 28

    def accept(self, train):
        if train.values.shape[2] != self.rows or train.levels > 2:
            raise harness.UsageError(f"it needs binary images of {self.rows} rows.")


def test_a_model_is_tried_on_what_it_accepts():
    assert [trial.name for trial in Subject(Picky).trials] == ["images of 28x28, grey, 2 levels"]
    with pytest.raises(harness.UsageError, match=r"5 rows.*--dataset"):
        checks.answers_are_valid(Subject(Picky, {"rows": 5}))


def test_a_dataset_and_a_task_can_be_named(toy):
    subject = Subject(Sound, plugins=[toy], dataset="toy", task="inpaint-3x3")
    assert not_passed(subject) == dict.fromkeys(OF_TABLES, NotApplicable)
    (trial,) = subject.trials
    assert (~trial.calls[0].inputs[0].observed).sum((1, 2, 3)).tolist() == [9] * 7
    with pytest.raises(harness.UsageError, match="cannot do marginal-dispersion"):
        checks.answers_are_valid(Subject(Sound, task="marginal-dispersion"))


def test_the_command_reports_each_check(cli, toy):
    result = cli("check", "--plugin", toy, "--model", "coin", "--set", "coin.p=0.3")
    assert result.returncode == 0
    assert "not applicable  log_prob_is_normalised" in result.stdout
    assert result.stdout.endswith("9 passed, 4 not applicable.\n")


def test_the_command_fails_a_faulty_model_and_refuses_a_bad_call(cli, plugin):
    file = plugin(
        """
        class Flat(harness.Model):
            def predict(self, images, ctx):
                return images.scaled().ravel()

        @harness.hookimpl
        def harness_models():
            return {"flat": Flat}
        """
    )
    faulty = cli("check", "--plugin", file, "--model", "flat")
    assert faulty.returncode == 1
    assert faulty.stdout.endswith("1 failed, 12 not run.\n")
    misspelt = cli("check", "--plugin", file, "--model", "flat", "--set", "p=1")
    assert (misspelt.returncode, misspelt.stdout) == (2, "")
    assert "Unknown flat option 'p'" in misspelt.stderr


class Donors(harness.Model):
    """Each cell copies a known one of its column. `sharing` says who shares a set of donors."""

    handles = (harness.Table,)
    sharing: str = "completion"

    def fit(self, train, ctx):
        pairs = zip(train.values.T, train.observed.T, strict=True)
        self.known = [values[seen] for values, seen in pairs]

    def sample(self, table, draws, ctx):
        return np.stack([ctx.rng.choice(one, (draws, len(table))) for one in self.known], -1)

    def impute(self, train, count, ctx):
        def column(known):
            sets = ctx.rng.choice(known, (count, len(known)))
            chosen = {
                "completion": np.arange(count)[:, None],
                "row": ctx.rng.integers(count, size=(count, len(train))),
                "all": 0,
            }
            return sets[
                chosen[self.sharing], ctx.rng.integers(len(known), size=(count, len(train)))
            ]

        return np.stack(list(map(column, self.known)), -1)


def test_imputations_from_one_fit_or_from_a_fit_for_each_row_are_caught():
    checks.imputations_share_their_parameters(Subject(Donors))
    for sharing in "row", "all":
        with pytest.raises(CheckFailed, match="do not vary together"):
            checks.imputations_share_their_parameters(Subject(Donors, {"sharing": sharing}))
