"""`harness fill` on one scratched photograph, beside scikit-image and, if installed, OpenCV.

python benchmarks/scratches.py [MODEL]...
"""

import contextlib
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from skimage.restoration import inpaint_biharmonic
from sklearn.datasets import load_sample_image
from tabulate import tabulate

import harness

SIZE = 300, 350


def scratched(pixels, count=10, width=5):
    """The picture with transparent scratches, and where those are."""
    rng, mask = np.random.default_rng(0), Image.new("1", pixels.shape[1::-1])
    for ends in rng.random((count, 2, 2)) * mask.size:
        ImageDraw.Draw(mask).line(ends.ravel().tolist(), 1, width)
    holes = np.array(mask)[..., None]
    return np.concatenate([pixels * ~holes, np.uint8(255) * ~holes], 2), holes[..., 0]


def methods(folder, models):
    def ours(picture, holes):
        Image.fromarray(picture).save(folder / "in.png")
        out = Path(tempfile.mkdtemp(dir=folder))
        harness.fill(folder / "in.png", models or None, out)
        return np.asarray(Image.open(out / "completed/in.png"))

    found = {
        "harness fill": ours,
        "biharmonic": lambda p, holes: 255 * inpaint_biharmonic(p[..., :3], holes, channel_axis=2),
    }
    with contextlib.suppress(ImportError):
        import cv2

        found["Telea"] = lambda p, holes: cv2.inpaint(
            p[..., :3].copy(), holes.astype(np.uint8), 3, cv2.INPAINT_TELEA
        )
    return found


def main(models):
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        os.environ["HARNESS_CACHE_DIR"] = folder
        for name in "flower", "china":
            truth = load_sample_image(f"{name}.jpg")[60:, 140:][: SIZE[0], : SIZE[1]]
            picture, holes = scratched(truth)
            for method, complete in methods(Path(folder), models).items():
                start, filled = time.perf_counter(), complete(picture, holes)
                error = np.square((filled[holes] * 1.0 - truth[holes]) / 255).mean()
                rows.append([name, method, error, time.perf_counter() - start])
    print(tabulate(rows, ["picture", "method", "squared error", "s"], "github", floatfmt=".4g"))


if __name__ == "__main__":
    main(sys.argv[1:])
