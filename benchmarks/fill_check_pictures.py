"""Whether the check of `harness fill` is true of pictures and fields, where the truth is known.

python benchmarks/fill_check_pictures.py [--tuning] [--model NAME]... [CASE]...

The check was designed on the cases of --tuning. The others are for measuring it.
"""

import argparse
import contextlib
import io
import os
import re
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter
from skimage import data
from skimage.restoration import inpaint_biharmonic
from sklearn.datasets import load_digits, load_sample_image
from tabulate import tabulate

import harness
from harness.running.datasets import Source
from harness.running.registry import Registry


def scratches(size, rng, count=10, width=5):
    mask = Image.new("L", size[::-1])
    for ends in rng.random((count, 2, 2)) * mask.size:
        ImageDraw.Draw(mask).line(ends.ravel().tolist(), 1, width)
    return np.array(mask) > 0


def blocks(size, rng, count=8, side=24):
    holes = np.zeros(size, bool)
    for row, column in rng.integers(np.subtract(size, side), size=(count, 2)):
        holes[row : row + side, column : column + side] = True
    return holes


def clouds(size, rng):
    noise = gaussian_filter(rng.normal(size=size), 5)
    return noise > np.quantile(noise, 0.9)


def scatter(share):
    return lambda size, rng: rng.random(size) < share


def writing(size, rng):
    mask = Image.new("L", size[::-1])
    for row in range(10, size[0] - 20, 45):
        text = "".join(rng.choice(list("abcdefghijklmnopqrstuvwxyz  "), 40))
        ImageDraw.Draw(mask).text((8, row), text, 255, font_size=22)
    return np.array(mask) > 64


def smooth(seed, blur):
    field = gaussian_filter(np.random.default_rng(seed).normal(size=(200, 260)), blur)
    return 290 + 4 * field / field.std()


def terrain(seed):
    frequencies = np.hypot(*np.meshgrid(*[np.fft.fftfreq(512)] * 2)).clip(1 / 512)
    noise = np.fft.fft2(np.random.default_rng(seed).normal(size=(512, 512)))
    return np.fft.ifft2(noise / frequencies**1.8).real[:220, :240] - 400


def depths(rows, columns):
    disparity = data.stereo_motorcycle()[2][rows, columns]
    return np.where(np.isfinite(disparity), disparity, np.nan)


def mnist(count):
    return Source("mnist").load(Registry()).test.images.scaled()[:count, 0]


def photo(name):
    return load_sample_image(f"{name}.jpg")[60:360, 140:490]


def one_block(side):
    return lambda size, rng: blocks(size, rng, 1, side)


# The truth, and what makes the holes of one image. A name that starts with a number has many.
TUNING = {
    "moon, scratches": (lambda: data.moon()[:300, :300], scratches),
    "coins, blocks": (data.coins, blocks),
    "rocket, scratches": (lambda: data.rocket()[100:400, 150:450], scratches),
    "rocket, writing": (lambda: data.rocket()[100:400, 150:450], writing),
    "grass, clouds": (lambda: data.grass()[:250, :250], clouds),
    "coins, 50% scattered": (lambda: data.coins()[:200, :200], scatter(0.5)),
    "text, 5% scattered": (data.text, scatter(0.05)),
    "clock, one block": (data.clock, one_block(70)),
    "phantom, clouds": (data.shepp_logan_phantom, clouds),
    "smooth field, blocks": (lambda: smooth(0, 10), blocks),
    "terrain, clouds": (lambda: terrain(0), clouds),
    "1,797 digits, blocks": (lambda: load_digits().images / 16, one_block(3)),
}
CASES = {
    "flower, scratches": (lambda: photo("flower"), scratches),
    "temple, scratches": (lambda: photo("china"), scratches),
    "astronaut, writing": (lambda: data.astronaut()[:280, 100:380], writing),
    "camera, blocks": (lambda: data.camera()[60:400, 120:460], blocks),
    "cat, clouds": (lambda: data.chelsea()[30:270, 100:360], clouds),
    "coffee, 10% scattered": (lambda: data.coffee()[50:230, 200:400], scatter(0.1)),
    "brick, 70% scattered": (lambda: data.brick()[:200, :200], scatter(0.7)),
    "gravel, one block": (lambda: data.gravel()[:300, :300], one_block(60)),
    "depth map, scratches": (lambda: depths(np.s_[100:400], np.s_[50:400]), scratches),
    "depth map, blocks": (lambda: depths(np.s_[100:400], np.s_[380:730]), blocks),
    "smooth field, clouds": (lambda: smooth(1, 7), clouds),
    "smooth field, scratches": (lambda: smooth(2, 14), scratches),
    "terrain, blocks": (lambda: terrain(1), blocks),
    "200 faces, blocks": (data.lfw_subset, one_block(8)),
    "600 of MNIST, blocks": (lambda: mnist(600), one_block(10)),
}


