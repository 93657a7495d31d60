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
from ....contract.examples import Mask
from ....contract.fillable import Fillable, Filled, Fold
from ....contract.filler import Filler, Gaps
from ....errors import UsageError
from ....support.files.places import Place
from ....support.progress import reporter
from .. import summary
from ..images import Images
from ..loading import Converted, converted, joined, levels_of
from ..reading import PATHS, Reading
from ..shades import greys_of_levels, is_usual, quantised, to_fine_grey
from . import crops, writing
from .fields import find_images_or_field
from .fine import Coarse, FineImages
from .preview import preview
from .tiles import Tiled
from .trial_holes import trial_holes

INTERPOLATE = "interpolate"
TILE, USUAL_HALVINGS = 12, 3
FEWEST_PIXELS = 10_000  # known ones, to cut tiles from
MOST_WHOLE_VALUES = 2**16
VALUES_PER_IMAGE = 50  # with fewer images than values / this, their tiles teach more
FILES_AT_A_TIME = 500


class FillableImages(Fillable):
    """The files of a place, with any others that are there only to learn from."""

    columns = ("values",)  # of which a colour pixel has three
    floor = INTERPOLATE

    def __init__(self, name: str, own: Place, others: Place | None, reading: Reading) -> None:
        contents = find_images_or_field(own, reading)
        self.stacks = contents.stacks
        for stack in self.stacks:
            stack.check_lossless()
        plainly = replace(reading, **dict.fromkeys(PATHS))
        taught = find_images_or_field(others, plainly).stacks if others else []
        # Reading with a tile allows pictures of any size. Whether tiles are used is decided below.
        tiled = replace(reading, tile=TILE)
        parts = converted(self.stacks + taught, tiled, reporter(name), any_span=True)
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
        self._fine = self.levels == 256 and not reading.resize
        self._lack = ""  # why no model can learn from these, if none can
        if self.tile:
            self._prepare_tiles(lessons if others else None)
        else:
            self._prepare_whole(lessons if others else None)
        learners = [] if self._lack else ["mixture"] if self.tile else ["gaussian", "one-pass"]
        if reading.tile and learners:  # which may be too large for `mixture`
            learners.append("gaussian")
        self.models, notes = (INTERPOLATE, *learners), summary.notes(contents)
        if not is_usual(span := self.parts[0].span):
            notes.append(f"Its values lie between {span[0]:g} and {span[1]:g}.")
        if self._lack:
            notes.append(f"It is too little to learn from: {self._lack}.")
        elif self.tile:
            notes.append(f"Models learn from tiles of {self.tile}x{self.tile}.")
        if all(part.known.all() for part in self.parts):
            notes.append("Every hole is smaller than a resized pixel, and gets the mean around it.")
        self.summary = summary.of_stacks(
            name, [one.known for one in self.parts], self.levels, *notes
        )

    def batches(self) -> Iterator[Gaps]:
        for first in reporter("filling")(range(0, len(self.stacks), self._files_at_a_time)):
            images = self._shown(*self._greys(np.s_[first : first + self._files_at_a_time]))
            yield Gaps(images, ~images.observed, batch=first)

    def filler(self, name: str, model: Examinee) -> Filler:
        if name == INTERPOLATE:
            return Filler(model)
        if self._lack:
            raise too_little(self._lack)
        return Tiled(model, self.tile, self.levels) if self.tile else Coarse(model)

    def settled(self, gaps: Gaps, answers: Completions) -> Filled:
        """Turn levels into greys: each level stands for the mean of the known greys that had it."""
        drawn = np.empty((0, gaps.count), np.uint8) if answers.draws is None else answers.draws
        if self.levels == 256:
            best = drawn.mean(0) if answers.prediction is None else 255 * answers.prediction
            return Filled(best, drawn)
        channels = np.arange(len(self.greys), dtype=np.uint16)[:, None, None]
        channel = np.broadcast_to(channels, gaps.wanted.shape)[gaps.wanted]
        drawn = self.greys.round().astype(np.uint8)[channel, drawn]
        if answers.prediction is None:
            return Filled(drawn.mean(0, np.float32), drawn)
        mean, levels = answers.prediction.astype(np.float32), np.linspace(0, 1, self.levels)
        for at, greys in enumerate(self.greys):
            mean[channel == at] = np.interp(mean[channel == at], levels, greys)
        return Filled(mean, drawn)

    def distances(self, gaps: Gaps, some: NDArray[Any], others: NDArray[Any]) -> NDArray[Any]:
        return np.abs(np.subtract(some, others, dtype=float), dtype=np.float32) / 255

    def uncertainty(self, gaps: Gaps, squares: NDArray[Any]) -> NDArray[Any]:
        return 255 * np.sqrt(squares)

    def error_in_words(self, column: int, square: float) -> str:
        black, white = span = self.parts[0].span
        header = self.stacks[0].member.header
        if not is_usual(span) or (header and header.dtype.kind == "f"):
            return f"{square**0.5 * (white - black):.3g}"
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

    def _greys(self, files: slice) -> tuple[NDArray[Any], Mask]:
        """Return the greys of some stacks, as precise as they can be used, and their mask."""
        greys = []
        for stack, part in zip(self.stacks[files], self.parts[files], strict=True):
            pixels = stack.read() if self._fine else None
            if pixels and pixels.values.itemsize > 1 and pixels.values.shape == part.grey.shape:
                greys.append(to_fine_grey(pixels, part.span))
            else:
                greys.append(part.grey)
        return np.concatenate(greys), np.concatenate([part.known for part in self.parts[files]])

    def _shown(self, grey: NDArray[Any], known: Mask) -> Images:
        if grey.dtype.kind == "f":
            return FineImages(grey, known)
        return Images(quantised(grey, self.levels), known, self.levels)

    def _check(self, grey: NDArray[Any], known: Mask, hidden: Mask) -> Gaps:
        return Gaps(self._shown(grey, known & ~hidden), hidden, grey[hidden])

    def _prepare_whole(self, others: Sequence[Converted] | None) -> None:
        own = joined(self.parts, self.levels)
        train = joined(others, self.levels) if others else own
        rows, kept = with_own_holes(own, trained_on=not others)
        self.train = train if others else without(own, rows, kept)
        grey, known = (array[rows] for array in self._greys(np.s_[:]))
        self.folds = [Fold(self.train, [self._check(grey, known, known & ~kept)])]

    def _prepare_tiles(self, others: Sequence[Converted] | None) -> None:
        assert self.tile
        rng, masks = np.random.default_rng(0), [part.known for part in self.parts]
        left, checks = [mask.copy() for mask in masks], []
        for (number, image, window), share in crops.windows(masks, rng):
            grey, known = (one[image][window] for one in self._greys(np.s_[number : number + 1]))
            if (hidden := trial_holes(grey, known, share, rng)).any():
                checks.append(self._check(grey[None], known[None], hidden[None]))
                left[number][image][window] &= ~hidden
        if sum(gaps.count for gaps in checks) < FEWEST_CHECKED:
            raise UsageError("Its holes leave too few known pixels to check a filling on.")
        lessons = [joined([part], self.levels) for part in others or self.parts]
        large = [one for one in lessons if min(one.values.shape[2:]) >= self.tile]
        if (pixels := sum(int(one.observed[:, 0].sum()) for one in large)) < FEWEST_PIXELS:
            self._lack = f"{pixels:,} known pixels to cut tiles from, of {FEWEST_PIXELS:,} needed"
            # `filler` refuses a learner only once it is fitted, so it needs something to fit.
            blank = np.zeros((1, lessons[0].values.shape[1], self.tile, self.tile), np.uint8)
            self.train = checked = Images(blank, levels=self.levels)
        else:
            # What is learned from other files must not depend on the input, or it is not reused.
            halvings = USUAL_HALVINGS if others else crops.halvings_for(masks, self.tile)
            self.train = checked = crops.training_tiles(lessons, self.tile, halvings)
            if not others:
                unchecked = list(map(Images.keep, lessons, left))
                checked = crops.training_tiles(unchecked, self.tile, halvings)
        self.folds = [Fold(checked, checks)]


def _tile_for(own: Sequence[Converted], lessons: Sequence[Converted]) -> int | None:
    """Return a tile's side if the images are unlike, too large, too few or all holed alike."""
    shape, *others = {part.grey.shape[1:] for part in (*own, *lessons)}
    count, values = sum(len(part.grey) for part in lessons), int(np.prod(shape))
    if others or values > MOST_WHOLE_VALUES:
        return TILE
    if min(shape[1:]) <= TILE and count >= FEWEST_EXAMPLES:
        return None
    shown = sum(part.known.sum(0) for part in lessons)
    holes = sum((~part.known).sum(0) for part in own)
    unseen = 2 * np.sum(holes * (shown < FEWEST_CHECKED)) > np.sum(holes)
    return TILE if unseen or count < max(FEWEST_EXAMPLES, values / VALUES_PER_IMAGE) else None
