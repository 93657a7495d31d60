"""The paper's grid of samples, and the curves of score against size."""

from collections.abc import Sequence

import numpy as np

import harness

from ..image_chunks import ImageChunk

IMAGES = 2
SAMPLES = 5


def samples(by_side: Sequence[ImageChunk]) -> harness.Gallery:
    """A column for each size of each pictured image."""

    def tiles(arrays: list[np.ndarray]) -> np.ndarray:
        """From (side, draw, image, ...) to (draw, column, ...)."""
        grid = np.stack([array[:SAMPLES, :IMAGES] for array in arrays], axis=2)
        return grid.reshape(len(grid), -1, *grid.shape[3:])

    def strip(images: list[harness.Images]) -> bytes:
        values = tiles([one.scaled()[None] for one in images])
        return harness.png(harness.mosaic(values, tiles([one.observed[None] for one in images])))

    return harness.Gallery(
        caption=(
            "The first test images, seen through a growing corner. Hidden pixels are blue. "
            f"Each model shows {SAMPLES} draws, or its one prediction."
        ),
        shared={
            "truth": strip([completions.truth for completions in by_side]),
            "observed": strip([completions.shown for completions in by_side]),
        },
        own=harness.png(harness.mosaic(tiles([one.distinct() for one in by_side]))),
    )


def curves(
    sides: Sequence[int], series: dict[str, list[harness.Score]], ceiling: float
) -> harness.Curves:
    return harness.Curves(
        caption=(
            "Scores against the size of the observed corner, with 95% intervals. "
            f"On complete images the classifier's accuracy is {ceiling:.1%}."
        ),
        x_label="side of the observed square",
        x=[float(side) for side in sides],
        series={name: [score.value for score in scores] for name, scores in series.items()},
        margins={name: [score.margin for score in scores] for name, scores in series.items()},
    )
