import copy

import numpy as np
import pytest

import harness

VALUES = np.arange(8).reshape(2, 1, 2, 2)


def test_hidden_pixels_are_gone_and_the_source_is_untouched():
    source = VALUES.astype(np.uint8)
    images = harness.Images(source, VALUES % 2 == 0, levels=8)
    assert images.values.ravel().tolist() == [0, 0, 2, 0, 4, 0, 6, 0]
    assert images.values.base is None
    assert source.flags.writeable
    assert not copy.deepcopy(images).values.flags.writeable


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((VALUES[0],), "N, C, H, W"),
        ((VALUES / 8,), "integers"),
        ((VALUES,), r"0\.\.1, not 0\.\.7"),
        ((-VALUES, None, 8), r"not -7\.\.0"),
        ((VALUES, None, 300), "2 to 256"),
        ((VALUES, VALUES % 2, 8), "must be bool"),
        ((VALUES, np.ones((2, 2, 2), bool), 8), "channel axis"),
        ((VALUES, np.ones((3, 3), bool), 8), "does not fit"),
    ],
)
def test_bad_images_are_refused(arguments, cause):
    with pytest.raises(harness.UsageError, match=cause):
        harness.Images(*arguments)


def test_the_validation_split_is_a_sixth_held_out():
    numbers = np.arange(60)
    rest, held = harness.Split(
        harness.Images(numbers.reshape(60, 1, 1, 1), levels=60), numbers
    ).hold_out()
    assert len(held) == 10
    assert sorted([*rest.labels, *held.labels]) == list(numbers)
    assert held.images.values.ravel().tolist() == held.labels.tolist()


def test_second_holes_are_the_tasks_or_else_borrowed_or_else_random(ctx):
    complete = harness.Images(np.ones((40, 1, 4, 4), int))
    holed = complete.keep((np.arange(40) > 0)[:, None, None, None] | np.eye(4, dtype=bool))
    assert harness.second_holes(holed, max) is max
    assert (harness.second_holes(holed)(complete, ctx.rng) == np.eye(4)).all()
    shares = harness.second_holes(complete)(complete, ctx.rng).mean((1, 2, 3))
    assert shares.min() < 0.2 < 0.8 < shares.max()
