import copy
import pickle

import numpy as np
import pytest

import harness


def counting(*lengths, **others):
    starts = np.cumsum([0, *lengths])
    return harness.Series(np.arange(starts[-1])[:, None], starts=starts, **others)


def test_an_index_chooses_runs():
    series = counting(2, 3, 1)
    chosen = series[[2, 0, 0]]
    assert (len(series), len(series[1:]), len(series[:0])) == (3, 2, 0)
    assert chosen.values.ravel().tolist() == [5, 0, 1, 0, 1]
    assert (chosen.starts.tolist(), chosen.times.tolist()) == ([0, 1, 3, 5], [0, 0, 1, 0, 1])
    assert (type(series.table), len(series.table)) == (harness.Table, 6)


def test_copies_are_equal_and_read_only_and_the_order_is_in_the_digest():
    series = counting(2, 3, times=np.arange(5).astype("datetime64[h]"))
    assert (series.dated, series.times[1]) == (True, 3600)
    for other in copy.deepcopy(series), pickle.loads(pickle.dumps(series)), series.keep(np.True_):
        assert harness.digest(other) == harness.digest(series)
        assert not any(one.flags.writeable for one in (other.times, other.starts))
    assert harness.digest(counting(2, 3)) != harness.digest(counting(3, 2))


@pytest.mark.parametrize(
    "order", [{"starts": [0, 3]}, {"starts": [0, 0, 4]}, {"times": [0, 1, 1, 2]}, {"times": [0, 1]}]
)
def test_a_wrong_order_is_refused(order):
    with pytest.raises(harness.UsageError, match="must rise"):
        harness.Series(np.zeros((4, 1)), **order)


def test_few_runs_are_split_by_time_and_many_by_run():
    train, test = (one.images for one in harness.Split(counting(60, 12)).hold_out())
    assert test.values.ravel().tolist() == [*range(50, 60), 70, 71]
    assert train.lengths.tolist() == [50, 10]
    train, test = (one.images for one in harness.Split(counting(*[5] * 12)).hold_out())
    assert (train.lengths.tolist(), test.lengths.tolist()) == ([5] * 10, [5] * 2)


@pytest.mark.parametrize("lengths", [[360], [10] * 36])
def test_a_window_cuts_the_test_and_the_validation_part_alone(lengths):
    rest, test = harness.Split(counting(*lengths, window=4)).hold_out()
    train, validation = rest.hold_out()
    assert test.images.lengths.max() == validation.images.lengths.max() == 4
    assert train.images.lengths.min() >= 10
    parts = np.concatenate([one.images.values for one in (train, validation, test)])
    assert sorted(parts.ravel()) == list(range(360))
