"""`harness cases` and `harness score`."""

import runpy
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import harness
from harness.api import outside
from harness.running.independence import halves_are_apart

EXAMPLE = Path(__file__).parents[3] / "examples/outside/neighbours.py"


@pytest.fixture
def digits():
    rows = np.random.default_rng(0).integers(4, size=(1300, 6, 1)).repeat(6, 2)
    np.savez("rows.npz", x_train=85 * rows[:200].astype("u1"), x_test=85 * rows[200:].astype("u1"))
    return {"task": "inpaint-3x3", "dataset": "rows.npz", "levels": 4}


@pytest.fixture
def answered(digits):
    """The cases are in cases/. Gives a plugin's record, and its answers."""
    outside.write_cases(out="cases", **digits)
    (record,) = harness.run("mean", keep_answers=True, jobs=0, **digits)
    kept = harness.read_answers(record)
    return record, {"draws": kept.draws, "prediction": kept.prediction}


def score(name="theirs", **arrays):
    np.savez("answers.npz", **arrays)
    return outside.score(Path("cases"), Path("answers.npz"), name)[0]


def test_the_same_answers_get_the_same_scores_and_board_over_several_chunks(answered):
    ours, arrays = answered
    theirs = score(**arrays)
    assert (theirs.board, theirs.row) == (ours.board, "theirs (outside)")
    assert ours.metrics.keys() - theirs.metrics.keys() == {"nll"}
    for name, one in theirs.metrics.items():
        assert one.value == pytest.approx(ours.metrics[name].value, rel=1e-6)
    assert "its author's word" in Path("results/leaderboard.md").read_text("utf-8")


def test_an_outside_row_has_the_time_that_its_author_gives_or_none(answered, cli):
    assert score("untimed", **answered[1]).seconds.evaluate == 0
    result = cli("score", "cases", "answers.npz", "--name", "timed", "--seconds", 83.5)
    rows = [[cell.strip() for cell in line.split("|")] for line in result.stdout.splitlines()]
    times = {cells[2]: cells[-3:-1] for cells in rows if len(cells) > 3}
    assert (times["timed (outside)"], times["untimed (outside)"]) == (["", "83.5"], ["", ""])
    for wrong in "0", "nan", "inf":
        result = cli("score", "cases", "answers.npz", "--name", "timed", "--seconds", wrong)
        assert (result.returncode, "--seconds" in result.stderr) == (2, True)


def test_either_part_will_do_and_whole_floats_are_levels(answered):
    ours, arrays = answered
    assert score(draws=arrays["draws"] * 1.0).metrics["patch"] == ours.metrics["patch"]
    assert score(prediction=arrays["prediction"]).metrics["spread"].value == 0


def test_the_cases_hold_no_hidden_value(answered):
    for name in "train.npz", "test.npz":
        with np.load(Path("cases", name)) as file:
            assert sorted(file) == ["levels", "observed", "values"]
            assert (~file["observed"]).sum((1, 2, 3)).min() == 9
            assert not file["values"][~file["observed"]].any()


@pytest.mark.parametrize(
    ("name", "spoil", "cause"),
    [
        ("draws", lambda a: a[:4], r"shape \(4, 1100, 1, 6, 6\), and these cases need \(8, "),
        ("draws", lambda a: a[:, 1:], "these cases need"),
        ("draws", lambda a: a + 4, r"values in \[4, 7\]; expected \[0, 3\]"),
        ("draws", lambda a: a / 3, "expected integer levels"),
        ("draws", lambda a: a[:, ::-1], "answers other cases"),
        ("prediction", lambda a: a * np.nan, "NaN"),
        ("prediction", lambda a: a * 255, r"expected \[0, 1\]"),
    ],
)
def test_wrong_answers_are_refused_with_the_cause(answered, name, spoil, cause):
    with pytest.raises(harness.UsageError, match=cause):
        score(**{name: spoil(answered[1][name])})
    assert len(harness.read_records("results")) == 1


def test_data_that_has_changed_since_is_refused(answered):
    with np.load("rows.npz") as file:
        arrays = dict(file)
    arrays["x_test"][0, 0, 0] ^= 255
    np.savez("rows.npz", **arrays)
    with pytest.raises(harness.UsageError, match="has changed since"):
        score(**answered[1])


def test_the_example_never_imports_the_harness_and_beats_the_floor(cli):
    limits = ["--task", "inpaint-12x12", "--train-limit", 2000, "--limit", 60]
    assert cli("cases", *limits, "--out", "cases").returncode == 0
    assert "import harness" not in EXAMPLE.read_text()
    runpy.run_path(str(EXAMPLE))["main"]("cases", "answers.npz")
    cli("run", "--model", "mean", *limits)
    done = cli("score", "cases", "answers.npz", "--name", "neighbours")
    assert done.stdout.index("neighbours (outside)") < done.stdout.index("| mean"), done.stderr
    assert "never overwritten" in cli("cases", *limits, "--out", "cases").stderr


