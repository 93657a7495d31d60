"""Binarised MNIST (LeCun, Cortes and Burges), shipped with the package. NOTICE has its licence."""

from pathlib import Path

import numpy as np

import harness

ARCHIVE = Path(__file__).with_name("mnist.npz")


class Mnist(harness.Dataset):
    """Handwritten digits in black and white: 60,000 + 10,000 images of 28x28."""

    public = True

    def load(self, ctx: harness.Context) -> tuple[harness.Split, harness.Split]:
        with np.load(ARCHIVE) as archive:
            train, test = (
                harness.Split(
                    harness.Images(np.unpackbits(archive[f"{name}_images"]).reshape(-1, 1, 28, 28)),
                    archive[f"{name}_labels"],
                )
                for name in ("train", "t10k")
            )
        return train, test


@harness.hookimpl
def harness_datasets() -> dict[str, type]:
    return {"mnist": Mnist}
