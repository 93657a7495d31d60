"""Trains every torch model on a GPU and on the CPU, and prints a table for a bug report.

    python benchmarks/gpu_check.py [DEVICE]

It uses the torch of the active environment, and this checkout whether or not it is installed. It
needs no network. It exits with 1 if a model fails, learns less than on the CPU, or answers
otherwise than there. A missed speed target is only shown.
"""

import importlib.util
import platform
import statistics
import sys
import time
from functools import partial
from pathlib import Path

PACKAGES = {"harness": "harness", "harness_plugins": "plugins", "harness_tasks": "tasks"}
if __name__ == "__main__":
    for name, folder in PACKAGES.items():
        start = Path(__file__).parents[1] / folder / "__init__.py"
        spec = importlib.util.spec_from_file_location(name, start)
        sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])

# ruff: noqa: E402
import numpy as np
import torch
from plain_tree import PlainTree
from tabulate import tabulate
from torch_models import torch_models, untrained

import harness
from harness_plugins.latent_trees.capture import Captured
from harness_plugins.latent_trees.models import DenseLatentTree
from harness_plugins.latent_trees.tree import encode
from harness_plugins.mnist import Mnist
from harness_plugins.photos import Photos
from harness_tasks.inpainting.holes import Dropout, Hole

EPOCHS = {"images": 1, "photographs": 1, "table": 40, "series": 20}
MORE_EPOCHS = {"rbm": 10}  # it starts from each pixel's histogram, which takes a while to beat
LEAST_GAIN = 0.05  # of the untrained score. With less on the CPU, a fault could not be seen.
LEAST_SHARE = 0.7  # of the CPU's gain. Rounding sends two fits different ways, so they never match.
TOLERANCE = 0.02  # between the scores of one fit on the two devices
BATCH, STEPS_PER_EPOCH, WARM_UP = 128, 469, 10


def now(device):
    """Read the clock once the device has finished all that it was given."""
    if device == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter()


def seconds(work, device):
    start = now(device)
    work()
    return now(device) - start


def cases_of(kind):
    """Return a task and its cases. Rows are made up, so that no Gaussian fills them untrained."""
    if kind == "images":
        digits = Mnist().load(harness.Context())
        return Hole(), Hole().prepare(harness.Setting(*digits, limit=50, train_limit=2000))
    rng = np.random.default_rng(0)
    if kind == "photographs":
        tiles = Photos().load(harness.Context(rng))
        return Hole(), Hole().prepare(harness.Setting(*tiles, limit=8, train_limit=32))
    x = rng.normal(size=1200)
    rows = np.c_[x, x**2, abs(x), np.cos(2 * x)] + 0.05 * rng.normal(size=(len(x), 4))
    examples = harness.Table if kind == "table" else harness.Series
    splits = (harness.Split(examples(part)) for part in np.split(rows, [1000]))
    return Dropout(rate=25), Dropout(rate=25).prepare(harness.Setting(*splits))


def trains_alike(make, task, cases, device, must_learn=True):
    """Compare what training gains there with what it gains on the CPU, by the energy score."""

    def score(model, where):
        return task.evaluate(cases, harness.Examinee(model, device=where)).metrics["energy"].value

    def fit(model, where):
        torch.manual_seed(0)
        model.fit(cases.train, harness.Context(np.random.default_rng(0), where))

    ours, theirs = make(), make()
    fit(ours, "cpu")
    taken = seconds(partial(fit, theirs, device), device)
    start, here = score(untrained(make(), cases.train), "cpu"), score(ours, "cpu")
    there, moved = score(theirs, device), score(theirs, "cpu")
    result = f"fit {taken:.1f} s; energy from {start:.4f} to {there:.4f}, on the CPU to {here:.4f}"
    if must_learn and not start - here >= LEAST_GAIN * start:
        return result, "FAILED: it does not learn on the CPU"
    if must_learn and not start - there >= LEAST_SHARE * (start - here):
        return result, "FAILED: it learns less than on the CPU"
    if not abs(there - moved) <= TOLERANCE * moved:
        return result, f"FAILED: the same fit scores {moved:.4f} on the CPU"
    return result, "ok"


def speed(fused, device):
    """Time the DLT on MNIST, after its first steps so that compiling does not count."""
    digits, stamps = Mnist().load(harness.Context()), {}
    train = Hole().prepare(harness.Setting(*digits, limit=1, train_limit=50 * BATCH)).train

    def timed(steps, label):
        for number, step in enumerate(steps):
            if number in (WARM_UP, len(steps) - 1):
                stamps[number] = now(device)
            yield step

    def median(work, batches):
        return statistics.median(seconds(partial(work, one), device) for one in batches)

    options = {"epochs": 2, "batch_size": BATCH, "objective": "likelihood", "start": "random"}
    model = DenseLatentTree(fused=fused, **options)
    model.fit(train, harness.Context(np.random.default_rng(0), device, timed))
    step = (stamps[max(stamps)] - stamps[WARM_UP]) / (max(stamps) - WARM_UP)
    batches = encode(train[: 2 * WARM_UP * BATCH], device).int().split(BATCH)
    likelihood = model.tree.log_likelihood
    if fused and device != "cpu":
        likelihood = Captured(torch.compile(likelihood, dynamic=False))
    query, epochs = 1000 * median(likelihood, batches), 100 * STEPS_PER_EPOCH * step
    plain = PlainTree(model.tree.geometry, device)
    gain = median(plain.train_step, [one.long() for one in batches]) / step
    result = (
        f"100 epochs {epochs:.0f} s (30); likelihood {query:.2f} ms (0.2); {gain:.1f}x plain (3)"
    )
    are_met = epochs <= 30 and query <= 0.2 and gain >= 3
    return result, "targets met" if are_met else "targets missed"


def checks():
    """Return each check by its name. It takes the device, and gives a result and a verdict."""
    models = torch_models() | {("dlt fused", "images"): partial(DenseLatentTree, fused=True)}
    cases, found = {kind: cases_of(kind) for kind in EPOCHS}, {}
    for (name, kind), cls in models.items():
        make = partial(cls, epochs=MORE_EPOCHS.get(name, EPOCHS[kind]))
        # On photographs a network starts as an interpolation, which no short fit reliably beats.
        must_learn = kind != "photographs"
        found[f"{name}, {kind}"] = partial(trains_alike, make, *cases[kind], must_learn=must_learn)
    return found | {f"speed of dlt{' fused' * on}": partial(speed, on) for on in (False, True)}


def report(checks, device):
    """Print the table, and return whether any check failed."""
    rows = []
    for what, check in checks.items():
        try:
            rows.append([what, *check(device)])
        except Exception as error:
            rows.append([what, f"{type(error).__name__}: {error}".partition("\n")[0], "FAILED"])
        print(*rows[-1], sep=": ", file=sys.stderr)  # in case a later one ends the process
    print(tabulate(rows, ["check", "result (target on an H100)", ""], "github"))
    return any(verdict.startswith("FAILED") for *_, verdict in rows)


if __name__ == "__main__":
    wanted = sys.argv[1] if sys.argv[1:] else "cuda"
    if wanted == "cuda" and not torch.cuda.is_available():
        sys.exit("torch sees no GPU.")
    hardware = torch.cuda.get_device_name() if wanted == "cuda" else platform.processor()
    versions = platform.python_version(), torch.__version__, torch.version.cuda
    print("Python {}, torch {}, CUDA {}".format(*versions))
    print(f"{platform.platform()}, {wanted} {hardware}\n")
    sys.exit(report(checks(), wanted))
