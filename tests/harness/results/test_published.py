"""The published records, and the figures that the manual repeats from them."""

import re
import runpy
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
from harness.running.request import Models, Problems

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
        (model, task, "complete" if task == "density" else train_on, dataset, seed, limit)
        for member in members.values()
        for request in suites.entries(member)
        for entry in [request.part(Problems)]
        for model in request.part(Models).model
        for task in entry.task
        for train_on in entry.train_on
        for dataset in entry.dataset
        for seed in entry.seed
        for limit in [entry.train_limit]
    }
    records = harness.read_records(FOLDER)
    assert planned == {
        (r.model, r.task, r.train_on or "incomplete", r.dataset or "mnist", r.seed, limit)
        for r in records
        for limit in [r.protocol["train_limit"]]
        if not r.outside
    }
    assert {record.status for record in records} == {"ok"}
    for name, edition in editions.read(FOLDER).items():
        suite = suites.publishable(members[name], suites.Secrets())
        assert (edition.suite.runs, edition.changes) == (suite.runs, {})
        if name not in ("tables", "leaderboards"):  # its notes tell how its rows were made
            assert edition.suite == suite


def test_the_published_times_compare_and_no_row_is_of_earlier_code():
    found = boards(harness.read_records(FOLDER))
    ours = [run for board in found for run in board.records if not run.outside]
    assert {run.provenance["threads"] for run in ours} == {1}
    assert not any(board.outdated for board in found)


def test_the_folder_is_small_and_holds_no_picture_that_no_page_shows():
    slimmed = runpy.run_path(str(ROOT / "scripts/slim_boards.py"))["slimmed"]
    found = boards(harness.read_records(FOLDER))
    assert not [one.run for b in found for one in slimmed(b)], "Run scripts/slim_boards.py."
    files = (path for path in FOLDER.rglob("*.*") if path.suffix not in (".pdf", ".pyc"))
    assert sum(path.stat().st_size for path in files) < 40e6


def test_only_rows_of_five_minutes_or_more_have_fewer_than_three_seeds():
    rows = [row for b in boards(harness.read_records(FOLDER)) for row in b.rows(b.first.rank_by)]
    assert min(row.total_seconds for row in rows if len(row.records) < 3) >= 300


def test_every_board_of_a_table_has_both_outside_rows():
    tables = [b for b in boards(harness.read_records(FOLDER)) if "columns" in b.first.protocol]
    outside = [{run.model for run in board.records if run.outside} for board in tables]
    assert outside == [{"r-mice", "hyperimpute"}] * 18


def test_every_inpainting_board_of_images_has_the_floor():
    inpainting = [b for b in boards(harness.read_records(FOLDER)) if "variogram" in b.first.metrics]
    assert len(inpainting) >= 15
    assert all("interpolate" in {run.model for run in board.records} for board in inpainting)


def cells(page, start):
    lines = re.findall(rf"(?m)^\| ({start}.*) \|$", page.read_text("utf-8"))
    return [[cell.strip(" `") for cell in line.split("|")] for line in lines]


def test_the_readme_shows_every_row_of_the_main_board():
    (board,) = (
        board
        for board in boards(harness.read_records(FOLDER))
        if (board.title, board.first.examples)
        == ("inpaint-12x12 on mnist, trained on incomplete images", 10_000)
    )
    shown = cells(ROOT / "README.md", r"\d+ \| `")
    for rank, (line, row) in enumerate(zip(shown, board.rows("patch"), strict=True), 1):
        scores = [f"{row.value(metric):.4f}" for metric in ("patch", "mse_mean")]
        assert line[:5] == [str(rank), row.name, *scores, f"{row.value('spread'):.2f}"]
        assert float(line[5]) == pytest.approx(row.total_seconds, abs=1)


def test_the_readme_shows_every_mean_rank_on_tables():
    ranks = cells(FOLDER / "suite-tables/overview.md", r"\d[^|]*\|[^|]+\| \d+\.\d\d ")[:10]
    shown = cells(ROOT / "README.md", r"`[^|]+\| \d")
    assert len(shown) == 10
    assert shown == [[line[1], line[2], line[-1].replace("<0.1", "0.0")] for line in ranks]


SUITE = """
[[runs]]
model = "mean"
task = "strokes"
train_limit = 10000
limit = 2000

[[overviews]]
title = "Ranks"
metric = "mse_mean"
columns = "ranks"
"""


def test_a_suites_page_ranks_among_the_published_rows_and_stays_so(cli):
    Path("mine.toml").write_text(SUITE)
    page = Path("results/suite-mine/overview.md")
    cli("run", "--suite", "mine.toml")
    assert "There is no mean rank" in page.read_text("utf-8")
    cli("leaderboard", "--published", "--out", "site")

    assert str(page) in cli("run", "--suite", "mine.toml", "--published").stderr
    ranks = {line[1]: float(line[2]) for line in cells(page, r"\d[^|]*\|[^|]+\| \d+\.\d\d ")}
    assert ranks["mean"] > ranks["published: dlt"]
    text = page.read_text("utf-8")
    assert Path("site/suite-mine/overview.md").read_text("utf-8") == text
    assert cli("leaderboard", "--check").returncode == cli("leaderboard").returncode == 0
    assert page.read_text("utf-8") == text
