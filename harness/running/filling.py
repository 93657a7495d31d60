"""Fills the holes in a user's own files, with a model that is trained on those very files."""

import shutil
import uuid
from pathlib import Path

import numpy as np

from ..contract.figures import Gallery, mosaic, png
from ..contract.queries import PREDICT, SAMPLE, Examinee, chunk_size
from ..data.images import Images, Split
from ..errors import UsageError
from ..files import writing
from ..files.finding import find
from ..files.loading import load_images
from ..files.shades import Span
from ..files.stacks import Stack
from ..files.writing import COMPLETED, UNCERTAINTY, Answers
from ..reports.drawing import draw
from ..support.folders import check_apart, writing_to
from ..support.progress import reporter, say
from .plan import lacking, lone_job
from .request import Request
from .runner import Runner
from .workers import place_for

PREVIEW = "preview.png"
PICTURED = 12
FILES_AT_A_TIME = 500


def fill(path: Path, request: Request, out: Path) -> list[Path]:
    """What was made in `out`. It appears there only once all of it is whole."""
    if not path.exists():
        raise UsageError(f"There is no file or folder {path}.")
    check_apart(path, out)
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


def _fill(runner: Runner, path: Path, request: Request, draft: Path) -> None:
    try:
        stacks = find(path, request.layout)
        images, spans = load_images(stacks, request.reading, reporter(path.name))
        for stack in stacks:
            stack.check_lossless()
    except UsageError as error:
        raise UsageError(f"Cannot load {path.name}: {error}") from error
    if images.observed.all():
        raise UsageError(
            f"{path.name} has nothing to fill. Mark missing pixels with NaN, with transparency "
            "or with an array named observed."
        )
    job = lone_job(runner, request, str(path))
    if reason := lacking(runner, job.model, "fill", (SAMPLE, PREDICT)):
        raise UsageError(reason)
    assert job.source
    runner.loaded[job.source] = Split(images), Split(images[:0])
    try:
        runner.offer(job)
    except UsageError as error:
        raise UsageError(f"{job.model} cannot fill {path.name}: {error}") from None
    with writing_to(draft.parent):  # found out now, not after training
        draft.mkdir(parents=True)
    model = runner.examinee(job, runner.fit(job))
    if not model.offers(SAMPLE):
        say(f"{job.model} only predicts, so there are no draws and no uncertainty.")
    with runner.timed():
        _fill_all(model, images, list(zip(stacks, spans, strict=True)), request.draws, draft)


def _fill_all(
    model: Examinee, images: Images, stacks: list[tuple[Stack, Span]], draws: int, folder: Path
) -> None:
    done = 0
    groups = [stacks[at : at + FILES_AT_A_TIME] for at in range(0, len(stacks), FILES_AT_A_TIME)]
    for group in reporter("filling")(groups) if len(groups) > 1 else groups:
        ends = np.cumsum([0, *(len(stack) for stack, _ in group)])
        some = images[done : done + ends[-1]]
        answers, done = _ask(model, some, draws), done + ends[-1]
        with writing_to(folder.parent):
            for (stack, span), start, end in zip(group, ends, ends[1:], strict=False):
                own = {name: answer[start:end] for name, answer in answers.items()}
                writing.write(stack, span, own, images.levels, folder)
            if not (some.observed.all() or (folder / PREVIEW).exists()):
                (folder / PREVIEW).write_bytes(_preview(some, answers))


def _ask(model: Examinee, images: Images, draws: int) -> Answers:
    answers: Answers = {}
    for rows in model.chunks(len(images), "filling", chunk_size(images)):
        shown, found = images[rows], {}
        if model.offers(SAMPLE):
            drawn = np.where(shown.observed, shown.values, model.ask(SAMPLE, shown, draws))
            found = {f"draw-{number}": one for number, one in enumerate(drawn, 1)}
            found |= {COMPLETED: drawn.mean(0, np.float32), UNCERTAINTY: drawn.std(0, np.float32)}
        if model.offers(PREDICT):
            means = model.ask(PREDICT, shown) * (shown.levels - 1)
            found[COMPLETED] = np.where(shown.observed, shown.values, means.astype(np.float32))
        for name, part in found.items():
            if name not in answers:
                answers[name] = np.empty(images.values.shape, part.dtype)
            answers[name][rows] = part
    return answers


def _preview(images: Images, answers: Answers) -> bytes:
    rows = np.flatnonzero(~images.observed.all((1, 2, 3)))[:PICTURED]
    strips = {"observed": mosaic(images[rows].scaled()[None], images.observed[None, rows])}
    for name in filter(answers.__contains__, [COMPLETED, "draw-1", "draw-2", UNCERTAINTY]):
        shades = answers[name][None, rows] / (images.levels - 1)
        strips[name] = mosaic(2 * shades.mean(2, keepdims=True) if name == UNCERTAINTY else shades)
    return draw({name: Gallery(caption="", shared={}, own=png(s)) for name, s in strips.items()})
