"""The summary across datasets: its statistics, what it leaves out, and each format."""

import csv
import io
import itertools
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from msgspec.structs import replace
from scipy import stats

import harness
from harness.cli import commands
from harness.reports import latex
from harness.reports.leaderboard import render, sheets_of
from harness.results import published, ranking, records
from harness.results.boards import boards
from harness.results.summaries import summaries

# Demšar's Table 6: the AUC of four variants of C4.5. One 0.975 has a digit more, which gives the
# ranks that the table prints.
AUC = [
    [0.763, 0.599, 0.954, 0.628, 0.882, 0.936, 0.661, 0.583, 0.775, 1, 0.940, 0.619, 0.972, 0.957],
    [0.768, 0.591, 0.971, 0.661, 0.888, 0.931, 0.668, 0.583, 0.838, 1, 0.962, 0.666, 0.981, 0.978],
    [0.771, 0.590, 0.968, 0.654, 0.886, 0.916, 0.609, 0.563, 0.866, 1, 0.965, 0.614, 0.9751, 0.946],
    [0.798, 0.569, 0.967, 0.657, 0.898, 0.931, 0.685, 0.625, 0.875, 1, 0.962, 0.669, 0.975, 0.970],
]


def record(model, value, dataset, direction="lower", **fields):
    """A run whose score is `value`. None makes a failure."""
    values = {} if value is None else {"loss": harness.Metric("", direction).mean([value] * 2)}
    defaults = {"task": "t", "noun": "rows", "seed": 0, "examples": 2, "rank_by": "loss"}
    empty = {"options": {}, "resolved_options": {}, "protocol": {}, "provenance": {}}
    status = {"status": "ok" if values else "failed", "metrics": values, "train_on": "incomplete"}
    return harness.Record(model=model, dataset=dataset, **defaults | empty | status | fields)


def grid(scores, names="abcdefghijkl", **fields):
    """Records from a list of scores for each row, one on each dataset. `...` is a missing run."""
    return [
        record(name, value, f"d{number}", **fields)
        for name, own in zip(names, scores, strict=False)
        for number, value in enumerate(own)
        if value is not ...
    ]


def summary(made):
    (found,) = summaries(boards(made), None)
    return found


def means(made):
    return {one.name: one.rank for one in summary(made).standings}


def command(line):
    return CliRunner().invoke(commands, line, catch_exceptions=False)


class TestStatistics:
    def test_the_example_of_demsar(self):
        found = summary(made := grid(AUC, direction="higher"))
        assert means(made) == pytest.approx({"a": 3.143, "b": 2, "c": 2.893, "d": 1.964}, abs=1e-3)
        assert found.critical_difference == pytest.approx(1.25, abs=0.005)
        assert found.p_value == pytest.approx(stats.friedmanchisquare(*AUC).pvalue)
        # As in the paper: the rows differ, and yet Nemenyi's test tells no two apart.
        assert (found.p_value < 0.05, found.groups) == (True, [(0, 3)])

    @pytest.mark.parametrize(("rows", "published"), [(2, 1.960), (3, 2.343), (10, 3.164)])
    def test_critical_values_are_those_of_his_table_5(self, rows, published):
        error = np.sqrt(rows * (rows + 1) / (6 * 7))
        assert ranking.critical_difference(rows, 7) / error == pytest.approx(published, abs=1e-3)

    def test_a_bar_joins_exactly_the_rows_that_are_close(self):
        for seed in range(20):
            ranks = sorted(np.random.default_rng(seed).uniform(1, 8, 8).tolist())
            groups = ranking.groups_within(ranks, 1.5)
            for i, j in itertools.combinations(range(8), 2):
                assert any(a <= i and j <= b for a, b in groups) == (ranks[j] - ranks[i] < 1.5)
            assert len({a for a, _ in groups}) == len({b for _, b in groups}) == len(groups)

    @pytest.mark.parametrize(("datasets", "confirmed"), [(5, False), (6, True)])
    def test_two_rows_take_six_wins_as_in_the_sign_test(self, datasets, confirmed):
        found = summary(grid([[1] * datasets, [2] * datasets]))
        assert (found.p_value, not found.tied_with_best) == (2 * 0.5**datasets, confirmed)

    def test_rows_that_are_equal_everywhere_are_tied(self):
        assert "**a, b and c** share the best mean rank" in render(grid([[1, 2]] * 3))

    def test_the_interval_is_students_and_never_empty(self):
        ranks = np.array([3.0, 5, 4, 8, 2, 6])
        expected = stats.ttest_1samp(ranks, 0).confidence_interval()
        assert ranking.rank_interval(ranks, 10) == pytest.approx(tuple(expected))
        # Three firsts in a row happen one time in twenty to a row that is second on so many.
        _, high = ranking.rank_interval(np.ones(3), 10)
        assert stats.binom.pmf(0, 3, high - 1) == pytest.approx(0.05)

    def test_more_boards_or_seeds_of_a_dataset_add_no_weight_and_no_evidence(self):
        made = grid([[1, 3, 3], [2, 1, 2], [3, 2, 1]])
        copies = [replace(one, task=task) for one in made if one.dataset == "d0" for task in "uvw"]
        once, often = summary(made), summary(made + copies + [replace(m, seed=1) for m in made])
        assert (often.p_value, often.critical_difference) == (
            once.p_value,
            once.critical_difference,
        )
        assert [(one.rank, one.interval, one.relative) for one in often.standings] == [
            (one.rank, one.interval, pytest.approx(one.relative)) for one in once.standings
        ]

    def test_the_relative_score_is_a_geometric_mean_where_scores_have_ratios(self):
        def relative(scores, **fields):
            return {one.name: one.relative for one in summary(grid(scores, **fields)).standings}

        assert relative([[1, 200], [8, 100]]) == pytest.approx({"a": 2**0.5, "b": 8**0.5})
        assert relative([[1, 1], [0.5, 0.5]], direction="higher") == {"a": 1, "b": 0.5}
        assert relative([[-1, 1], [2, 2]]) == {"a": None, "b": None}


