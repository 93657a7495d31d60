"""Suites, and the page that sets their results beside published ones."""

import re
import textwrap
from pathlib import Path

import pytest
from msgspec.structs import replace

import harness
from harness.reports import pages
from harness.running import suites

ROWS = """
[defaults]
dataset = "toy"
task = "inpaint-3x3"
options.coin.p = 0.25

[[runs]]
model = ["coin", "learner"]

[[runs]]
model = "coin"
options = { p = 0.75 }
seed = [0, 1]

[[runs]]  # a repeat, which runs once
model = "learner"
"""

# On the toy images, 30% white, a coin's squared error rises with p.
PUBLISHED = (
    'title = "Coins | revisited"\nnotes = ["A note."]\n'
    + ROWS
    + """
[[published]]
title = "Table 9"
citation = "Someone, On Coins"
task = "inpaint-3x3"
metric = "{metric}"
values = [
    {{ model = "coin", options = {{ p = 0.25 }}, value = {low} }},
    {{ model = "coin", options = {{ p = 0.75 }}, value = {high} }},
]
"""
).replace("{ p = 0.75 }\n", "{{ p = 0.75 }}\n")


def published(low=0.2, high=0.8, metric="mse"):
    return PUBLISHED.format(low=low, high=high, metric=metric)


@pytest.fixture
def run_suite(plugins):
    def call(content, **arguments):
        Path("mine.toml").write_text(textwrap.dedent(content))
        return harness.run(suite="mine.toml", plugins=plugins, jobs=0, device="cpu", **arguments)

    return call


def page():
    return Path("results/suite-mine/reproduction.md").read_text("utf-8")


def page_of(records):
    pages.publish(records, Path("results"))
    return page()


def rows(records):
    return [(record.row, record.seed) for record in records]


def test_entries_give_one_model_several_rows(run_suite):
    expected = [("coin p=0.25", 0), ("learner", 0), ("coin p=0.75", 0), ("coin p=0.75", 1)]
    assert rows(run_suite(ROWS)) == expected


def test_names_select_among_the_runs_and_other_arguments_override(run_suite):
    records = run_suite(ROWS, model="learner", seed=3, limit=10, options={"shift": 0.1})
    assert rows(records) == [("learner shift=0.1", 3)]
    assert records[0].examples == 10
    with pytest.raises(harness.UsageError, match="task of this suite 'strokes'"):
        run_suite(ROWS, task="strokes")


def test_a_model_that_the_suite_lacks_runs_alone_on_all_that_it_can_do(run_suite):
    suite = ROWS + '[[runs]]\nmodel = "vi-mf"\ntask = "marginal-dispersion"'
    assert rows(run_suite(suite, model="mean")) == [("mean", 0), ("mean", 1)]
    with pytest.raises(harness.UsageError, match="Did you mean mean"):
        run_suite(suite, model="maen")
    with pytest.raises(harness.UsageError, match="no task of this suite"):
        run_suite(ROWS, model="vi-mf")


def test_a_newcomer_takes_the_options_of_the_call_and_none_of_the_suites(run_suite):
    suite = ROWS.replace("options.coin.p", "options.p")

    class Mine(harness.Model):
        p: float = 0.5

        def predict(self, images, ctx):
            return images.scaled() * 0 + self.p

    assert {row for row, _ in rows(run_suite(suite, model=Mine))} == {"Mine"}
    assert {row for row, _ in rows(run_suite(suite, model=Mine, options={"p": 0}))} == {
        "Mine p=0.0"
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ROWS.replace("seed =", "sede ="), "suite mine.*'sede'. Did you mean seed"),
        (ROWS.replace("dataset =", "datsaet ="), "'datsaet'. Did you mean dataset"),
        (ROWS.replace("[defaults]", "[default]"), "unknown field `default`"),
        (ROWS.replace("{ p =", "{ q ="), "coin option 'q'"),
        (ROWS.replace("options.coin.p", "options.coin.q"), "coin option 'q'"),
        (ROWS.replace("options.coin.p", "options.coim.p"), "coim"),
        (ROWS.replace("options.coin.p", "options"), "options must be a table"),
        (ROWS.replace('task = "inpaint-3x3"', ""), "task"),
        (ROWS.replace("[0, 1]", "[0, 1"), "mine.toml.*line"),
        (published().replace("citation", "citaiton"), "citaiton"),
        (published().replace('{ model = "coin"', '{ model = "coim"'), "coim.*never run"),
        ("", "runs"),
    ],
    ids=lambda value: None if len(value) < 50 else "",
)
def test_a_mistake_in_a_suite_is_named_before_any_work(run_suite, diary, content, message):
    with pytest.raises(harness.UsageError, match=message):
        run_suite(content)
    assert diary.count("fit") == 0


