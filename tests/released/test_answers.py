"""The kept answers and `cases` folders that commit 373b0cd wrote still open.

For images and for two tables, `answers.zip` has the cases, a run of `mean` that kept its answers,
and those same answers as an outside program would hand them in.
"""

import zipfile
from pathlib import Path

import numpy as np
import pytest

import harness
from harness.api import outside


@pytest.fixture(autouse=True)
def _unpacked(_own_folders):
    with zipfile.ZipFile(Path(__file__).with_name("answers.zip")) as archive:
        archive.extractall()


@pytest.mark.parametrize(("name", "kind"), [("images", "images"), ("table", "tables")])
def test_kept_answers_open_whole(name, kind, cli):
    (record,) = harness.read_records(f"{name}/results")
    answers = harness.read_answers(record, f"{name}/results")
    assert answers.kind == kind
    assert answers.draws.shape == (8, *answers.truth.shape)
    assert np.nanmean(answers.scores["energy"]) == pytest.approx(record.metrics["energy"].value)
    assert [column.name for column in answers.columns[:1]] == ["species"] * (kind == "tables")
    assert cli("leaderboard", f"{name}/results", "--format", "html").returncode == 0


def test_cases_of_images_are_scored_on_their_board():
    (before,) = harness.read_records("images/results")
    now, _ = outside.score(Path("images/cases"), Path("images/answers.npz"), "theirs")
    assert (now.board, now.metrics["patch"]) == (before.board, before.metrics["patch"])


@pytest.mark.parametrize("name", ["table", "validation"])
def test_cases_of_a_table_are_scored_against_the_rows_that_they_were_made_of(name):
    (before,) = harness.read_records(f"{name}/results")
    now, _ = outside.score(Path(name, "cases"), Path(name, "answers"), "theirs", keep_answers=True)
    old, new = harness.read_answers(before, f"{name}/results"), harness.read_answers(now)
    for field in "truth", "hidden", "draws", "prediction":
        np.testing.assert_allclose(getattr(new, field), getattr(old, field))
    assert now.metrics["accuracy"].value == before.metrics["accuracy"].value
    assert now.board != before.board, "The scale of the scores has changed."


def test_cases_of_a_table_that_has_changed_are_refused():
    path = Path("table/cases/test.csv")
    path.write_text(path.read_text().replace("2008", "2009", 1))
    with pytest.raises(harness.UsageError, match="has changed since"):
        outside.score(Path("table/cases"), Path("table/answers"), "theirs")