class TestWhatIsLeftOut:
    def test_a_dataset_goes_if_that_keeps_more_scores(self):
        made = grid([[1, 1, 1, 1, 1], [2, 2, 2, 2, 2], [0, 0, 0, 0, ...]])
        assert means(made) == {"c": 1, "a": 2, "b": 3}
        assert "Not counted, for lack of some rows: 1 board of d4." in render(made)

    def test_a_row_goes_if_that_keeps_more_and_its_place_is_still_told(self):
        made = grid([[1, 1, 1, 1, 1], [2, 2, 2, 2, 2], [0, 0, ..., ..., ...]])
        assert means(made) == {"a": 1, "b": 2}
        told = (
            "c has no rank, since it lacks 3 of the 5 boards. On the other 2, its place is 1 of 3."
        )
        assert told in render(made)

    def test_a_failure_is_ranked_last_and_flatters_no_other_column(self):
        made = grid([[1, 1, None], [2, 2, 2], [3, 3, None]])
        assert means(made) == pytest.approx({"a": 1.5, "b": 5 / 3, "c": 17 / 6})
        best = summary(made).standings[0]
        assert (best.failures, best.relative) == (1, None)
        assert "It is ranked last there" in render(made)

    def test_a_seed_that_failed_is_owned_up_to(self):
        made = [*grid([[1, 1], [2, 2]]), record("a", None, "d0", seed=1)]
        assert means(made) == {"a": 1, "b": 2}
        assert "Some seeds of a failed" in render(made)

    def test_a_reference_has_no_rank_and_is_nobodys_best(self):
        made = grid([[1, 1], [2, 2]]) + grid([[0.5, 0.5]], ["exact"], reference=True)
        assert [(one.name, one.relative) for one in summary(made).standings] == [("a", 1), ("b", 2)]

    @pytest.mark.parametrize("other", [{"noun": "images"}, {"protocol": {"split": "validation"}}])
    def test_kinds_and_splits_are_ranked_apart_in_one_section(self, other):
        made = grid([[1, 1], [2, 2]]) + grid([[2, 2], [1, 1]], task="u", **other)
        page = render([*made, *grid([[1], [2]], task="v", noun="runs")])
        assert (page.count("## Across datasets"), page.count("### Mean rank")) == (1, 2)
        assert "This leaves out 1 board" in page

    @pytest.mark.parametrize(
        "scores", [[[1, 2]], [[1], [2]], [[1, ...], [..., 1]], [[None] * 2] * 2]
    )
    def test_there_is_none_unless_two_rows_met_on_two_datasets(self, scores):
        for one in grid(scores):
            records.write(one, Path("results"))
        assert "Across" not in command("leaderboard").stdout
        assert "There is no summary" in command("leaderboard --summary").stderr


