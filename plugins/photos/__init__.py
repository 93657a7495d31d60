"""A small set of colour pictures that ships with the package. NOTICE has the credits."""

from pathlib import Path

import numpy as np

import harness

FOLDER = Path(__file__).parent
SIDE = 32
PARTS = ("astronaut", "china", "coffee", "rocket"), ("chelsea", "flower")


class Photos(harness.Dataset):
    """Colour tiles of 32x32: 992 from four photographs, and 386 from two others."""

    public = True

    def load(self, ctx: harness.Context) -> tuple[harness.Split, harness.Split]:
        from PIL import Image  # `harness list` loads this module

        def split(names: tuple[str, ...]) -> harness.Split:
            pictures = (np.asarray(Image.open(FOLDER / f"{name}.webp")) for name in names)
            parts = [harness.tiles_of(np.moveaxis(picture, -1, 0), SIDE) for picture in pictures]
            sources = np.arange(len(parts)).repeat(list(map(len, parts)))
            whole = harness.Split(harness.Images(np.concatenate(parts), levels=256), groups=sources)
            return whole[ctx.rng.permutation(len(whole))]

        return split(PARTS[0]), split(PARTS[1])


@harness.hookimpl
def harness_datasets() -> dict[str, type]:
    return {"photos": Photos}
