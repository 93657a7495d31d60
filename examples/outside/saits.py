"""Answers a series' cases with PyPOTS's SAITS (Du, Côté and Liu), in an environment of its own:

    pip install pypots

    harness cases --task dropout-10 --dataset etth1 --window 48 --out cases
    python saits.py cases answers
    harness score cases answers --name saits

It takes series of numbers, and has the sizes of its paper's base model. The last sixth of the
training windows, with a further tenth of their cells hidden, decides when it stops.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from pypots.imputation import SAITS

MOST_STEPS = 96  # of a window
SIZES = {"n_layers": 2, "d_model": 256, "d_ffn": 128, "n_heads": 4, "d_k": 64, "d_v": 64}


def places(runs, length):
    """Return each row's window, and its step in that window."""
    steps = runs.groupby(runs).cumcount().to_numpy() % length
    return np.cumsum(steps == 0) - 1, steps


def in_windows(rows, runs, length):
    """Return (window, step, column). A window that its run does not fill is padded with gaps."""
    windows, steps = places(runs, length)
    found = np.full((windows[-1] + 1, length, rows.shape[1]), np.nan, np.float32)
    found[windows, steps] = rows
    return found


def main(cases, answers):
    train, test = (pd.read_csv(Path(cases, name)) for name in ("train.csv", "test.csv"))
    names = train.columns.drop([".run", ".time"])
    centres, units = train[names].mean(), train[names].std().replace(0, 1)
    length = int(min(test[".run"].value_counts().max(), MOST_STEPS))
    learned, asked = (
        in_windows((rows[names] - centres) / units, rows[".run"], length) for rows in (train, test)
    )
    learned, held = np.split(learned, [len(learned) - max(len(learned) // 6, 1)])
    shown = np.where(np.random.default_rng(0).random(held.shape) < 0.1, np.nan, held)

    torch.manual_seed(0)
    model = SAITS(length, len(names), **SIZES, dropout=0.1, epochs=100, patience=10)
    start = time.process_time()
    model.fit({"X": learned}, {"X": shown, "X_ori": held})
    print(f"Trained in {time.process_time() - start:.0f} CPU seconds.")

    guesses = model.impute({"X": asked})[places(test[".run"], length)]
    guesses = pd.DataFrame(guesses.astype(float), columns=names) * units + centres
    Path(answers).mkdir(parents=True, exist_ok=True)
    test.fillna(guesses).to_csv(Path(answers, "prediction.csv"), index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
