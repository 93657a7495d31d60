"""Pictures are read as a viewer shows them, and resized without losing what they show."""

from pathlib import Path

import numpy as np
import png
import pytest
from PIL import Image

from harness.kinds.images.resizing import resized


@pytest.mark.parametrize("orientation", range(2, 9))
@pytest.mark.parametrize("depth", [np.uint8(1), np.uint16(257)], ids=["8 bits", "16 bits"])
def test_a_turned_tiff_is_read_upright(save, load, same, grey, orientation, depth):
    turned = grey.swapaxes(1, 2) if orientation > 4 else grey
    axes = {2: 2, 3: (1, 2), 4: 1, 5: (), 6: 1, 7: (1, 2), 8: 2}[orientation]
    path = save.pictures(np.flip(turned, axes) * depth, "data/{}.tif", tiffinfo={274: orientation})
    assert same(load(path), load(save.npy(grey)))


def test_a_tiff_whose_zero_is_white_is_not_inverted(save, load, same, grey):
    path = save.pictures(~(grey * np.uint16(257)), "data/{}.tif", tiffinfo={262: 0})
    assert same(load(path), load(save.npy(grey)))


@pytest.mark.parametrize(("depth", "channels"), [(1, 1), (2, 1), (4, 1), (16, 1), (16, 3)])
def test_a_colour_key_is_a_hole_at_any_depth(save, load, same, ctx, depth, channels):
    white = 2**depth - 1
    values = ctx.rng.integers(white + 1, size=(24, 9, 7, channels))
    key = 1 if depth < 16 else 0x1234
    values[:, 0, 0], values[:, 0, 1] = key, key ^ 1  # at 16 bits, these share their high byte
    Path("data").mkdir()
    keyed = {"greyscale": channels == 1, "bitdepth": depth, "transparent": (key,) * channels}
    for index, image in enumerate(values):
        with Path(f"data/{index}.png").open("wb") as file:
            png.Writer(7, 9, **keyed).write(file, image.reshape(9, -1).tolist())
    grey = values >> 8 if depth == 16 else values * (255 // white)
    expected = np.where((values == key).all(3, keepdims=True), np.nan, grey)
    assert same(load("data"), load(save.npy(expected)))


@pytest.mark.parametrize("size", [(4, 3), (2, 7), (11, 10)])
def test_resizing_is_the_mean_by_area_of_what_is_known(grey, ctx, size):
    known = ctx.rng.random(grey.shape) > 0.4

    def by_area(array):
        fine = array.repeat(size[0], 1).repeat(size[1], 2)
        return fine.reshape(24, size[0], 9, size[1], 7).sum((2, 4), dtype=float)

    means, found = resized((grey * known)[:, None], known[:, None], size)
    np.testing.assert_array_equal(found[:, 0], by_area(known) >= 9 * 7 / 2)
    expected = np.rint(by_area(grey * known) / by_area(known).clip(1)) * found[:, 0]
    np.testing.assert_array_equal(means[:, 0], expected)


def test_thin_lines_survive_resizing(save, load):
    drawings = ~np.eye(64, dtype=bool)[:12, None].repeat(64, 1)
    for index, drawing in enumerate(drawings):
        drawing[:, 5 * index] = False
    train, _ = load(save.pictures(map(Image.fromarray, drawings)), resize=8)
    assert train.images.levels == 256
    assert 1 - train.images.scaled().mean() == pytest.approx(1 - drawings.mean(), rel=0.1)
