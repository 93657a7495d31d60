"""Pooled intervals from our models of tables beside R's mice, under coverage-mar-30, on one thread.

\b
    python benchmarks/pooled_intervals.py --out FOLDER credit diamonds TABLE...

A table is a name or a path. R's mice runs if Rscript is there, with its default methods and with
CART. Rows that the folder has already are not made again.
"""

import itertools
import os
import shutil
import tempfile
from pathlib import Path

import click
from tables import HARNESS, MODELS, R_MICE, cpu_seconds

import harness

REFERENCES = "whole-sample", "complete-cases"
STUDIES = (400, 25), (2000, 10)  # rows in a sample, and replications


def add_r_mice(asked, done, out):
    with tempfile.TemporaryDirectory() as scratch:
        cpu_seconds(*HARNESS, "cases", *asked, "--out", cases := Path(scratch, "cases"))
        for name in sorted(R_MICE.keys() - done):
            seconds = round(cpu_seconds(*R_MICE[name], cases, answers := Path(scratch, name)), 1)
            row = "--name", name, "--seconds", seconds, "--out", out
            cpu_seconds(*HARNESS, "score", cases, answers, *row)


@click.command(help=__doc__)
@click.argument("tables", nargs=-1, required=True)
@click.option("--model", "models", multiple=True, default=MODELS, show_default=True)
@click.option(
    "--study",
    "studies",
    type=(int, int),
    multiple=True,
    default=STUDIES,
    metavar="ROWS REPLICATIONS",
    show_default=True,
)
@click.option("--out", type=click.Path(path_type=Path), required=True)
def main(tables, models, studies, out):
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    for (rows, replications), table in itertools.product(studies, tables):
        asked = "--task", "coverage-mar-30", "--dataset", table
        asked += "--train-limit", rows, "--limit", replications
        ours = (f"--model={name}" for name in (*REFERENCES, *models))
        cpu_seconds(*HARNESS, "run", *ours, *asked, "--out", out)
        done = {
            record.model
            for record in harness.read_records(out)
            if (record.dataset, record.protocol.get("sample"), record.examples)
            == (Path(table).name, rows, replications)
        }
        if shutil.which("Rscript"):
            add_r_mice(asked, done, out)
    print((out / "leaderboard.md").read_text("utf-8"))


if __name__ == "__main__":
    main()
