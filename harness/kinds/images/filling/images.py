"""Fills images: whole where there are many alike, and otherwise in tiles."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from ....contract.check_holes import (
    FEWEST_CHECKED,
    FEWEST_EXAMPLES,
    too_little,
    with_own_holes,
    without,
)
from ....contract.completions import Completions
from ....contract.examinee import Examinee
from ....contract.fillable import Fillable, Filled, Fold
from ....contract.filler import Filler, Gaps
from ....errors import UsageError
from ....support.files.places import Place
from ....support.progress import reporter
from .. import summary
from ..finding import find
from ..images import Images
from ..loading import Converted, converted, joined, levels_of
from ..reading import PATHS, Reading
from ..shades import greys_of_levels
from . import crops, writing
from .preview import preview
from .tiles import Tiled

TILE = 12
FEWEST_PIXELS = 10_000  # known ones, to cut tiles from
MOST_WHOLE_VALUES = 2**16
VALUES_PER_IMAGE = 50  # with fewer images than values / this, their tiles teach more
FILES_AT_A_TIME = 500


class FillableImages(Fillable):
    """The files of a place, with any others that are there only to learn from."""

    columns = ("pixels",)

    def __init__(self, name: str, own: Place, others: Place | None, reading: Reading) -> None:
        contents = find(own, reading)
        self.stacks = contents.stacks
        for stack in self.stacks:
            stack.check_lossless()
        taught = find(others, replace(reading, **dict.fromkeys(PATHS))).stacks if others else []
        # With a tile they may be of any size. Whether tiles are needed is known only afterwards.
        parts = converted(self.stacks + taught, replace(reading, tile=TILE), reporter(name))
        self.parts, lessons = parts[: len(self.stacks)], parts[len(self.stacks) :] or parts
        if not any(part.holed for part in self.parts):
            raise UsageError(
                "It has nothing to fill. Mark missing pixels with NaN or with transparency, or "
                "give --holes or --missing-value."
            )
        self.levels = levels_of(parts, reading)
        self.greys = greys_of_levels([(one.grey, one.known) for one in lessons], self.levels)
        self.tile = reading.tile or _tile_for(self.parts, lessons)
        self._names = {stack.name.lower() for stack in self.stacks}
        notes, self.models = (
            summary.notes(contents),
            ("gaussian", "mixture" if self.tile else "one-pass"),
        )
        if self.tile:
            self._prepare_tiles(lessons if others else None)
            notes.append(f"It is filled in tiles of {self.tile}x{self.tile}.")
        else:
            self._prepare_whole(lessons if others else None)
        if all(part.known.all() for part in self.parts):
            notes.append("Every hole is smaller than a resized pixel, and gets the mean around it.")
        self.summary = summary.of_stacks(
            name, [one.known for one in self.parts], self.levels, *notes
        )

    def batches(self) -> Iterator[Gaps]:
        for first in reporter("filling")(range(0, len(self.stacks), self._files_at_a_time)):
            images = joined(self.parts[first : first + self._files_at_a_time], self.levels)
            yield Gaps(images, ~images.observed, batch=first)

    def filler(self, name: str, model: Examinee) -> Filler:
        return Tiled(model, self.tile, self.levels) if self.tile else Filler(model)

    def settled(self, gaps: Gaps, answers: Completions) -> Filled:
        """Turn levels into greys: each level stands for the mean of the known greys that had it."""
        channels = np.arange(len(self.greys), dtype=np.uint16)[:, None, None]
        channel = np.broadcast_to(channels, gaps.wanted.shape)[gaps.wanted]
        drawn = np.empty((0, gaps.count), np.uint8) if answers.draws is None else answers.draws
        drawn = self.greys.round().astype(np.uint8)[channel, drawn]
        if answers.prediction is None:
            return Filled(drawn.mean(0, np.float32), drawn)
        mean, levels = answers.prediction.astype(np.float32), np.linspace(0, 1, self.levels)
        for at, greys in enumerate(self.greys):
            mean[channel == at] = np.interp(mean[channel == at], levels, greys)
        return Filled(mean, drawn)

    def distances(self, gaps: Gaps, some: NDArray[Any], others: NDArray[Any]) -> NDArray[Any]:
        return abs(np.subtract(some, others, dtype=np.float32)) / 255

    def uncertainty(self, gaps: Gaps, squares: NDArray[Any]) -> NDArray[Any]:
        return 255 * np.sqrt(squares)

    def error_in_words(self, column: int, square: float) -> str:
        return f"{square**0.5:.3g} of black to white"

    def write(self, gaps: Gaps, fillings: Mapping[str, NDArray[Any]], folder: Path) -> None:
        files = np.s_[gaps.batch : gaps.batch + self._files_at_a_time]
        stacks, parts = self.stacks[files], self.parts[files]
        counts = np.cumsum([0, *(np.count_nonzero(~part.known) for part in parts)])
        for at, (stack, part) in enumerate(zip(stacks, parts, strict=True)):
            own = {name: one[counts[at] : counts[at + 1]] for name, one in fillings.items()}
            writing.write(stack, part, own, folder, self._names)
        if not self.preview and gaps.count:
            self.preview = preview(
                np.concatenate([one.grey for one in parts]), gaps.wanted, fillings
            )

    @property
    def _files_at_a_time(self) -> int:
        return 1 if self.tile else FILES_AT_A_TIME

    def _prepare_whole(self, others: Sequence[Converted] | None) -> None:
        own = joined(self.parts, self.levels)
        train = joined(others, self.levels) if others else own
        if len(train) < FEWEST_EXAMPLES:
            raise too_little(f"{len(train)} small images, where it takes {FEWEST_EXAMPLES}")
        rows, kept = with_own_holes(own, trained_on=not others)
        self.train = train if others else without(own, rows, kept)
        grey = np.concatenate([part.grey for part in self.parts])[rows]
        hidden = own.observed[rows] & ~kept
        self.folds = [Fold(self.train, [Gaps(own[rows].keep(kept), hidden, grey[hidden])])]

    def _prepare_tiles(self, others: Sequence[Converted] | None) -> None:
        assert self.tile
        large = [one for one in others or self.parts if min(one.grey.shape[2:]) >= self.tile]
        if (pixels := sum(int(one.known[:, 0].sum()) for one in large)) < FEWEST_PIXELS:
            raise too_little(
                f"{pixels:,} known pixels to cut tiles from, of {FEWEST_PIXELS:,} needed"
            )
        own = [joined([part], self.levels) for part in self.parts]
        left, checks = [stack.observed.copy() for stack in own], []
        for (number, image, window), kept in crops.checks(own, trained_on=not others):
            values, known = own[number].values[image][window], own[number].observed[image][window]
            shown = Images(values[None], (known & kept)[None], self.levels)
            hidden, grey = known & ~kept, self.parts[number].grey[image][window]
            checks.append(Gaps(shown, hidden[None], grey[hidden]))
            left[number][image][window] &= kept
        if sum(gaps.count for gaps in checks) < FEWEST_CHECKED:
            raise too_little("its holes leave no known pixels to check a model on")
        lessons = (
            [joined([one], self.levels) for one in others]
            if others
            else list(map(Images.keep, own, left))
        )
        self.train = crops.training_tiles(lessons, self.tile)
        self.folds = [Fold(self.train, checks)]


def _tile_for(own: Sequence[Converted], lessons: Sequence[Converted]) -> int | None:
    """Return a tile's side if the images are unlike, too large, too few or all holed alike."""
    shape, *others = {part.grey.shape[1:] for part in (*own, *lessons)}
    count, values = sum(len(part.grey) for part in lessons), int(np.prod(shape))
    if others or values > MOST_WHOLE_VALUES:
        return TILE
    if min(shape[1:]) <= TILE:
        return None
    shown = sum(part.known.sum(0) for part in lessons)
    holes = sum((~part.known).sum(0) for part in own)
    unseen = 2 * np.sum(holes * (shown < FEWEST_CHECKED)) > np.sum(holes)
    return TILE if unseen or count < max(FEWEST_EXAMPLES, values / VALUES_PER_IMAGE) else None