def test_every_format_has_the_same_summary():
    for one in grid(AUC, direction="higher", seconds=records.Seconds(2, 0.5)):
        records.write(one, Path("results"))
    page = command("leaderboard").stdout
    assert page.startswith("# Leaderboard\n\n## Across datasets")
    low, high = stats.ttest_1samp(
        stats.rankdata(-np.array(AUC), axis=0)[3], 0
    ).confidence_interval()
    ends, ratio = (f"{low:.2f}", f"{high:.2f}"), f"{stats.gmean(AUC[3] / np.max(AUC, 0)):.3f}"
    assert re.search(rf"\| 1 +\| d +\| 1.96 +\| {' to '.join(ends)} +\| {ratio} .*\| 2.5 ", page)
    assert page.split("| rank")[1].split("\n\n")[0] in command("leaderboard --summary").stdout

    first = next(csv.DictReader(io.StringIO(command("leaderboard --summary --format csv").stdout)))
    shown = [float(first[name]) for name in ("mean_rank", "low", "critical_difference", "median_s")]
    assert (first["model"], shown) == ("d", pytest.approx([1.96, low, 1.25, 2.5], abs=0.005))

    tex = command("leaderboard --summary --format latex").stdout
    assert rf"d & \textbf{{1.96}} & {'--'.join(ends)} & {ratio} & 2.5 \\" in tex
    assert command("leaderboard --format latex").stdout.startswith(tex)
    picture, source = (Path("results", link) for link in re.findall(r"\((figures/.*?)\)", page))
    assert (source.read_text("utf-8"), picture.exists()) == (tex, True)

    for folder in sorted(Path("results").glob("t-d*"))[1:]:
        shutil.rmtree(folder)
    assert f"{source} shows records that are gone" in command("leaderboard --check").stdout
    command("leaderboard")
    assert list(Path("results/figures").iterdir()) == []


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_papers_table_and_diagram_fit_the_page_and_many_boards_compile():
    names = ["mine_1 & 50%", "published: hyperimpute (outside)", *"abcdefghij"]
    scores = np.random.default_rng(0).uniform(1, 2, (3, 12, 20)) + np.arange(12)[:, None] / 9
    tasks = zip(["dropout-25", "mar-25", "mnar-25"], scores, strict=True)
    found = boards([one for task, own in tasks for one in grid(own, names, task=task)])
    body = latex.document(sheets_of(found, None), found)
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    Path("paper.tex").write_text(f"{preamble}\n{body}\n\\end{{document}}", "utf-8")
    done = subprocess.run(["pdflatex", "-halt-on-error", "paper"], capture_output=True)
    assert (done.returncode, b"Overfull" in done.stdout) == (0, False), done.stdout
    assert "hyperimpute (outside){*} &" in body


def test_one_command_ranks_a_new_model_among_the_published_rows(plugin, frame, monkeypatch):
    for name, rows in ("one", frame[:60]), ("two", frame[60:]):
        rows.to_csv(f"{name}.csv", index=False)
    Path("theirs.toml").write_text(
        'runs = [{model = ["mean", "knn"], task = "dropout-25", split = "holdout", '
        'dataset = ["one.csv", "two.csv"]}]\n'
        'overviews = [{title = "Ranks", metric = "energy", columns = "ranks"}]'
    )
    theirs = harness.run(suite="theirs.toml", out="theirs", jobs=0)
    marked = [replace(one, model=f"{published.MARK} {one.model}") for one in theirs]
    monkeypatch.setattr(published, "published", lambda: marked)
    mine = plugin(
        """
        class Mine(harness.Model):
            handles = (harness.Table,)

            def predict(self, table, ctx):
                return np.where(table.observed, table.values, 0)

        @harness.hookimpl
        def harness_models():
            return {"mine": Mine}
        """
    )
    result = command(f"run --suite theirs.toml --plugin {mine} --model mine --published --jobs 0")
    assert result.exit_code == 0, result.output
    assert [one.model for one in harness.read_records("results")] == ["mine"] * 2
    page = Path("results/suite-theirs/overview.md")
    assert re.search(r"\| 3 † +\| mine +\| 3.00 ", page.read_text("utf-8"))
    (source,) = re.findall(r"\((\S+\.tex)\)", page.read_text("utf-8"))
    tex = (page.parent / source).read_text("utf-8")
    assert tex == command("leaderboard --published --summary --format latex").stdout
    assert "another machine" in tex