@pytest.fixture
def rows(frame):
    """A table's cases are in cases/, and a plugin's answers to them in answers/."""
    frame.to_csv("t.csv", index=False)
    asked = {"task": "mnar-25", "dataset": "t.csv", "split": "holdout"}
    outside.write_cases(out="cases", **asked)
    (record,) = harness.run("gaussian", keep_answers=True, jobs=0, **asked)
    kept = harness.read_answers(record)
    Path("answers").mkdir()
    for number, draw in enumerate(kept.draws, 1):  # with the numbers of the rows, as R writes them
        harness.Table(draw, None, kept.columns).to_pandas().to_csv(f"answers/draw-{number}.csv")
    assert harness.read_table("cases/test.csv").observed.tolist() == kept.observed.tolist()
    return record


def test_a_table_s_answers_score_as_a_plugin_s(rows):
    theirs, _ = outside.score(Path("cases"), Path("answers"), "theirs")
    assert theirs.board == rows.board
    assert theirs.metrics["energy"].value == pytest.approx(rows.metrics["energy"].value)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda lines: lines[:-1], "has 19 rows of 4 columns"),
        (lambda lines: lines[:1] + lines[:0:-1], "answers other cases"),
        (
            lambda lines: [line.replace("small", "tiny") for line in lines],
            "'tiny' in the column kind",
        ),
        (lambda lines: [*lines[:-1], lines[-1].rpartition(",")[0] + ","], "'' in the column noise"),
        (None, "It has 7 draws"),
    ],
)
def test_a_table_s_wrong_answers_are_refused(rows, spoil, cause):
    lines = (path := Path("answers/draw-3.csv")).read_text().splitlines()
    path.write_text("\n".join(spoil(lines))) if spoil else path.unlink()
    with pytest.raises(harness.UsageError, match=cause):
        outside.score(Path("cases"), Path("answers"), "theirs")


@pytest.fixture
def rounds(frame):
    """A table's five rounds are in cases/. Gives a plugin's record, and what writes its draws."""
    frame.to_csv("t.csv", index=False)
    outside.write_cases(out="cases", task="mar-25", dataset="t.csv")
    (record,) = harness.run("gaussian", "mar-25", dataset="t.csv", keep_answers=True, jobs=0)
    kept = harness.read_answers(record)

    def write(spoil=lambda draws: draws):
        for number in range(5):
            (folder := Path("answers", f"round-{number + 1}")).mkdir(parents=True)
            observed = kept.observed[number::5]
            shown = pd.read_csv(Path("cases", folder.name, "test.csv"))
            assert shown.notna().to_numpy().tolist() == observed.tolist()
            for n, draw in enumerate(spoil(kept.draws[:, number::5]), 1):
                draw = np.where(observed, kept.truth[number::5], draw)
                harness.Table(draw, None, kept.columns).to_pandas().to_csv(folder / f"draw-{n}.csv")

    return record, write


def test_each_mask_is_a_round_with_a_folder_of_its_own(rounds):
    ours, write = rounds
    write()
    theirs, _ = outside.score(Path("cases"), Path("answers"), "theirs")
    assert theirs.board == ours.board
    assert theirs.metrics["energy"].value == pytest.approx(ours.metrics["energy"].value)
    shutil.rmtree("answers/round-4")
    with pytest.raises(harness.UsageError, match=r"round-4\. These cases have 5 rounds"):
        outside.score(Path("cases"), Path("answers"), "theirs")


def apart(rows):
    def spoil(draws):
        draws[:, rows, :2] = np.repeat([1000, -1000], 4)[:, None, None]
        return draws

    return spoil


@pytest.mark.parametrize("spoil", [lambda d: np.sort(d, 0), apart(np.s_[:]), apart(np.s_[:12])])
def test_draws_that_cannot_be_independent_are_refused(rounds, spoil):
    rounds[1](spoil)
    with pytest.raises(harness.UsageError, match="cannot be independent"):
        outside.score(Path("cases"), Path("answers"), "theirs")


def test_sorted_draws_of_images_are_refused_too(answered):
    with pytest.raises(harness.UsageError, match="cannot be independent"):
        score(draws=np.sort(answered[1]["draws"], 0))


@pytest.mark.parametrize("rows", [1, 3, 30, 300])
def test_independent_draws_pass_though_each_has_parameters_of_its_own(ctx, rows):
    shown = harness.Table(ctx.rng.normal(size=(rows, 3)))
    for _ in range(60):
        draws = ctx.rng.standard_t(2, (8, rows, 3)) + ctx.rng.normal(size=(8, 1, 3)) / rows**0.5
        assert not halves_are_apart(shown, draws)
