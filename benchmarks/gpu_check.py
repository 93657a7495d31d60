"""Runs every torch model on a GPU, and prints a table for a bug report. It needs no network.

    python benchmarks/gpu_check.py [DEVICE]

It uses the torch of the active environment, and this checkout whether or not it is installed. It
exits with 1 if a model fails or disagrees with the CPU. A missed speed target is only shown.
"""

import importlib.util
import platform
import statistics
import sys
import time
from functools import partial
from pathlib import Path

ROOT = Path(__file__).parents[1]
for name, folder in {
    "harness": "harness",
    "harness_plugins": "plugins",
    "harness_tasks": "tasks",
}.items():
    spec = importlib.util.spec_from_file_location(name, ROOT / folder / "__init__.py")
    sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])

# ruff: noqa: E402
import numpy as np
import torch
from plain_tree import PlainTree
from tabulate import tabulate

import harness
from harness_plugins.diffusion.images import ImageDiffusion
from harness_plugins.diffusion.tables import TableDiffusion
from harness_plugins.latent_trees.capture import Captured
from harness_plugins.latent_trees.models import DenseLatentTree, QuadTree
from harness_plugins.latent_trees.tree import encode
from harness_plugins.miwae.models import ImageMiwae, NotMiwae, TableMiwae
from harness_plugins.mnist import Mnist
from harness_plugins.one_pass.model import OnePass
from harness_plugins.rbm.model import RestrictedBoltzmann
from harness_plugins.tables import Wine
from harness_plugins.unet.model import UNet
from harness_tasks.inpainting.holes import Dropout, Hole

FUSED = partial(DenseLatentTree, fused=True)
OF_IMAGES = {"dlt": DenseLatentTree, "dlt fused": FUSED, "quadtree": QuadTree, "unet": UNet}
OF_IMAGES |= {"rbm": RestrictedBoltzmann, "miwae": ImageMiwae, "one-pass": OnePass}
OF_IMAGES |= {"masked-diffusion": ImageDiffusion}
OF_TABLES = {"masked-diffusion": TableDiffusion, "miwae": TableMiwae, "not-miwae": NotMiwae}
BATCH, TOLERANCE = 128, 0.02


def seconds(work):
    finish = torch.cuda.synchronize if torch.cuda.is_available() else lambda: None
    finish()
    start = time.perf_counter()
    work()
    finish()
    return time.perf_counter() - start


def on_device(make, task, cases, device):
    """One epoch there, and then the same model's energy score there and on the CPU."""
    model, ctx = make(epochs=1), harness.Context(np.random.default_rng(0), device)
    taken = seconds(partial(model.fit, cases.train, ctx))
    there, here = (
        task.evaluate(cases, harness.Examinee(model, device=one)).metrics["energy"].value
        for one in (device, "cpu")
    )
    result = f"fit {taken:.1f} s; energy {there:.4f}, and {here:.4f} on the CPU"
    return result, "ok" if abs(there - here) <= TOLERANCE * here else "FAILED"


def speed(fused, cases, device):
    """From the steps after the first ten, so that compiling does not count."""
    stamps = []

    def timed(steps, label):
        for step in steps:
            if step in (10, len(steps) - 1):
                stamps.append(time.perf_counter() + seconds(tuple))
            yield step

    options = {"epochs": 2, "batch_size": BATCH, "objective": "likelihood", "start": "random"}
    model = DenseLatentTree(fused=fused, **options)
    model.fit(cases.train, harness.Context(np.random.default_rng(0), device, timed))
    per_epoch = -(-len(cases.train) // BATCH)
    step = (stamps[1] - stamps[0]) / (2 * per_epoch - 11)
    batches = encode(cases.train[: 40 * BATCH], device).int().split(BATCH)
    likelihood = model.tree.log_likelihood
    if fused and device != "cpu":
        likelihood = Captured(torch.compile(likelihood, dynamic=False))
    plain = PlainTree(model.tree.geometry, device)
    query = 1000 * statistics.median(seconds(partial(likelihood, one)) for one in batches)
    gain = (
        statistics.median(seconds(partial(plain.train_step, one.long())) for one in batches) / step
    )
    epochs = 100 * per_epoch * step
    result = (
        f"100 epochs {epochs:.0f} s (30); likelihood {query:.2f} ms (0.2); {gain:.1f}x plain (3)"
    )
    return (
        result,
        "targets met" if epochs <= 30 and query <= 0.2 and gain >= 3 else "targets missed",
    )


def main(device):
    ctx, rows = harness.Context(), []
    name = torch.cuda.get_device_name() if device == "cuda" else platform.processor()
    print(
        f"Python {platform.python_version()}, torch {torch.__version__}, CUDA {torch.version.cuda}"
    )
    print(f"{platform.platform()}, {device} {name}\n")
    digits, wine = Mnist().load(ctx), Wine().load(ctx)
    few, whole = (
        Hole().prepare(harness.Setting(*digits, limit=50, train_limit=n)) for n in (2000, None)
    )
    table = Dropout(rate=25).prepare(harness.Setting(*wine))
    checks = {f"{n}, images": partial(on_device, m, Hole(), few) for n, m in OF_IMAGES.items()}
    checks |= {f"{n}, table": partial(on_device, m, Dropout(), table) for n, m in OF_TABLES.items()}
    checks |= {f"speed of dlt{' fused' * on}": partial(speed, on, whole) for on in (False, True)}
    for what, check in checks.items():
        try:
            rows.append([what, *check(device)])
        except Exception as error:
            rows.append([what, f"{type(error).__name__}: {error}".partition("\n")[0], "FAILED"])
    print(tabulate(rows, ["check", "result (target on an H100)", ""], "github"))
    return any(status == "FAILED" for *_, status in rows)


if __name__ == "__main__":
    wanted = sys.argv[1] if sys.argv[1:] else "cuda"
    if wanted == "cuda" and not torch.cuda.is_available():
        sys.exit("torch sees no GPU.")
    sys.exit(main(wanted))
