"""The script that answers a table's cases with R's mice."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import harness

SCRIPT = Path(__file__).parents[2] / "examples/outside/mice.R"
HAS_MICE = shutil.which("Rscript") and not subprocess.call(
    ["Rscript", "-e", "library(mice); library(jsonlite)"], stderr=subprocess.DEVNULL
)
pytestmark = pytest.mark.skipif(not HAS_MICE, reason="needs R with mice and jsonlite")


@pytest.fixture
def awkward():
    """A file with what mice mishandles by default: a tiny variance, a copy, a constant, names."""
    rng = np.random.default_rng(0)
    size = rng.normal(size=150)
    columns = {
        "size (m)": size / 1e4,
        "2nd size": 1e6 + 3 * size,
        "grade": np.array(["low", "middle, or so", "très haut"])[np.digitize(size, [-0.5, 0.5])],
        "constant": np.full(150, 2.5),
        "noise": rng.normal(size=150),
    }
    pd.DataFrame(columns).to_csv("awkward.csv", index=False)
    return "awkward.csv"


def answer(cli, *method, asked):
    assert cli("cases", "--task", "dropout-10", "--out", "cases", *asked).returncode == 0
    subprocess.run(["Rscript", SCRIPT, *method, "cases", "answers"], check=True)
    scored = cli("score", "cases", "answers", "--name", "r", "--out", "results")
    assert scored.returncode == 0, scored.stderr


@pytest.mark.parametrize(
    ("method", "limits"), [([], ["--limit", 100]), (["cart"], ["--split", "holdout"])]
)
def test_a_tiny_column_is_filled_from_its_copy(cli, awkward, method, limits):
    answer(cli, *method, asked=["--dataset", awkward, *limits])
    folder = Path("round-2" if Path("cases/round-2").exists() else ".")
    shown = pd.read_csv("cases" / folder / "test.csv")
    drawn = pd.concat(pd.read_csv(path) for path in ("answers" / folder).glob("draw-*.csv"))
    gaps = drawn.loc[shown["size (m)"].isna() & shown["2nd size"].notna()]
    assert len(gaps) >= 8
    misses = gaps["size (m)"] * 1e4 - (gaps["2nd size"] - 1e6) / 3
    assert misses.abs().median() < 0.2  # a draw that ignores the copy misses by about 1
    (record,) = harness.read_records("results")
    assert record.outside
