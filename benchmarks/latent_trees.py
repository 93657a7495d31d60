"""Speed of the latent trees against plain PyTorch, in one run with the same threads.

    python benchmarks/latent_trees.py

Needs Fashion-MNIST for the rows with 16 levels. Exits with 1 if a target is missed.
"""

import importlib.util
import multiprocessing
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import click
import numpy as np
import psutil
import torch
from measure import python, watch
from plain_tree import PlainTree
from tabulate import tabulate

import harness
from harness.running.registry import Registry
from harness_plugins.latent_trees.tree import encode
from harness_tasks.inpainting.holes import Hole

BATCH = 128
EPOCHS = 2  # the schedule is in shares of the run, so two cost as much each as any number
QUERIED = 2000

Row = tuple[str, str, str, str, str, bool]  # what, reference, ours, result, target, met


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def per_image(work: Callable[[torch.Tensor], object], pixels: torch.Tensor) -> float:
    """From the median of 40 batches."""
    batches = pixels[: 40 * BATCH].split(BATCH)
    return statistics.median(seconds(partial(work, batch)) for batch in batches) / BATCH


def ratio(what: str, theirs: float, ours: float, target: float) -> Row:
    gain = theirs / ours
    return what, f"{theirs:.3g}", f"{ours:.3g}", f"{gain:.1f}x", f"{target}x", gain >= target


def limit(what: str, ours: float, most: float) -> Row:
    return what, "", "", f"{ours:.3g}", f"at most {most:g}", ours <= most


def prepare(name: str, dataset: str, **options):
    """An unfitted model with its kernels compiled, the main task's cases and a context."""
    registry = Registry()
    splits = registry.find("dataset", dataset).create().load(harness.Context())
    cases = Hole().prepare(harness.Setting(*splits))
    ctx = harness.Context(np.random.default_rng(0), corruption=cases.corruption)
    kind = registry.find("model", name).load()
    kind(epochs=1).fit(cases.train[:32], ctx)
    return kind(**options), cases, ctx


def against_plain(name: str, dataset: str) -> tuple[list[Row], float]:
    """Also gives the seconds of the reference's epoch."""
    model, cases, ctx = prepare(name, dataset, epochs=EPOCHS)
    train, shown = cases.train, cases.shown
    epoch = seconds(lambda: model.fit(train, ctx)) / EPOCHS
    chunks = [shown[start : start + 500] for start in range(0, QUERIED, 500)]

    def ours(query: Callable[[harness.Images], object]) -> float:
        return statistics.median(seconds(partial(query, chunk)) for chunk in chunks * 2) / 500

    likelihood = ours(lambda chunk: model.log_likelihood(chunk, ctx))
    draws = ours(lambda chunk: model.sample(chunk, 4, ctx))

    torch.set_flush_denormal(True)  # it helps the reference
    plain, pixels = PlainTree(model.tree.geometry, "cpu"), encode(shown, "cpu").long()
    plain_epoch = per_image(plain.train_step, pixels) * len(train)
    with torch.no_grad():
        plain_likelihood = per_image(plain.log_likelihood, pixels)
        plain_draws = 4 * per_image(plain.sample, pixels)
    label = f"{name}, {train.levels} levels"
    per_batch = 1000 * BATCH
    rows = [
        ratio(f"{label}: epoch, s", plain_epoch, epoch, 3),
        ratio(
            f"{label}: likelihood, ms per 128",
            plain_likelihood * per_batch,
            likelihood * per_batch,
            3,
        ),
        ratio(f"{label}: 4 draws, ms per 128", plain_draws * per_batch, draws * per_batch, 4),
    ]
    if name == "quadtree" and importlib.util.find_spec("cirkit"):
        from cirkit_peer import train_step_of

        cirkit_epoch = per_image(train_step_of(model.tree.geometry), pixels) * len(train)
        rows.append(ratio(f"{label}: epoch against cirkit, s", cirkit_epoch, epoch, 2))
    torch.set_flush_denormal(False)
    return rows, plain_epoch


def main_job(plain_epoch: float) -> Iterator[Row]:
    """From start to exit with nothing cached, so that compiling the kernels counts."""
    with tempfile.TemporaryDirectory() as folder:
        command = ["-m", "harness", "run", "--model=dlt", "--task=inpaint-12x12", "--device=cpu"]
        caches = {"HARNESS_CACHE_DIR": folder, "NUMBA_CACHE_DIR": folder}
        taken, peak = python(command, folder, caches)
    yield limit(
        f"main job, first run ({taken:.0f} s), in reference epochs", taken / plain_epoch, 2.5
    )
    yield limit("main job, GB in all processes", peak / 1e9, 1.5)


def cost(count: int, side: int) -> tuple[float, float]:
    """Seconds and added bytes for an epoch on digits laid side by side. Runs in a new process."""
    model, cases, ctx = prepare("dlt", "mnist", epochs=1, objective="likelihood")
    tiles = -(-side // 28)
    index = ctx.rng.integers(len(cases.train), size=(count, tiles, tiles))

    def tiled(array: np.ndarray) -> np.ndarray:
        return array[index, 0].swapaxes(2, 3).reshape(count, 1, 28 * tiles, -1)[..., :side, :side]

    images = harness.Images(tiled(cases.train.values), tiled(cases.train.observed))
    before = psutil.Process().memory_info().rss
    taken, peak = watch(lambda: model.fit(images, ctx), lambda: [psutil.Process()])
    return taken, peak - before + 2 * images.values.nbytes


def growth() -> Iterator[Row]:
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        base, pixels, images = pool.map(cost, [8192, 8192, 81920], [28, 89, 28])
    for what, (taken, memory) in ("pixels", pixels), ("images", images):
        yield limit(f"10x the {what}: times the seconds", taken / base[0], 15)
        yield limit(f"10x the {what}: times the memory", memory / base[1], 15)


@click.command(help=__doc__)
@click.option("--dataset", "datasets", multiple=True, default=["mnist", "fashion-mnist"])
def main(datasets: tuple[str, ...]) -> None:
    measured = [against_plain(name, data) for name in ("dlt", "quadtree") for data in datasets]
    rows = [row for found, _ in measured for row in found]
    rows += [*main_job(plain_epoch=measured[0][1]), *growth()]
    print(f"torch {torch.__version__}, {torch.get_num_threads()} threads\n")
    cells = [(*row, "met" if met else "MISSED") for *row, met in rows]
    print(
        tabulate(
            cells,
            ["", "reference", "ours", "result", "target", ""],
            "github",
            disable_numparse=True,
        )
    )
    sys.exit(not all(met for *_, met in rows))


if __name__ == "__main__":
    main()
