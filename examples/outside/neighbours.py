"""A model that never imports harness: it reads the cases from files, and writes its answers.

harness cases --task inpaint-12x12 --train-limit 5000 --limit 200 --out cases
python neighbours.py cases answers.npz
harness score cases answers.npz --name neighbours
"""

import sys
from pathlib import Path

import numpy as np

DRAWS = 8  # `draws` in cases.json
NEIGHBOURS = 20


def read(path):
    with np.load(path) as file:
        return file["values"], file["observed"], int(file["levels"])


def main(cases, answers):
    train, known, levels = read(Path(cases, "train.npz"))
    test, observed, _ = read(Path(cases, "test.npz"))
    rng = np.random.default_rng(0)
    draws, prediction = np.empty((DRAWS, *test.shape), np.uint8), np.empty(test.shape)
    for number, (image, shown) in enumerate(zip(test, observed, strict=True)):
        shared = known & shown
        gaps = (np.abs(train.astype(np.int16) - image) * shared).sum((1, 2, 3))
        # A neighbour that lacks pixels of this hole would lend them as zeros.
        lacking = (~known & ~shown).sum((1, 2, 3))
        near = train[np.lexsort([gaps / shared.sum((1, 2, 3)).clip(1), lacking])[:NEIGHBOURS]]
        completions = np.where(shown, image, near)  # known values stay as they are
        draws[:, number] = rng.choice(completions, DRAWS)
        prediction[number] = completions.mean(0) / (levels - 1)
    np.savez(answers, draws=draws, prediction=prediction)


if __name__ == "__main__":
    main(*sys.argv[1:])
