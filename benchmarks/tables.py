"""Our models of tables beside R's mice and HyperImpute, under dropout-25, on one thread.

    python benchmarks/tables.py [--hyper PYTHON] TABLE...

A table is a name or a path. It is scored in sample, and the times are of all its masks. R's mice
runs if Rscript is there, with its default methods and with CART. HyperImpute runs if an interpreter
that has it is given.
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import click
from tabulate import tabulate

import harness

EXAMPLES = Path(__file__).resolve().parents[1] / "examples/outside"
MODELS = "masked-diffusion", "mice", "gaussian"
R_MICE = {
    "r-mice": ["Rscript", EXAMPLES / "mice.R"],
    "r-mice-cart": ["Rscript", EXAMPLES / "mice.R", "cart"],
}
HARNESS = sys.executable, "-m", "harness"


def cpu_seconds(*command):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compared(table, peers, folder):
    asked, out = ("--task", "dropout-25", "--dataset", table), ("--out", folder / "results")
    times = {name: cpu_seconds(*HARNESS, "run", "--model", name, *asked, *out) for name in MODELS}
    cpu_seconds(*HARNESS, "cases", *asked, "--out", folder / "cases")
    for name, program in peers.items():
        times[name] = cpu_seconds(*program, folder / "cases", folder / name)
        cpu_seconds(*HARNESS, "score", folder / "cases", folder / name, "--name", name, *out)
    for record in harness.read_records(out[1]):
        energy, rmse, spread = (record.metrics[name].value for name in ("energy", "rmse", "spread"))
        yield [Path(table).stem, record.model, energy, rmse**2, spread, times[record.model]]


@click.command(help=__doc__)
@click.argument("tables", nargs=-1, required=True)
@click.option("--hyper", metavar="PYTHON")
def main(tables, hyper):
    peers = dict(R_MICE) if shutil.which("Rscript") else {}
    peers |= {"hyperimpute": [hyper, EXAMPLES / "hyper.py"]} if hyper else {}
    rows = []
    for table in tables:
        with tempfile.TemporaryDirectory() as folder:
            os.environ.update(
                OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", HARNESS_CACHE_DIR=folder
            )
            rows += sorted(compared(table, peers, Path(folder)), key=lambda row: row[2])
    headers = ["table", "model", "energy", "squared error", "spread", "CPU s"]
    print(tabulate(rows, headers, "github", floatfmt=("", "", ".4f", ".4f", ".2f", ".1f")))


if __name__ == "__main__":
    main()
