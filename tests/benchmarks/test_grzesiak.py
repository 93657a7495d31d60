import itertools
import math

import grzesiak
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats

import harness


def test_the_score_of_one_column_is_scipys(ctx):
    truth, completed = 7 * ctx.rng.normal(size=(2, 40, 1)) + [[[0]], [[3]]]
    expected = stats.energy_distance(truth[:, 0], completed[:, 0]) ** 2 / truth.std(ddof=1)
    assert grzesiak.energy_distance(truth, completed) == pytest.approx(40 / 2 * expected)


def test_the_score_of_several_columns_is_the_sum_over_all_pairs_of_rows(ctx):
    truth, completed = ctx.rng.normal(size=(2, 6, 3)) * [1, 10, 100]
    true, filled = (one / pd.DataFrame(truth).std().to_numpy() for one in (truth, completed))
    total = sum(
        2 * math.dist(true[i], filled[j])
        - math.dist(true[i], true[j])
        - math.dist(filled[i], filled[j])
        for i, j in itertools.product(range(6), repeat=2)
    )
    assert grzesiak.energy_distance(truth, completed) == pytest.approx(total / 36 * 6 / 2)


def test_a_model_is_shown_four_fifths_of_the_cells_and_scored_on_the_rest(ctx):
    table, masks = harness.Table(ctx.rng.normal(size=(50, 4))), []

    class Knowing(harness.Model):
        handles = (harness.Table,)

        def predict(self, shown, ctx):
            masks.append(shown.observed)
            assert not shown.values[~shown.observed].any()
            return np.where(shown.observed, 99, table.values)

    assert [grzesiak.score(Knowing, table, mask) for mask in (0, 1, 0)] == pytest.approx([0] * 3)
    assert [mask.sum() for mask in masks] == [160] * 3
    assert [np.array_equal(masks[0], other) for other in masks[1:]] == [False, True]


def test_the_command_prints_a_row_for_a_model_or_names_what_is_wrong(ctx):
    def output(*arguments):
        return CliRunner().invoke(grzesiak.main, [".", "--masks", "2", *arguments]).output

    assert "lacks airfoil_self_noise.csv, concrete.csv" in output()
    for name in grzesiak.TABLES:
        pd.DataFrame(ctx.rng.normal(size=(30, 2))).to_csv(f"{name}.csv", index=False)
    assert output("--model", "mean").splitlines()[-1].count("±") == 5
    assert "exact is no model of tables" in output("--model", "exact")
