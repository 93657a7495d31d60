"""The evaluation of the slow models against an earlier commit, with the same fit and threads.

    python benchmarks/against_release.py [COMMIT] [MODEL]...

The earlier code fits each model briefly, and both then score it on MNIST with 12x12 holes.
"""

import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tabulate import tabulate

ROOT = Path(__file__).parents[1]
RELEASE = "f9c94b7"
MODELS = {
    "knn": ("baselines.neighbours:NearestNeighbours", {}),
    "masked-diffusion": ("neural.diffusion:MaskedDiffusion", {"epochs": 1}),
    "miwae": ("neural.miwae:Miwae", {"epochs": 4}),
    "rbm": ("neural.rbm:RestrictedBoltzmann", {"epochs": 1}),
}
TARGET = 2

# It runs under either code. The earlier one stores no coupling for masked-diffusion's draws.
SCRIPT = """
import json, pathlib, pkgutil, sys, time
import numpy as np, torch, harness
from harness_plugins.mnist import Mnist
from harness_tasks.inpainting.kinds import Hole

target, options, folder = sys.argv[1], json.loads(sys.argv[2]), pathlib.Path(sys.argv[3])
model = pkgutil.resolve_name("harness_plugins." + target)(**options)
cases = Hole().prepare(harness.Setting(*Mnist().load(None), limit=2000))
ctx = harness.Context(np.random.default_rng(0), corruption=cases.corruption)
if any(folder.iterdir()):
    model.load(folder)
    if hasattr(model, "form"):
        model.form.couple(cases.train[:500], cases.corruption, ctx)
else:
    torch.manual_seed(0)
    model.fit(cases.train, ctx)
    model.save(folder)
start = time.perf_counter()
scores = Hole().evaluate(cases, harness.Examinee(model)).metrics
values = [scores[name].value for name in ("energy", "variogram", "mse_mean")]
print(json.dumps([time.perf_counter() - start, *values]))
"""


def unpacked(commit, folder):
    """A commit's packages, under the names by which they are installed."""
    content = subprocess.check_output(
        ["git", "archive", commit, "harness", "plugins", "tasks"], cwd=ROOT
    )
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        archive.extractall(folder, filter="data")
    for name in "plugins", "tasks":
        (folder / name).rename(folder / f"harness_{name}")
    return folder


def main(commit=RELEASE, *names):
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        earlier = unpacked(commit, Path(scratch, "code"))
        for name in names or MODELS:
            (fit := Path(os.environ.get("FITS", scratch), name)).mkdir(parents=True, exist_ok=True)
            command = [
                sys.executable,
                "-P",
                "-c",
                SCRIPT,
                MODELS[name][0],
                json.dumps(MODELS[name][1]),
                fit,
            ]
            before, now = (
                json.loads(subprocess.check_output(command, env={**os.environ, "PYTHONPATH": path}))
                for path in (str(earlier), "")
            )
            pairs = [f"{old:.4g} → {new:.4g}" for old, new in zip(before, now, strict=True)]
            rows.append([name, before[0] / now[0], *pairs])
    headers = ["model", "times as fast", "seconds", "energy", "variogram", "mse_mean"]
    print(tabulate(rows, headers, "github", floatfmt=".1f"))
    return any(row[1] < TARGET for row in rows)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
