"""Opens the `cases` folders of tables in format 1.

Their test rows were a sixth of the table, with all equal rows on one side, in the order of that
split. They are scored as they were written, with today's scores, on a board of their own.
"""

import csv
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..contract.cases import Cases, Setting
from ..contract.splits import Split
from ..running import outside
from ..running.jobs import Problem
from ..running.runner import Runner
from ..support.hashing import digest


def is_of_a_table_in_format_1(manifest: outside.Manifest, folder: Path) -> bool:
    return manifest.format == 1 and (folder / "test.csv").exists()


def cases_in(runner: Runner, problem: Problem, folder: Path) -> Cases[Any]:
    """Make the folder's split again, and take the holes from its test.csv."""
    if problem.source is None:
        raise outside.changed(folder)
    splits = problem.source.read(runner.registry)[0].splits
    train, test = splits if len(splits) > 1 else _held_out(splits[0])
    train, test = _held_out(train) if problem.split == "validation" else (train, test)
    setting = Setting(train, test, problem.train_on, problem.split, problem.limit)
    cases, truth = runner.preparer.cases_of(problem.task, setting), test.examples[: problem.limit]
    with (folder / "test.csv").open(encoding="utf-8", newline="") as file:
        _, *rows = csv.reader(file)
    if (observed := np.array(rows, object) != "").shape != truth.observed.shape:
        raise outside.changed(folder)
    with tempfile.TemporaryDirectory() as scratch:
        again = (shown := truth.keep(observed)).write_cases(Path(scratch), "test")
        if again.read_bytes() != (folder / "test.csv").read_bytes():
            raise outside.changed(folder)
    protocol = cases.protocol | {"test_mask": digest(observed), "cases_format": 1}
    return replace(cases, shown=shown, protocol=protocol)


def _held_out(split: Split) -> tuple[Split, Split]:
    groups = split.examples.identities() if split.groups is None else split.groups
    return replace(split, groups=groups).hold_out()
