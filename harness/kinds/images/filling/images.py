"""Fills images: whole where there are many alike, and otherwise in tiles."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from ....contract.examinee import Examinee
from ....contract.examples import Mask, chunk_size
from ....contract.figures import mosaic
from ....contract.fillable import (
    COMPLETED,
    FEWEST_CHECKED,
    FEWEST_EXAMPLES,
    UNCERTAINTY,
    Check,
    Fillable,
    too_little,
    with_own_holes,
    without,
)
from ....contract.queries import PREDICT, SAMPLE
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
from .tiles import Tiler

TILE = 12
FEWEST_PIXELS = 10_000  # known ones, to cut tiles from
MOST_WHOLE_VALUES = 2**16
VALUES_PER_IMAGE = 50  # with fewer images than values / this, their tiles teach more
FILES_AT_A_TIME = 500
PICTURED, PICTURED_SIDE = 12, 128


class FillableImages(Fillable):
    """The files of a place, with any others that are there only to learn from."""

    unit = "of the range from black to white"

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
        self._checks: list[tuple[Images, NDArray[np.uint8], Mask]] = []  # shown, grey, hidden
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

    def check(self, model: Examinee, draws: int) -> Check:
        errors, variances = [], []
        for shown, grey, hidden in self._checks:
            mean, drawn = self._ask(model, shown, hidden, draws)
            errors.append(np.square((mean - grey[hidden]) / 255))
            variances += [drawn.var(0, ddof=1) / 255**2] if len(drawn) else []
        return Check(np.concatenate(errors), np.concatenate(variances) if variances else None)

    def write(self, model: Examinee, draws: int, check: Check, folder: Path) -> dict[str, Any]:
        names = {stack.name.lower() for stack in self.stacks}
        preview: dict[str, Any] = {}
        step = 1 if self.tile else FILES_AT_A_TIME
        for first in reporter("filling")(range(0, len(self.stacks), step)):
            stacks, parts = self.stacks[first : first + step], self.parts[first : first + step]
            images, grey = joined(parts, self.levels), np.concatenate([one.grey for one in parts])
            mean, drawn = self._ask(model, images, holes := ~images.observed, draws)
            answers = {COMPLETED: mean} | {f"draw-{n}": one for n, one in enumerate(drawn, 1)}
            if len(drawn):
                answers[UNCERTAINTY] = np.sqrt(check.corrected(drawn.var(0, np.float32, ddof=1)))
            counts = np.cumsum([0, *(np.count_nonzero(~part.known) for part in parts)])
            for at, (stack, part) in enumerate(zip(stacks, parts, strict=True)):
                own = {name: one[counts[at] : counts[at + 1]] for name, one in answers.items()}
                writing.write(stack, part, own, folder, names)
            if not preview and holes.any():
                preview = _preview(grey, holes, answers)
        return preview

    def _prepare_whole(self, others: Sequence[Converted] | None) -> None:
        own = joined(self.parts, self.levels)
        train = joined(others, self.levels) if others else own
        if len(train) < FEWEST_EXAMPLES:
            raise too_little(f"{len(train)} small images, where it takes {FEWEST_EXAMPLES}")
        rows, kept = with_own_holes(own, trained_on=not others)
        self.train = train if others else without(own, rows, kept)
        grey = np.concatenate([part.grey for part in self.parts])[rows]
        self._checks = [(own[rows].keep(kept), grey, own.observed[rows] & ~kept)]

    def _prepare_tiles(self, others: Sequence[Converted] | None) -> None:
        assert self.tile
        large = [one for one in others or self.parts if min(one.grey.shape[2:]) >= self.tile]
        if (pixels := sum(int(one.known[:, 0].sum()) for one in large)) < FEWEST_PIXELS:
            raise too_little(
                f"{pixels:,} known pixels to cut tiles from, of {FEWEST_PIXELS:,} needed"
            )
        own = [joined([part], self.levels) for part in self.parts]
        left = [stack.observed.copy() for stack in own]
        for (number, image, window), kept in crops.checks(own, trained_on=not others):
            values, known = own[number].values[image][window], own[number].observed[image][window]
            shown = Images(values[None], (known & kept)[None], self.levels)
            self._checks.append(
                (shown, self.parts[number].grey[image][window][None], (known & ~kept)[None])
            )
            left[number][image][window] &= kept
        if sum(hidden.sum() for *_, hidden in self._checks) < FEWEST_CHECKED:
            raise too_little("its holes leave no known pixels to check a model on")
        lessons = (
            [joined([one], self.levels) for one in others]
            if others
            else list(map(Images.keep, own, left))
        )
        self.train = crops.training_tiles(lessons, self.tile)

    def _ask(
        self, model: Examinee, images: Images, wanted: Mask, draws: int
    ) -> tuple[NDArray[Any], NDArray[Any]]:
        """The mean of each wanted value, and its draws by (draw, value), as greys."""
        draws, levels = draws * model.offers(SAMPLE), np.linspace(0, 1, self.levels)
        means, drawn, size = [], [], 1 if self.tile else chunk_size(images)
        for rows in model.chunks(len(images), "filling", size):
            mean, some = self._complete(model, images[rows], holes := wanted[rows], draws)
            channel = np.broadcast_to(
                np.arange(len(self.greys), dtype=np.uint16)[:, None, None], holes.shape
            )[holes]
            drawn.append(self.greys.round().astype(np.uint8)[channel, some])
            means.append(drawn[-1].mean(0, np.float32) if mean is None else mean.astype(np.float32))
            for at, greys in enumerate(self.greys) if mean is not None else ():
                means[-1][channel == at] = np.interp(means[-1][channel == at], levels, greys)
        return np.concatenate(means), np.concatenate(drawn, 1)

    def _complete(
        self, model: Examinee, images: Images, holes: Mask, draws: int
    ) -> tuple[Any, NDArray[Any]]:
        """The model's own answers at the holes. Without `predict` the first is None."""
        predicts = model.offers(PREDICT)
        drawn = np.empty((draws, np.count_nonzero(holes)), np.uint8)
        if not holes.any():
            return np.empty(0), drawn
        if not self.tile:
            drawn = model.ask(SAMPLE, images, draws)[:, holes] if draws else drawn
            return model.ask(PREDICT, images)[holes] if predicts else None, drawn
        tiler, picture = (
            Tiler(model, self.tile, self.levels),
            (images.values[0], images.observed[0]),
        )
        for one in drawn:
            one[:] = tiler.draw(*picture, holes[0])[holes[0]]
        return tiler.mean(*picture, holes[0])[holes[0]] if predicts else None, drawn


