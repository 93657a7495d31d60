"""What runs in R: the script that answers cases with mice, and the manual's pooled regression."""

import re
import runpy
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import harness

ROOT = Path(__file__).parents[2]
SCRIPT = ROOT / "examples/outside/mice.R"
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
    ("method", "limits"), [(["cart"], ["--split", "holdout"]), ([], ["--limit", 100])]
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


def test_the_manuals_regression_is_the_same_in_r_and_holds_the_truth(python):
    manual = runpy.run_path(str(ROOT / "tests/test_manual.py"))
    del manual["EXAMPLES"]["imputation"][1:]  # the first makes the survey and fills it
    manual["run_examples"]("imputation", python)
    (code,) = re.findall(r"```r\n(.*?)```", manual["TEXTS"][ROOT / "docs/imputation.md"], re.DOTALL)
    Path("pool.R").write_text(code + "write.csv(summary(pool(fits)), 'pooled.csv')")
    subprocess.run(["Rscript", "pool.R"], check=True)
    in_r = pd.read_csv("pooled.csv", index_col="term")[["estimate", "std.error", "df"]]
    ours = harness.pool("filled", lambda rows: smf.ols("income ~ education + region", rows).fit())
    ours = ours.loc[["Intercept", "education", "region[T.south]", "region[T.west]"]]
    np.testing.assert_allclose(ours[["estimate", "error", "df"]], in_r, rtol=1e-6)
    assert ours.low["education"] < 2 < ours.high["education"]
