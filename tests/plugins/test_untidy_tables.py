"""Every model of tables with a wild cell, a large offset, and categories that have an order."""

import numpy as np
import pytest
from sklearn.impute import IterativeImputer
from sklearn.linear_model import LinearRegression

import harness
from harness.contract.options import declared
from harness.running.registry import Registry
from harness_plugins.baselines import Imputer
from harness_plugins.shared.fences import fences_of, tamed


class Regressions(Imputer):
    def build(self):
        return IterativeImputer(LinearRegression(), tol=0.1)


MODELS = {
    name: cls
    for name, (entry, *_) in sorted(Registry().entries["model"].items())
    for cls in entry.load_all()
    if harness.Table in cls.handles and not cls.reference
}
MODELS["adapter"] = Regressions
QUICK = {"epochs": 25, "trees": 10, "latent": 2}


def answers(name, train, asked):
    """Return the prediction and the draws that the model offers, each (answer, row, column)."""
    cls, ctx = MODELS[name], harness.Context(np.random.default_rng(0))
    model = cls(**{option: QUICK[option] for option in declared(cls) if option in QUICK})
    model.fit(train, ctx)
    examinee, found = harness.Examinee(model), []
    if examinee.offers(harness.PREDICT):
        found.append(examinee.ask(harness.PREDICT, asked)[None])
    if examinee.offers(harness.SAMPLE):
        found.append(examinee.ask(harness.SAMPLE, asked, 8))
    return found


def errors(found, truth, cells):
    return [np.sqrt(np.square(one - truth)[:, cells].mean()) for one in found]


@pytest.mark.parametrize("name", MODELS)
def test_wild_cells_and_a_large_offset_leave_the_errors_as_they_were(name, ctx):
    values = ctx.rng.normal(size=(200, 1)) + ctx.rng.normal(size=(200, 4)) / 2
    known = ctx.rng.random(values.shape) > 0.25
    known[:3] = np.eye(3, 4, dtype=bool)
    wild = values.copy()
    wild[range(3), range(3)] = 999, -99_999, 1e9
    clean = harness.Table(values, known)
    expected = errors(answers(name, clean, clean), values, ~known)
    untidy = harness.Table(wild + 1.7e9, known)
    found = answers(name, untidy, untidy)
    assert errors(found, values + 1.7e9, ~known) == pytest.approx(expected, rel=0.08)
    assert all((one[:, known] == untidy.values[known]).all() for one in found)


@pytest.mark.parametrize(
    ("column", "wild"),
    [
        ([*range(20, 80), 999], [999]),
        ([*range(20, 80), -1e9, 99_999], [-1e9, 99_999]),
        ([0] * 30 + [1] * 50 + [999], [999]),
        ([*range(20, 80), 999, 999, 999], []),
        ([0] * 500 + [1, 1], []),
        (np.exp(np.linspace(-3, 3, 300) ** 3 / 4), []),
        ([7], []),
    ],
)
def test_only_a_far_value_that_stands_alone_is_wild(column, wild):
    table = harness.Table(np.array(column)[:, None])
    assert table.values[~tamed(table, fences_of(table)).observed].tolist() == wild


def ranked_probability_score(draws, truth):
    """Of a single prediction, this is its absolute error."""
    pairs = len(draws) * (len(draws) - 1) or 1
    return abs(draws - truth).mean() - abs(draws - draws[:, None]).sum((0, 1)).mean() / pairs / 2


@pytest.mark.parametrize("name", [name for name in MODELS if name != "mice"])
def test_an_order_brings_the_answers_nearer_to_the_true_level(name, ctx):
    scores = ctx.rng.normal(size=(700, 1)) + ctx.rng.normal(size=(700, 6)) / 2
    levels = np.digitize(scores, np.quantile(scores, np.arange(1, 12) / 12))
    found = []
    for ordered in False, True:
        names = tuple(map(str, range(12)))
        columns = [harness.Column(one, "category", names, ordered) for one in "uvwxyz"]
        table = harness.Table(levels, columns=columns)
        given = answers(name, table[:100], table[100:].keep(np.arange(6) > 0))
        found.append([ranked_probability_score(one[..., 0], levels[100:, 0]) for one in given])
    gains = 1 - np.divide(found[1], found[0])
    if name == "mean":  # its draws follow the histogram, which is the same in any order
        gains = gains[:1]
    assert gains.min() > 0.05


def test_with_an_order_mice_splits_on_what_moves_a_level_far(ctx):
    """One column gives the level's rough height, and the other its exact last digit."""
    height, digit = ctx.rng.normal(size=600), ctx.rng.integers(10, size=600)
    levels = 10 * np.digitize(height + ctx.rng.normal(size=600) / 2, [-0.7, 0, 0.7]) + digit
    found = []
    for ordered in False, True:
        level = harness.Column("level", "category", tuple(map(str, range(40))), ordered)
        columns = [level, harness.Column("height"), harness.Column("digit", "integer")]
        table = harness.Table(np.column_stack([levels, height, digit]), columns=columns)
        (draws,) = answers("mice", table[:100], table[100:].keep(np.arange(3) > 0))
        found.append(ranked_probability_score(draws[..., 0], levels[100:]))
    assert found[1] < 0.9 * found[0]