def _tile_for(own: Sequence[Converted], lessons: Sequence[Converted]) -> int | None:
    """A side, if whole images are unlike, too large or too few, or all have the same hole."""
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


def _preview(grey: NDArray[np.uint8], holes: Mask, answers: writing.Answers) -> dict[str, Any]:
    """Strips of the first images with holes. Of a large one, some windows around its holes."""
    images, rng = np.flatnonzero(holes.any((1, 2, 3)))[:PICTURED], np.random.default_rng(0)
    if max(grey.shape[2:]) > PICTURED_SIDE:
        images = np.resize(images, PICTURED // 3)
    places = [
        (
            image,
            *crops.around(
                holes[image], rng.choice(np.flatnonzero(holes[image].any(0))), PICTURED_SIDE
            ),
        )
        for image in images
    ]

    def strip(array: NDArray[Any]) -> NDArray[Any]:
        return np.stack([array[place] for place in places])[None]

    strips = {"observed": mosaic(strip(grey) / 255, strip(~holes))}
    for name in filter(answers.__contains__, [COMPLETED, "draw-1", "draw-2", UNCERTAINTY]):
        shades = strip(writing.filled(name, grey, holes, answers[name])) / 255
        strips[name] = mosaic(2 * shades.mean(2, keepdims=True) if name == UNCERTAINTY else shades)
    return strips
