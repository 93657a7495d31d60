import numpy as np
import pytest

import harness

RNG = np.random.default_rng(0)
COLUMNS = {
    "normal": RNG.normal(size=150),
    "few rows": RNG.normal(size=30),
    "skewed": RNG.lognormal(size=500),
    "mostly zero": np.arange(400) < 6,
    "far from zero": 1.7e9 + RNG.normal(size=150),
}


def scales_of(column):
    return harness.Table(np.asarray(column, float)[:, None]).scales


def test_the_bulk_is_measured_in_standard_deviations():
    values = RNG.normal(50, 7, 20_000)
    found = scales_of(values).measured(np.array([[36.0], [50], [57]]))
    assert found[:, 0] == pytest.approx([-2, 0, 1], abs=0.06)


@pytest.mark.parametrize("name", COLUMNS)
def test_a_wild_cell_hardly_moves_the_scale_and_measures_little(name):
    wild = np.array([*COLUMNS[name], COLUMNS[name][0] + 99999])
    clean, found = scales_of(COLUMNS[name]), scales_of(wild)
    assert found.deviations == pytest.approx(
        clean.deviations, rel=0.15 if name == "few rows" else 0.1
    )
    assert 3 < found.measured(wild[-1:]).item() < 7.5


@pytest.mark.parametrize("name", COLUMNS)
def test_the_map_increases_and_can_be_undone(name):
    scales = scales_of(COLUMNS[name])
    values = scales.centres + np.sinh(np.linspace(-12, 12, 101))[:, None]
    assert (np.diff(scales.measured(values), axis=0) > 0).all()
    assert scales.restored(scales.measured(values)) == pytest.approx(values)


def test_a_neighbouring_level_is_nearer_only_where_there_is_an_order():
    levels = "low", "middle", "high"
    columns = [harness.Column("a", "category", levels, ordered) for ordered in (False, True)]
    table = harness.Table(np.tile([[0, 0], [1, 1], [2, 2]], (20, 1)), columns=columns)
    step = 1.5**0.5
    found = table.distances(table.values[:3], table.values[0])
    assert found == pytest.approx(np.array([[0, 0], [1, step], [1, 2 * step]]))


def test_a_large_offset_does_not_make_a_column_look_constant():
    table = harness.Table(np.stack([1.7e9 + np.array([-0.5, 0.5] * 9), np.full(18, 0.1)], 1))
    assert table.moments()[1].tolist() == [0.5, 1]