def test_a_suite_brings_its_plugins_to_the_command_line(cli, toy):
    Path("suites").mkdir()
    Path("suites/own.toml").write_text(
        'plugins = ["../toy.py"]\nruns = [{model = "coin", task = "inpaint-3x3", dataset = "toy"}]'
    )
    result = cli("run", "--suite", "suites/own.toml", "--limit", 7)
    assert result.returncode == 0, result.stderr
    assert "7 test examples" in result.stdout


def test_a_suite_saved_on_windows_reads_the_same():
    Path("clean.toml").write_text(ROWS)
    Path("SAVED.TOML").write_text(ROWS, "utf-8-sig", newline="\r\n")
    assert suites.load("SAVED.TOML") == suites.load("clean.toml")


def test_a_third_party_installs_a_suite_through_an_entry_point(tmp_path, monkeypatch):
    (tmp_path / "their_suites").mkdir()
    (tmp_path / "their_suites/__init__.py").touch()
    (tmp_path / "their_suites/theirs.toml").write_text(ROWS)
    (info := tmp_path / "theirs-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: theirs\nVersion: 1")
    (info / "entry_points.txt").write_text(
        "[harness.suites]\ntheirs = their_suites\npaper = their_suites\nlost = no_such_package"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert suites.load("theirs").named("model")[:2] == ["coin", "learner"]
    for name, message in ("thiers", "mean theirs"), ("paper", "is taken"), ("lost", "is broken"):
        with pytest.raises(harness.UsageError, match=message):
            suites.load(name)


def test_the_page_sets_our_figures_beside_the_published_ones(run_suite):
    low, _, *high = (record.metrics["mse"].value for record in run_suite(published()))
    lines = [line for line in page().splitlines() if line.startswith("| coin")]
    cells = [[cell.strip() for cell in line.split("|")[4:-1]] for line in lines]
    for row, theirs, ours, seeds in (cells[0], 0.2, low, 1), (cells[1], 0.8, sum(high) / 2, 2):
        assert row[1].startswith(f"{ours:.4f} ± ")
        assert [row[0], *row[2:]] == [f"{theirs:.4f}", f"{ours / theirs - 1:+.1%}", str(seeds)]
    for words in r"# Coins \| revisited", "A note.", "Someone, On Coins", "is the published one":
        assert words in page()
    assert "not the suite as written" not in page()
    assert "(../leaderboard.md#inpaint-3x3-on-toy-trained-on-incomplete-images)" in page()


def test_the_page_says_where_the_order_differs(run_suite):
    run_suite(published(low=0.8, high=0.2))
    assert (
        "**the order differs.** Published, best first: coin p=0.75, coin p=0.25. "
        "Here: coin p=0.25, coin p=0.75. coin p=0.25 beats coin p=0.75 here.\n"
    ) in page()


def test_a_swap_within_the_noise_is_called_so(run_suite):
    low, _, high, _ = run_suite(published(low=0.8, high=0.2))
    score = low.metrics["mse"]
    blocks = [block + 0.1 * (-1) ** index for index, block in enumerate(score.blocks)]
    high = replace(high, metrics={"mse": replace(score, value=score.value + 0.001, blocks=blocks)})
    text = page_of([low, high])
    assert "here, though a paired test cannot tell them apart" in text


@pytest.mark.parametrize(
    ("direction", "verdict"),
    [("higher", "Best first: coin p=0.75, coin p=0.25"), ("unranked", None)],
)
def test_the_order_follows_the_direction_of_the_metric(run_suite, direction, verdict):
    records = [
        replace(record, metrics={"mse": replace(record.metrics["mse"], direction=direction)})
        for record in run_suite(published())
    ]
    text = page_of(records)
    assert verdict in text if verdict else "order" not in text
    assert len(re.findall(r"[+-][\d.]+%", text)) == 2


def test_the_page_owns_up_to_what_is_missing_or_changed(run_suite):
    records = run_suite(published(metric="nll"), limit=10)
    assert "not the suite as written.** It ran with limit=10." in page()
    assert page().count("has no nll") == 2
    failure = replace(records[0], status="failed", metrics={})
    text = page_of([failure])
    assert (text.count("| failed"), text.count("| not run")) == (1, 1)


ACROSS = """
title = "Across"
defaults = { dataset = "toy", task = ["strokes", "dropout-50"] }
runs = [{ model = ["coin", "mean"] }]
overviews = [{ title = "Errors", metric = "rmse" }]
"""


def test_an_overview_has_a_column_for_each_task_and_adds_up_over_calls(run_suite):
    done = run_suite(ACROSS, model="coin") + run_suite(ACROSS, model="mean")
    lines = Path("results/suite-mine/overview.md").read_text("utf-8").splitlines()
    header, _, *body = ([c.strip() for c in n.split("|")[1:-1]] for n in lines if n[:1] == "|")
    assert [cell.partition("]")[0] for cell in header] == ["model", "[strokes", "[dropout-50"]
    assert [row[0] for row in body] == ["mean", "coin"]
    for record in done:
        cell = body[record.model == "coin"][1 + (record.task == "dropout-50")]
        assert cell.strip("*").startswith(f"{record.metrics['rmse'].value:.4f} ± ")
    assert all(cell.startswith("**") for cell in body[0][1:])


def test_a_suite_of_suites_gets_an_index_and_a_page_for_each_board(run_suite, cli, tmp_path):
    Path("across.toml").write_text(ACROSS)
    Path("theirs.toml").write_text(published())
    done = run_suite('title = "All"\ninclude = ["across.toml", "theirs.toml"]')
    made = sorted(Path("results").rglob("*.md"))
    assert len(made) == 1 + 2 + len({record.board for record in done}) == 6
    linked = {
        (page.parent / target).resolve()
        for page in made
        for target in re.findall(r"\]\((.*?)\)", page.read_text("utf-8"))
    }
    assert linked == {path.resolve() for path in [*made, *Path("results").rglob("*.png")]}
    assert "strokes" not in Path("results/suite-theirs/reproduction.md").read_text("utf-8")
    assert str(tmp_path) not in Path("results/.suites.json").read_text()

    assert cli("leaderboard", "--check").returncode == 0
    for page in made[1], made[-1]:
        page.write_text("We win")
    result = cli("leaderboard", "--check")
    assert (result.returncode, result.stdout.count("-We win")) == (1, 2)


def test_the_index_has_the_suites_in_the_order_of_inclusion(run_suite):
    Path("across.toml").write_text(ACROSS)
    Path("theirs.toml").write_text(published())
    run_suite('include = ["theirs.toml", "across.toml"]')
    index = Path("results/leaderboard.md").read_text("utf-8")
    assert re.findall(r"\(suite-(\w+)/", index) == ["theirs", "across"]


def test_a_published_table_may_span_tasks(run_suite):
    table = """
    [[published]]
    title = "Table 1"
    citation = "Someone"
    metric = "rmse"
    values = [
        { model = "mean", task = "strokes", value = 1 },
        { model = "mean", task = "dropout-50", value = 2 },
    ]
    """
    for record in run_suite(ACROSS + table, model="mean"):
        theirs, ours = 1 + (record.task == "dropout-50"), record.metrics["rmse"].value
        assert re.search(rf"(?m)^\| {record.task} +\| mean .*{theirs}.0000 +\| {ours:.4f}", page())
    with pytest.raises(harness.UsageError, match="Give `task`"):
        run_suite(ACROSS + table.replace('task = "strokes", ', ""))


def test_a_suite_cannot_include_itself(run_suite):
    with pytest.raises(harness.UsageError, match="may include no others"):
        run_suite('include = ["mine.toml"]')
