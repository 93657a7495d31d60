"""The published records, and the figures that the manual repeats from them."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace

import harness
from harness.results import editions, published
from harness.results.boards import boards
from harness.running import suites

ROOT = Path(__file__).parents[3]
FOLDER = ROOT / "leaderboards"


def names(page):
    return [line.split("|")[2].strip() for line in page.splitlines() if re.match(r"\| \d", line)]


def test_published_rows_stand_beside_a_users_own(cli):
    assert "published: vi-mf" in names(cli("leaderboard", "--published").stdout)

    line = "run --model mean --task strokes --train-limit 10000 --limit 2000 --published"
    shown = names(cli(*line.split()).stdout)
    assert {"mean", "published: mean", "published: dlt"} <= set(shown)
    assert names(cli("leaderboard", "--published").stdout) == shown
    assert [record.model for record in harness.read_records("results")] == ["mean"]


def test_a_board_that_was_never_published_says_so(cli):
    result = cli(
        "run", "--model", "vi-mf", "--task", "marginal-dispersion", "--limit", 9, "--published"
    )
    assert names(result.stdout) == ["vi-mf"]
    assert "No published row" in result.stderr


def test_a_built_package_holds_every_score_in_one_small_file():
    for name in "pyproject.toml", "setup.py", "README.md", "LICENSE", "NOTICE":
        shutil.copy(ROOT / name, name)
    for name in "harness", "leaderboards", "plugins", "tasks":
        shutil.copytree(ROOT / name, name, ignore=shutil.ignore_patterns("__pycache__", "*.p[nd]?"))
    subprocess.run([sys.executable, "setup.py", "-q", "build_py", "-d", "built"], check=True)
    built = Path("built/harness_leaderboards")
    assert {path.name for path in built.iterdir()} == {"__init__.py", published.PACKED}
    assert (built / published.PACKED).stat().st_size < 5e6
    bare = [replace(one, figures={}, curves={}) for one in harness.read_records(FOLDER)]
    assert {one.run: one for one in published.held_in(built)} == {one.run: one for one in bare}


def test_the_folder_holds_every_run_of_its_suite_and_no_other():
    members = suites.load("leaderboards").members("leaderboards")
    planned = {
        (model, task, train_on, dataset, seed, entry.train_limit)
        for member in members.values()
        for entry in suites.entries(member)
        for model in entry.model
        for task in entry.task
        for train_on in entry.train_on
        for dataset in entry.dataset
        for seed in entry.seed
    }
    records = harness.read_records(FOLDER)
    assert planned == {
        (r.model, r.task, r.train_on or "incomplete", r.dataset or "mnist", r.seed, limit)
        for r in records
        for limit in [r.protocol["train_limit"]]
    }
    assert {record.status for record in records} == {"ok"}
    for name, edition in editions.read(FOLDER).items():
        assert (edition.suite, edition.changes) == (suites.publishable(members[name]), {})


def test_the_readme_shows_the_head_of_the_main_board():
    (board,) = (
        board
        for board in boards(harness.read_records(FOLDER))
        if (board.title, board.first.examples)
        == ("inpaint-12x12 on mnist, trained on incomplete images", 10_000)
    )
    readme = (ROOT / "README.md").read_text("utf-8")
    table = re.findall(r"(?m)^\| (\d+) \| `(.*?)` \| (.*) \|$", readme)
    assert len(table) >= 5
    for rank, name, cells in table:
        row = board.rows("energy")[int(rank) - 1]
        values = [row.value(metric) for metric in ("energy", "mse_mean", "mse", "spread")]
        assert row.name == name
        assert json.loads(f"[{cells.replace('|', ',')}]") == pytest.approx(values, abs=0.006)
        assert cells.startswith(" | ".join(f"{value:.4f}" for value in values[:3]))
