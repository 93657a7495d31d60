"""A table's figure: its axes tell where its points are, and its key has both colours."""

import io

import numpy as np
import pytest
from PIL import Image

import harness
from harness_tasks.tables import picture
from harness_tasks.tables.picture import Axis, Scatter


def number(label):
    return float(label.replace("k", "e3").replace("M", "e6"))


@pytest.mark.parametrize(
    ("low", "high"),
    [
        (0, 1),
        (-3, 40),
        (2007, 2009),
        (0, 6e4),
        (1e-9, 3e-9),
        (1.7e9, 1.7e9 + 500),
        (5, 5),
        (0, 1e30),
    ],
)
def test_each_tick_is_where_a_value_of_its_label_is_drawn(low, high):
    axis = Axis.of(harness.Column("x"), np.linspace(low, high, 50))
    ticks = axis.ticks()
    assert len(set(ticks.values())) == len(ticks) >= 2
    assert axis.places(list(map(number, ticks.values()))).tolist() == list(ticks)


def test_categories_are_named_and_whole_numbers_stay_whole():
    values = np.repeat([-0.3, 0, 1, 2, 2.3], 20)
    named = Axis.of(harness.Column("x", "category", ("a", "b", "c")), values)
    assert named.ticks() == dict(zip(named.places([0, 1, 2]).tolist(), "abc", strict=True))
    assert list(Axis.of(harness.Column("x", "integer"), values).ticks().values()) == ["0", "1", "2"]


def test_a_filled_cell_is_blue_where_the_axes_say_and_the_key_has_both_colours():
    values = np.linspace([0, 0], [10, 100], 30)
    truth = harness.Table(values, columns=[harness.Column("x"), harness.Column("y")])
    observed, filled = np.ones((30, 2), bool), values.copy()
    observed[29, 1], filled[29, 1] = False, 20
    (scatter := Scatter(truth, truth.keep(observed))).add(filled)
    gallery = scatter.gallery()
    own, top = (
        np.asarray(Image.open(io.BytesIO(s))) for s in (gallery.own, gallery.shared["truth"])
    )
    x, y = (Axis.of(column, values[:, at]) for at, column in enumerate(truth.columns))
    expected = picture.MARGIN + picture.SIDE - y.places(20), picture.LEFT + x.places(10)
    assert np.argwhere(own == picture.BLUE).mean(0) == pytest.approx(expected)
    assert {picture.GREY, picture.BLUE} <= set(top[: picture.KEY - 4].ravel())
