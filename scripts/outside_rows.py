"""Adds a program's rows to the boards of the `tables` suite, skipping those that are there.

\b
    python scripts/outside_rows.py r-mice Rscript examples/outside/mice.R
    python scripts/outside_rows.py r-mice-cart Rscript examples/outside/mice.R cart
    python scripts/outside_rows.py hyperimpute ITS-PYTHON examples/outside/hyper.py

The program is called with a folder of cases and one for its answers, on one core of Linux.
"""

import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

import harness
from harness.running import suites
from harness.running.request import Problems

SUITE = Path(__file__).parents[1] / "tasks/suites/tables.toml"
LONGEST_REPEATED = 120  # seconds: a slower run has one seed


def call(*command: object) -> None:
    words = list(map(str, command))
    subprocess.run(words, check=True, stdout=subprocess.DEVNULL)


def answer(name: str, program: tuple[str, ...], run: tuple[str, str, int], out: Path) -> float:
    """Make and score one run's answers, and return the seconds that the program took."""
    with tempfile.TemporaryDirectory() as folder:
        cases, answers, (dataset, task, seed) = Path(folder, "cases"), Path(folder, "answers"), run
        ours = sys.executable, "-m", "harness"
        call(*ours, "cases", "--dataset", dataset, "--task", task, "--seed", seed, "--out", cases)
        start = time.perf_counter()
        call(*program, cases, answers)
        seconds = round(time.perf_counter() - start, 3)
        call(*ours, "score", cases, answers, "--name", name, "--seconds", seconds, "--out", out)
    return seconds


@click.command(help=__doc__)
@click.argument("name")
@click.argument("program", nargs=-1, required=True)
@click.option("--dataset", "datasets", multiple=True, help="Only this table. Repeats.")
@click.option("--out", type=click.Path(path_type=Path), default="leaderboards", show_default=True)
def main(name: str, program: tuple[str, ...], datasets: tuple[str, ...], out: Path) -> None:
    # CatBoost, within HyperImpute, starts a thread for each core whatever OMP_NUM_THREADS says.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    (entry,) = (request.part(Problems) for request in suites.entries(suites.load(SUITE)))
    stored = harness.read_records(out) if out.exists() else []
    seconds = {
        (record.dataset, record.task, record.seed): record.seconds.evaluate
        for record in stored
        if record.outside and record.model == name
    }
    for seed, dataset, task in itertools.product(entry.seed, datasets or entry.dataset, entry.task):
        first = seconds.get((dataset, task, entry.seed[0]), 0)
        if (run := (dataset, task, seed)) not in seconds and first <= LONGEST_REPEATED:
            seconds[run] = answer(name, program, run, out)


if __name__ == "__main__":
    main()
