"""Every command works on the kind that examples/strings adds, with no change to the core."""

from pathlib import Path

import numpy as np
import pytest

import harness

PACKAGE = Path(__file__).parents[3] / "examples/strings"
TASK = "--task", "lost-symbols", "--dataset", "genes.seq", "--gap", "N"


@pytest.fixture
def truth(ctx):
    """Writes strings in which a symbol mostly repeats the last, with gaps marked N."""
    symbols = np.array(list("ACGT"))[(ctx.rng.random((300, 30)) < 0.1).cumsum(1) % 4]
    np.savetxt("genes.seq", np.where(ctx.rng.random(symbols.shape) < 0.1, "N", symbols), "%s", "")
    return symbols


@pytest.fixture
def command(cli, plugin, truth):
    file = plugin(f"import sys\nsys.path.append({str(PACKAGE)!r})\nfrom strings import *\n")

    def call(*arguments, code=0):
        result = cli(*arguments, "--plugin", file)
        assert result.returncode == code, result.stderr
        return result.stdout + result.stderr

    return call


def test_run_and_compare(command, cli):
    printed = command("run", "--model", "chain", "--model", "mean", *TASK, "--out", "base")
    assert "250 training and 50 test strings of 30 symbols from ACGT" in printed
    assert "trained on incomplete strings" in printed
    assert "Skipped: mean cannot do lost-symbols on genes.seq: It takes Images and" in printed
    command("run", "--model", "chain", *TASK, "--out", "new", "--jobs", 0)
    assert cli("compare", "base", "new").stdout.startswith("# No regressions")
    assert harness.read_records("new")[0].metrics["brier"].value < 0.1


def test_check_and_describe(command):
    assert "chain on strings of 12 symbols from ACGT: 9 passed" in command(
        "check", "--model", "chain"
    )
    assert "--gap" in command("describe", "strings")


def test_cases_and_score(command, ctx):
    command("cases", *TASK, "--out", "cases")
    with np.load("cases/test.npz") as test:
        guesses = ctx.rng.integers(len(str(test["alphabet"])), size=(8, *test["values"].shape))
        np.savez("answers.npz", draws=np.where(test["observed"], test["values"], guesses))
    command("score", "cases", "answers.npz", "--name", "dice")
    (record,) = harness.read_records("results")
    assert record.metrics["brier"].value == pytest.approx(3 / 8, abs=0.03)


def test_fill(command, truth):
    command("fill", "genes.seq", "--gap", "N", "--out", "filled")
    given, found = (
        np.array([list(line) for line in Path(file).read_text().split()])
        for file in ("genes.seq", "filled/completed/genes.seq")
    )
    assert (found == given)[given != "N"].all()
    assert (found == truth)[given == "N"].mean() > 0.85
    assert np.loadtxt("filled/uncertainty/genes.seq")[given != "N"].max() == 0


def test_an_option_of_one_kind_is_refused_for_another(command):
    run = "run", "--model", "mean", "--task", "strokes"
    assert "--gap is for strings, not for images" in command(*run, "--gap", "N", code=2)
    assert "No such option" in command(*run, "--gaps", "N", code=2)
