"""Fills the holes in a user's own files, with a model that is trained on those very files."""

import shutil
import uuid
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..contract.figures import Gallery, mosaic, png
from ..contract.queries import PREDICT, SAMPLE, Examinee, chunk_size
from ..data.images import Images, Mask
from ..data.splits import Split
from ..errors import UsageError
from ..files import summary, writing
from ..files.finding import find
from ..files.loading import Loaded, load_images
from ..files.members import locate
from ..files.places import Place
from ..files.shades import greys_of_levels
from ..files.stacks import Stack
from ..files.writing import COMPLETED, UNCERTAINTY, Answers
from ..reports.drawing import draw
from ..support.folders import writing_to
from ..support.progress import reporter, say
from .datasets import Data, Source, last_part
from .plan import lacking, lone_job
from .request import Request
from .runner import Runner
from .workers import place_for

PREVIEW = "preview.png"
PICTURED = 12
FILES_AT_A_TIME = 500


def fill(path: str, request: Request, out: Path) -> list[Path]:
    """What was made in `out`. It appears there only once all of it is whole."""
    if not locate(path):
        raise UsageError(f"There is no file or folder {path}.")
    Source(path, reading=request.reading).check_apart(out)
    for name in COMPLETED, UNCERTAINTY, PREVIEW, "draw-*":
        for taken in out.glob(name):
            raise UsageError(f"{taken} exists, and is never overwritten. Give another --out.")
    draft = out / f".{uuid.uuid4().hex}"
    try:
        with place_for(request) as place:
            place.call(_fill, path, request, draft)
        with writing_to(out):
            return [made.rename(out / made.name) for made in sorted(draft.iterdir())]
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _fill(runner: Runner, path: str, request: Request, draft: Path) -> None:
    name = last_part(path)
    try:
        contents = find(Place.of(path, "PATH"), request.reading)
        loaded = load_images(contents.stacks, request.reading, reporter(name))
        for stack in contents.stacks:
            stack.check_lossless()
    except UsageError as error:
        raise UsageError(f"Cannot load {name}: {error}") from error
    say(summary.line(name, {"": (images := loaded.images)}, *summary.notes(contents)))
    if not loaded.holed:
        raise UsageError(
            f"{name} has nothing to fill. Mark missing pixels with NaN or with transparency, or "
            "give --holes or --missing-value."
        )
    if images.observed.all():
        say("Every hole is smaller than a resized pixel, so it gets the mean of its surroundings.")
    job = lone_job(runner, request, path)
    if reason := lacking(runner, job.model, "fill", (SAMPLE, PREDICT)):
        raise UsageError(reason)
    assert job.source
    runner.loaded[job.source] = Data(Split(images), Split(images[:0]))
    try:
        runner.offer(job)
    except UsageError as error:
        raise UsageError(f"{job.model} cannot fill {name}: {error}") from None
    with writing_to(draft.parent):  # found out now, not after training
        draft.mkdir(parents=True)
    model = runner.examinee(job, runner.fit(job))
    if not model.offers(SAMPLE):
        say(f"{job.model} only predicts, so there are no draws and no uncertainty.")
    with runner.timed():
        _fill_all(model, loaded, contents.stacks, request.draws, draft)


def _fill_all(
    model: Examinee, loaded: Loaded, stacks: list[Stack], draws: int, folder: Path
) -> None:
    images, names, done = loaded.images, {stack.name.lower() for stack in stacks}, 0
    greys = greys_of_levels(loaded.grey, images.observed, images.levels)
    groups = range(0, len(stacks), FILES_AT_A_TIME)
    for first in reporter("filling")(groups) if len(groups) > 1 else groups:
        group = np.s_[first : first + FILES_AT_A_TIME]
        ends = np.cumsum([0, *map(len, stacks[group])])
        rows, done = np.s_[done : done + ends[-1]], done + ends[-1]
        answers = _ask(model, images[rows], loaded.grey[rows], greys, draws)
        with writing_to(folder.parent):
            for stack, span, start, end in zip(
                stacks[group], loaded.spans[group], ends, ends[1:], strict=False
            ):
                own = {name: answer[start:end] for name, answer in answers.items()}
                writing.write(stack, span, own, folder, names)
            if not (images.observed[rows].all() or (folder / PREVIEW).exists()):
                (folder / PREVIEW).write_bytes(
                    _preview(images.observed[rows], loaded.grey[rows], answers)
                )


def _ask(
    model: Examinee, images: Images, grey: NDArray[np.uint8], greys: NDArray[Any], draws: int
) -> Answers:
    """The answers as greys. `grey` has the images' own, and `greys` those of each level."""
    answers: Answers = {}
    channel = np.arange(len(greys))[:, None, None]
    for rows in model.chunks(len(images), "filling", chunk_size(images)):
        shown, found = images[rows], {}
        if model.offers(SAMPLE):
            drawn = greys.round().astype(np.uint8)[channel, model.ask(SAMPLE, shown, draws)]
            drawn = np.where(shown.observed, grey[rows], drawn)
            found = {f"draw-{number}": one for number, one in enumerate(drawn, 1)}
            found |= {COMPLETED: drawn.mean(0, np.float32), UNCERTAINTY: drawn.std(0, np.float32)}
        if model.offers(PREDICT):
            means, levels = model.ask(PREDICT, shown), np.linspace(0, 1, shown.levels)
            means = np.stack(
                [np.interp(means[:, at], levels, row) for at, row in enumerate(greys)], 1
            )
            found[COMPLETED] = np.where(shown.observed, grey[rows], means.astype(np.float32))
        for name, part in found.items():
            if name not in answers:
                answers[name] = np.empty(images.values.shape, part.dtype)
            answers[name][rows] = part
    return answers


def _preview(observed: Mask, grey: NDArray[np.uint8], answers: Answers) -> bytes:
    rows = np.flatnonzero(~observed.all((1, 2, 3)))[:PICTURED]
    strips = {"observed": mosaic(grey[None, rows] / 255, observed[None, rows])}
    for name in filter(answers.__contains__, [COMPLETED, "draw-1", "draw-2", UNCERTAINTY]):
        shades = answers[name][None, rows] / 255
        strips[name] = mosaic(2 * shades.mean(2, keepdims=True) if name == UNCERTAINTY else shades)
    parts = {name: Gallery(caption="", shared={}, own=png(strip)) for name, strip in strips.items()}
    return draw(parts, {}, ["png"])[0]
