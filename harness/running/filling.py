"""Fills the holes in a user's own files, with a model that is trained on those very files."""

import contextlib
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..contract.interfaces import Cases, Outcome, Setting, Task
from ..contract.queries import PREDICT, SAMPLE, Examinee, chunk_size
from ..data.images import Images, Mask, Split
from ..errors import UsageError
from ..files import writing
from ..files.shades import Span
from ..files.stacks import Stack
from ..files.writing import COMPLETED, PREVIEW, UNCERTAINTY, Answers
from ..support.folders import check_apart, writing_to
from ..support.progress import reporter, say
from ..support.seeding import globals_restored
from ..support.watching import watch
from .jobs import Kit
from .planning import listed, make_grid, plan
from .registry import Entry
from .runner import Runner

DRAWS = 8
MOST_DRAWS = 100
FILES_AT_A_TIME = 500


class Filling(Task):
    """Hides nothing and scores nothing. As a task, it gets a run's checks and its stored fits."""

    needs = (SAMPLE, PREDICT)
    rank_by = ""

    def prepare(self, setting: Setting) -> Cases[None]:
        assert setting.train is not None
        train = setting.train.images
        holes = train.observed[~train.observed.all((1, 2, 3))]

        def borrowed(images: Images, rng: np.random.Generator) -> Mask:
            return holes[rng.integers(len(holes), size=len(images))]

        return Cases(train=train, corruption=borrowed, test=None, examples=0, protocol={})

    def evaluate(self, cases: Cases[None], model: Examinee) -> Outcome:
        return Outcome({})


def fill(
    path: Path | str,
    model: str,
    out: Path | str,
    *,
    draws: int = DRAWS,
    seed: int = 0,
    options: Mapping[str, Any] | None = None,
    levels: int | None = None,
    resize: int | str | tuple[int, int] | None = None,
    layout: str | None = None,
    value_range: str | tuple[float, float] | None = None,
    device: str | None = None,
    plugins: Path | str | Sequence[Path | str] = (),
) -> list[Path]:
    """Do what `harness fill` does, and return what it made in `out`. No file is overwritten."""
    from ..files.finding import find
    from ..files.loading import load_images

    path, out = Path(path).expanduser().absolute(), Path(out)
    _check_call(path, out, draws)
    grid = make_grid(
        model=model,
        task="fill",
        dataset=path,
        seed=seed,
        options=options,
        levels=levels,
        resize=resize,
        layout=layout,
        value_range=value_range,
        device=device,
    )
    try:
        stacks = find(path, grid.layout)
        images, spans = load_images(stacks, grid.reading, reporter(path.name))
        for stack in stacks:
            stack.check_lossless()
    except UsageError as error:
        raise UsageError(f"Cannot load {path.name}: {error}") from error
    if images.observed.all():
        raise UsageError(
            f"{path.name} has nothing to fill. Mark missing pixels with NaN, with transparency "
            "or with an array named observed."
        )
    (source,) = grid.sources()
    bench = Kit(
        tuple(map(Path, listed(plugins))), splits={source: (Split(images),) * 2}
    ).workbench()
    bench.registry.entries["task"]["fill"] = [Entry("task", "fill", Filling, "harness", None)]
    with contextlib.ExitStack() as exits:
        exits.enter_context(contextlib.redirect_stdout(sys.stderr))
        exits.enter_context(globals_restored())
        exits.enter_context(watch())
        (job,) = plan(grid, bench)
        with writing_to(out):  # found out now, not after training
            out.mkdir(parents=True, exist_ok=True)
            draft = Path(exits.enter_context(tempfile.TemporaryDirectory("", ".", out)))
        examinee = Examinee(Runner(bench).fit(job).model, seed, job.device, reporter(model))
        if not examinee.offers(SAMPLE):
            say(f"{model} only predicts, so there are no draws and no uncertainty.")
        _fill_all(examinee, images, list(zip(stacks, spans, strict=True)), draws, draft)
        with writing_to(out):
            return [made.rename(out / made.name) for made in sorted(draft.iterdir())]


def _check_call(path: Path, out: Path, draws: int) -> None:
    if not path.exists():
        raise UsageError(f"There is no file or folder {path}.")
    if not 2 <= draws <= MOST_DRAWS:
        raise UsageError(
            f"--draws must be from 2 to {MOST_DRAWS}: their spread is the uncertainty."
        )
    check_apart(path, out)
    for name in COMPLETED, UNCERTAINTY, PREVIEW, "draw-*":
        for taken in out.glob(name):
            raise UsageError(f"{taken} exists, and is never overwritten. Give another --out.")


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
                (folder / PREVIEW).write_bytes(writing.preview(some, answers))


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
