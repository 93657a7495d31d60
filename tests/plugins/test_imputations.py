"""The models that have an `impute` of their own, against what normal theory gives."""

import numpy as np
import pytest
import torch
from scipy.special import expit

import harness
from harness_plugins.chained.models import Mice
from harness_plugins.diffusion.tables import TableDiffusion
from harness_plugins.gaussian.tables import TableGaussian

MODELS = TableGaussian, Mice, TableDiffusion


def imputed(cls, table, count, ctx):
    torch.manual_seed(0)
    model = cls(epochs=10) if cls is TableDiffusion else cls()
    model.fit(table, ctx)
    return harness.Examinee(model).ask(harness.IMPUTE, table, count)


@pytest.mark.parametrize("cls", MODELS)
def test_the_imputed_mean_varies_as_much_as_the_known_cells_leave_it_in_doubt(cls, ctx):
    """Draws from one fit would have a fifth of this variance."""
    values, known = ctx.rng.normal(size=(400, 2)), np.ones((400, 2), bool)
    known[80:, 1] = False
    means = imputed(cls, harness.Table(values, known), 150, ctx)[:, 80:, 1].mean(1)
    assert 0.7 < means.var() / (values[:80, 1].var() * (1 / 80 + 1 / 320)) < 1.9


@pytest.mark.parametrize("cls", [TableGaussian, TableDiffusion])
def test_a_slope_is_not_flattened_where_the_gaps_lie_to_one_side(cls, ctx):
    """Since x alone decides what is missing, the complete rows give the likeliest slope."""
    x, noise = ctx.rng.normal(size=(2, 400))
    values, whole = np.column_stack([x, x / 2 + noise]), ctx.rng.random(400) > expit(x)
    found = imputed(cls, harness.Table(values, whole[:, None] | [True, False]), 100, ctx)
    slopes = np.polyfit(x, found[..., 1].T, 1)[0]
    assert slopes.mean() == pytest.approx(np.polyfit(*values[whole].T, 1)[0], abs=0.03)


@pytest.mark.parametrize("cls", MODELS)
@pytest.mark.parametrize("rows", [1, 4, 40])
def test_empty_constant_wild_and_lone_cells_are_imputed_or_kept(cls, rows, ctx):
    values = np.column_stack([ctx.rng.normal(size=(40, 3)), np.full(40, 7), np.arange(40) % 2])
    known = ctx.rng.random(values.shape) > 0.3
    known[:, 1:3], known[0], values[0, 0] = False, [True, False, True, True, True], 1e9
    columns = [*map(harness.Column, "abcd"), harness.Column("e", "category", ("x", "y", "z"))]
    table = harness.Table(values, known, columns)[:rows]
    found = imputed(cls, table, 3, ctx)
    assert (found[..., 2:4] == values[0, 2:4]).all()
    if rows == 40:
        assert abs(found[:, 1:, 0]).max() < 5