def measure(name, truth, make_holes, models, folder):
    """Fill one case, and return its row of the table."""
    rng, many, colour = np.random.default_rng(0), name[0].isdigit(), truth.ndim == 3
    truth = truth / 255 if truth.dtype == np.uint8 else truth
    if many:
        holes = np.stack([make_holes(truth.shape[1:], rng) for _ in truth])
    else:
        holes = make_holes(truth.shape[:2], rng)
    holed = truth.copy()
    holed[holes] = np.nan
    np.save(folder / "in.npy", holed)
    layout, start = "NHW" if many else "HWC" if colour else None, time.process_time()
    with contextlib.redirect_stderr(io.StringIO()) as said:
        harness.fill(folder / "in.npy", models, folder / "out", layout=layout, jobs=0)
    seconds, scored = time.process_time() - start, np.isnan(holed) & ~np.isnan(truth)
    filled, doubt, *draws = (
        np.load(folder / "out" / part / "in.npy")[scored]
        for part in ("completed", "uncertainty", *(f"draw-{n}" for n in range(1, 9)))
    )
    errors, claimed = filled - truth[scored], rms(doubt)
    if (scored == np.isnan(holed)).all():  # else the printed figure is also about unscored gaps
        claimed = float(re.search(r"(?m)^values +\S+ +\S+ +(?:roughly )?(\S+)", said.getvalue())[1])
    theirs = [biharmonic(one) for one in holed] if many else biharmonic(holed)
    return {
        "case": name,
        "chosen": re.search(r"Filling with ([\w-]+)", said.getvalue())[1],
        "error": rms(errors),
        "biharmonic": rms((theirs - truth)[scored]),
        "claimed / true": claimed / rms(errors),
        "covered": np.mean(abs(errors) <= 2 * doubt),
        "draws / true": rms(draws - filled) / rms(errors),
        "s": seconds,
    }


def biharmonic(picture):
    holes, axis = np.isnan(np.atleast_3d(picture)[..., 0]), 2 if picture.ndim == 3 else None
    return inpaint_biharmonic(np.nan_to_num(picture), holes, channel_axis=axis)


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--model", action="append")
    parser.add_argument("words", nargs="*", help="Only the cases that have one of these.")
    asked, rows = parser.parse_args(), []
    for name, (truth, make_holes) in (TUNING if asked.tuning else CASES).items():
        if any(word in name for word in asked.words or [""]):
            with tempfile.TemporaryDirectory() as folder:
                os.environ["HARNESS_CACHE_DIR"] = f"{folder}/cache"
                rows.append(measure(name, truth(), make_holes, asked.model, Path(folder)))
    print(tabulate(rows, "keys", "github", floatfmt=".3g"))
    true = sum(1 / 1.5 <= row["claimed / true"] <= 1.5 for row in rows)
    covering = sum(0.9 <= row["covered"] <= 0.98 for row in rows)
    print(f"Of {len(rows)}, {true} claim within a factor of 1.5, and {covering} cover 90 to 98%.")


if __name__ == "__main__":
    main()
