"""`harness fill` on one scratched photograph, beside scikit-image and, if installed, OpenCV.

python benchmarks/scratches.py [MODEL]...
python benchmarks/scratches.py --large
"""

import contextlib
import os
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from skimage.restoration import inpaint_biharmonic
from sklearn.datasets import load_sample_image
from tabulate import tabulate

import harness
from harness_plugins.interpolate.images import ImageInterpolator

SIZE = 300, 350


def scratched(pixels, count=10, width=5):
    """The picture with transparent scratches, and where those are."""
    rng, mask = np.random.default_rng(0), Image.new("L", pixels.shape[1::-1])
    for ends in rng.random((count, 2, 2)) * mask.size:
        ImageDraw.Draw(mask).line(ends.ravel().tolist(), 1, width)
    holes = np.array(mask)[..., None] > 0
    return np.concatenate([pixels * ~holes, np.uint8(255) * ~holes], 2), holes[..., 0]


def methods(folder, models):
    def ours(picture, holes, models=models):
        Image.fromarray(picture).save(folder / "in.png")
        out = Path(tempfile.mkdtemp(dir=folder))
        harness.fill(folder / "in.png", models or None, out, jobs=0)
        return np.asarray(Image.open(out / "completed/in.png"))

    found = {
        "harness fill": ours,
        "harness fill --model interpolate": lambda *given: ours(*given, ["interpolate"]),
        "biharmonic": lambda p, holes: 255 * inpaint_biharmonic(p[..., :3], holes, channel_axis=2),
    }
    with contextlib.suppress(ImportError):
        import cv2

        found["Telea"] = lambda p, holes: cv2.inpaint(
            p[..., :3].copy(), holes.astype(np.uint8), 3, cv2.INPAINT_TELEA
        )
    return found


def large():
    """Time interpolation alone on an enlarged photograph, with scratches and with one block."""
    rows, photo = [], Image.fromarray(load_sample_image("china.jpg"))
    for size, side in ((4000, 3000), 0), ((2000, 1500), 300), ((2000, 1500), 1000):
        truth = np.asarray(photo.resize(size))
        holes = scratched(truth, 0 if side else 10, 8)[1]
        holes[200 : 200 + side, 200 : 200 + side] = True
        images = harness.Images(truth.transpose(2, 0, 1)[None], ~holes, 256)
        model = harness.Examinee(ImageInterpolator())
        calls = [partial(model.complete, images, draws) for draws in (0, 8)]
        if side <= 300:
            calls.append(partial(inpaint_biharmonic, truth, holes, channel_axis=2))
        seconds = [timeit.timeit(call, timer=time.process_time, number=1) for call in calls]
        rows.append([size, holes.sum(), *seconds])
    names = ["size", "unknown", "prediction", "with eight draws", "biharmonic"]
    print(tabulate(rows, names, "github", floatfmt=".2g"))


def main(models):
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        os.environ["HARNESS_CACHE_DIR"] = folder
        for name in "flower", "china":
            truth = load_sample_image(f"{name}.jpg")[60:, 140:][: SIZE[0], : SIZE[1]]
            picture, holes = scratched(truth)
            for method, complete in methods(Path(folder), models).items():
                start, filled = time.process_time(), complete(picture, holes)
                error = np.square((filled[holes] * 1.0 - truth[holes]) / 255).mean()
                rows.append([name, method, error, time.process_time() - start])
    print(tabulate(rows, ["picture", "method", "squared error", "CPU s"], "github", floatfmt=".4g"))


if __name__ == "__main__":
    large() if sys.argv[1:] == ["--large"] else main(sys.argv[1:])
