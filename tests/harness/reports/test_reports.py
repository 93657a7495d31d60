"""The leaderboard and the regression gate, on records whose scores are known."""

import io
import re
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from msgspec.structs import replace
from PIL import Image
from scipy.stats import ttest_ind

import harness
from harness.cli import commands as main
from harness.reports import drawing, exports, html, index, latex, overview
from harness.reports.contrasts import Sources
from harness.reports.leaderboard import render
from harness.reports.looks import looks_of
from harness.reports.pages import publish
from harness.results import records
from harness.results.boards import boards
from harness.results.editions import Edition, remember
from harness.results.gate import Verdict, judge
from harness.results.suites import Overview, Suite

# Examples differ far more than the models do, so only a paired test can tell the models apart.
DIFFICULTY = np.random.default_rng(0).exponential(size=200)
DIFFICULTY /= DIFFICULTY.mean()
HOSTILE = "a|b\n# <img src=x> [link](../x) *bold* `code` $x$ _it_ \x1b[31m"


def score(value, noise=0.0, direction="lower", target=None, examples=200):
    """Exactly `value` on average. `noise` is the part of each example's score that is unpaired."""
    wobble = np.resize([noise, -noise], len(DIFFICULTY))
    metric = harness.Metric("What it means", direction, target)
    return metric.mean((value * DIFFICULTY + wobble)[:examples])


def record(model="a", loss=1.0, noise=0.0, more=None, **fields):
    defaults = {
        "options": {},
        "resolved_options": {},
        "task": "task",
        "dataset": "data",
        "train_on": "incomplete",
        "seed": 0,
        "examples": 200,
        "status": "ok",
        "rank_by": "loss",
        "protocol": {"examples": 200},
        "provenance": {},
        "metrics": {"loss": score(loss, noise), **(more or {})},
    }
    return harness.Record(model=model, **defaults | fields)


def failure(model="a", error="It broke", **fields):
    return record(model, status="failed", error=error, metrics={}, **fields)


def seeds(*losses, first=0):
    return [record(loss=loss, seed=seed) for seed, loss in enumerate(losses, first)]


def gallery(shade):
    strip = harness.png(harness.mosaic(np.full((1, 3, 1, 8, 8), shade)))
    return {"draws": harness.Gallery(caption="Three draws", shared={"truth": strip}, own=strip)}


def store(folder, *stored):
    for one in stored:
        records.write(one, Path(folder))


def command(line):
    return CliRunner().invoke(main, line, catch_exceptions=False)


def boast(page):
    page.write_text(page.read_text("utf-8") + "We win", "utf-8")


def cells(page):
    lines = [line for line in page.splitlines() if line.startswith("| ")]
    return [[cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in lines]


def ranking(page):
    return [(rank, model) for rank, model, *_ in cells(page)[1:]]


class TestLeaderboard:
    @pytest.mark.parametrize(
        ("rank_by", "order"), [(None, "abc"), ("gain", "cba"), ("ratio", "bca")]
    )
    def test_rows_are_ranked_in_the_direction_of_the_metric(self, rank_by, order):
        rows = [
            record(
                name, x, more={"gain": score(x, 0, "higher"), "ratio": score(x, 0, "nearest", 2.1)}
            )
            for name, x in zip("bca", [2, 3, 1], strict=True)
        ]
        assert ranking(render(rows, rank_by)) == list(zip("123", order, strict=True))

    def test_a_row_without_the_metric_has_no_rank(self):
        page = render([record("a"), record("b", more={"nll": score(3)})], "nll")
        assert ranking(page) == [("1", "b"), ("", "a")]

    def test_a_board_is_ranked_by_the_score_of_its_latest_record(self):
        old = [record("b", 2), record("a", 3)]
        assert ranking(render(old)) == [("1", "b"), ("2", "a")]
        page = render(
            [*old, record("c", 4, more={"patch": score(1)}, rank_by="patch", finished="z")]
        )
        assert ranking(page) == [("1", "c"), ("", "b"), ("", "a")]
        assert "No rank without patch: b, a." in page

    def test_unknown_and_unranked_metrics_cannot_rank(self):
        rows = [record(more={"size": score(5, direction="unranked")})]
        assert "size" not in render(rows)
        with pytest.raises(harness.UsageError, match="size is unranked"):
            render(rows, "size")
        with pytest.raises(harness.UsageError, match="Did you mean loss"):
            render(rows, "los")

    def test_the_mark_follows_the_paired_test_and_not_the_intervals(self):
        rows = [record("best"), record("steadily worse", 1.01), record("noisy", 1.02, noise=1)]
        assert rows[1].metrics["loss"].low < rows[0].metrics["loss"].value
        assert [rank for rank, _ in ranking(render(rows))] == ["1", "2", "3 †"]

    def test_erratic_seeds_tie_with_the_best_only_if_one_comes_near_it(self):
        best = record("best", 1.7)
        assert "†" not in render([best, *seeds(110, 165, 225)])
        assert "†" in render([best, *seeds(1.8, 165, 225)])

    def test_a_row_that_cannot_be_tested_is_not_called_a_tie(self):
        rows = [record(name, metrics={"loss": score(n, examples=1)}) for n, name in enumerate("ab")]
        assert "†" not in render(rows)

    def test_seeds_fold_into_one_row_whose_interval_covers_them(self):
        (_, steady), (_, spread) = cells(render(seeds(1, 1, 1))), cells(render(seeds(0.5, 1, 1.5)))
        assert steady[3] == spread[3] == "3"
        assert steady[2].split()[0] == spread[2].split()[0] == "1.0000"
        assert float(spread[2].split()[2]) > 5 * float(steady[2].split()[2])

    def test_other_options_are_other_rows(self):
        rows = [
            record(loss=1, options={"k": 3}),
            record(loss=2, resolved_options={"k": 1}),
            record(loss=3, resolved_options={"k": 2}, seed=1),
        ]
        names = [name for _, name in ranking(render(rows))]
        assert names == ["a k=3", "a (default k=1)", "a (default k=2)"]

    @pytest.mark.parametrize(
        "change",
        [{"protocol": {"examples": 9}}, {"train_on": "complete"}, {"dataset": "x"}, {"task": "x"}],
    )
    def test_other_conditions_are_ranked_apart(self, change):
        page = render([record("a"), record("b", 2, **change)])
        assert [row[0] for row in cells(page)] == ["rank", "1", "rank", "1"]

    def test_a_failure_is_shown_and_not_ranked(self):
        rows = cells(render([record("a"), failure("b")]))
        assert [row[1] for row in rows] == ["model", "a", "seed", "0"]
        assert rows[-1] == ["b", "0", "It broke"]
        assert cells(render([failure()]))[0] == ["failed", "seed", "error"]

    def test_hostile_text_stays_text_and_inside_the_folder(self, tmp_path):
        figures = {"../../up": replace(gallery(0)["draws"], caption="1. " + HOSTILE)}
        rows = [record(HOSTILE, task="../" + HOSTILE, figures=figures), failure(error=HOSTILE)]
        page = publish(rows, tmp_path / "out")
        assert sorted(map(len, cells(page))) == [3, 3, 6, 6]
        unescaped = re.sub(r"\\.", "", page)
        assert not re.search(r"<img|\[link|\*bold|`|\$|_it|\x1b|^1\.|^# (?!Lead)", unescaped, re.M)
        assert {path.parent.name for path in tmp_path.rglob("*.png")} == {"figures"}

    def test_a_gallery_shows_each_row_best_first(self, tmp_path):
        rows = [record("b", 2, figures=gallery(0.2)), record("a", 1, figures=gallery(0.6))]
        (link,) = re.findall(r"!\[draws\]\((.*)\)", publish(rows, tmp_path))
        column = np.asarray(Image.open(tmp_path / link).convert("RGB"))[:, -20, 0]
        assert np.flatnonzero(column == 153).max() < np.flatnonzero(column == 51).min()

    @pytest.mark.parametrize(
        "figure",
        [
            lambda y: harness.Curves(caption="", x_label="$", x=[0, 1], series={"$^$": [0, y]}),
            lambda y: harness.Boxes(caption="", y_label="$^$", groups={"$^$": (0, 1, y, 3, 4)}),
        ],
    )
    def test_plots_follow_their_data(self, figure):
        looks = {"$^$": {"color": "red"}, "_b": {"color": "blue"}}
        files = (drawing.draw({"$^$": figure(1), "_b": figure(y)}, looks, ["png"]) for y in (2, 3))
        first, second = (np.asarray(Image.open(io.BytesIO(png))) for (png,) in files)
        assert (first != second).any()

    def test_several_folders_are_merged_and_no_page_is_touched(self):
        store("published", record("a"))
        store("results", record("b", 2))
        page = command("leaderboard published").stdout
        assert ranking(command("leaderboard published results").stdout) == [("1", "a"), ("2", "b")]
        assert command("leaderboard published --rank-by loss").exit_code == 0
        assert list(Path().rglob("*.md")) == [Path("published/leaderboard.md")]
        assert Path("published/leaderboard.md").read_text("utf-8") == page
        merged = command("leaderboard published results --out site").stdout
        assert Path("site/leaderboard.md").read_text("utf-8") == merged
        assert command("leaderboard published results --out site --check").exit_code == 0
        assert command("leaderboard published results --check").exit_code == 2

    @pytest.mark.parametrize(
        ("spoil", "complaint"),
        [
            (lambda: store("results", record(loss=2, figures=gallery(0))), "+| 1 "),
            (lambda: store("results", record(figures=gallery(1))), "out of date"),
            (lambda: next(Path().rglob("*.png")).unlink(), "missing"),
            (lambda: boast(Path("results/leaderboard.md")), "-We win"),
            (lambda: Path("results/leaderboard.md").unlink(), "missing"),
        ],
    )
    def test_check_fails_when_page_and_records_disagree(self, spoil, complaint):
        store("results", record(figures=gallery(0)))
        command("leaderboard")
        assert command("leaderboard --check").exit_code == 0
        spoil()
        for _ in range(2):  # checking repairs nothing
            result = command("leaderboard --check")
            assert result.exit_code == 1
            assert complaint in result.stdout
        command("leaderboard")
        assert command("leaderboard --check").exit_code == 0

    def test_no_records_or_a_corrupt_one_is_an_error(self):
        Path("results").mkdir()
        assert "no records" in command("leaderboard").stderr
        Path("results/torn.json").write_text("{")
        result = command("leaderboard")
        assert result.exit_code == 2
        assert "torn.json" in result.stderr


def verdicts(base, new, **settings):
    return [finding.verdict for finding in judge(base, new, **settings)]


class TestCompare:
    @pytest.mark.parametrize(
        ("new", "verdict"),
        [
            (record(loss=1.04), Verdict.WORSE),
            (record(loss=1.02), Verdict.WITHIN_TOLERANCE),
            (record(loss=1.04, noise=1), Verdict.WITHIN_NOISE),
            (record(loss=0.9), Verdict.BETTER),
            (record(loss=1.1, seed=7, resolved_options={"k": 2}), Verdict.WORSE),
            (failure(), Verdict.FAILS),
            (record(metrics={}), Verdict.METRIC_LOST),
        ],
    )
    def test_a_regression_needs_both_size_and_evidence(self, new, verdict):
        assert verdicts([record()], [new]) == [verdict]

    @pytest.mark.parametrize(
        ("direction", "target", "before", "after", "verdict"),
        [
            ("higher", None, 1, 0.9, Verdict.WORSE),
            ("higher", None, -1, -1.1, Verdict.WORSE),
            ("higher", None, 1, 1.1, Verdict.BETTER),
            ("nearest", 1, 0.9, 0.8, Verdict.WORSE),
            ("nearest", 1, 1.2, 1.1, Verdict.BETTER),
            ("nearest", 1, 1.001, 1.01, Verdict.WITHIN_TOLERANCE),
            ("lower", None, 1e-17, 3e-17, Verdict.WITHIN_TOLERANCE),
            ("lower", None, 0, 1e-3, Verdict.WORSE),
        ],
    )
    def test_worse_follows_the_direction(self, direction, target, before, after, verdict):
        base, new = ([record(more={"m": score(x, 0, direction, target)})] for x in (before, after))
        assert verdicts(base, new, metrics=["m"]) == [verdict]

    def test_the_spread_between_seeds_is_allowed_for(self):
        assert verdicts(seeds(0.99, 1, 1.01), seeds(1.09, 1.1, 1.11)) == [Verdict.WORSE]
        assert verdicts(seeds(0.95, 1, 1.05), seeds(1, 1.05, 1.1)) == [Verdict.WITHIN_NOISE]
        assert verdicts(seeds(0.8, 1, 1.2), seeds(0.9, 1.1, 1.3)) == [Verdict.UNSURE]

    def test_two_seeds_that_fall_together_by_chance_do_not_raise_an_alarm(self):
        assert verdicts(seeds(0.999, 1.001), seeds(1.04)) == [Verdict.WITHIN_NOISE]
        assert verdicts(seeds(1, 1), seeds(1.04)) == [Verdict.WORSE]

    def test_a_seed_that_collapses_does_not_excuse_itself(self):
        steady, collapsed = seeds(0.385, 0.385, 0.385), seeds(0.385, 0.727, 0.385)
        (finding,) = judge(steady, collapsed)
        assert (finding.verdict, finding.note) == (Verdict.WORSE, "seed 1 scores 0.727")
        assert verdicts(seeds(*[1] * 9), seeds(*[1] * 8, 1.15)) == [Verdict.WORSE]
        assert verdicts(collapsed, collapsed) == [Verdict.WITHIN_TOLERANCE]

    @pytest.mark.parametrize(
        "new", [record(loss=1.17, noise=3), record(metrics={"loss": score(9, examples=1)})]
    )
    def test_a_large_worsening_that_cannot_be_confirmed_has_no_verdict(self, new):
        store("base", record())
        store("new", new)
        result = command("compare base new")
        assert (result.exit_code, result.stdout.splitlines()[0]) == (2, "# No verdict")

    def test_the_error_of_the_mean_is_judged_too(self):
        base, new = ([record(more={"mse_mean": score(error)})] for error in (0.1, 0.8))
        assert verdicts(base, new) == [Verdict.WITHIN_TOLERANCE, Verdict.WORSE]
        assert verdicts(base, new, metrics=["loss"]) == [Verdict.WITHIN_TOLERANCE]

    def test_sides_that_rank_by_different_scores_are_judged_on_what_both_have(self):
        old, fresh = record(), record(loss=1.1, more={"patch": score(1)}, rank_by="patch")
        for base, new, verdict in (old, fresh, Verdict.WORSE), (fresh, old, Verdict.BETTER):
            assert [(one.metric, one.verdict) for one in judge([base], [new])] == [
                ("loss", verdict)
            ]

    @pytest.mark.parametrize("earlier", [{}, {"model": "old"}, {"model": "new", "file": "old"}])
    def test_records_of_earlier_code_neither_pool_nor_stand_in(self, earlier):
        base = [replace(one, code=earlier) for one in seeds(1, 1, 1)]
        rerun = record(loss=1.2, code={"model": "new", "file": "new"}, finished="later")
        (finding,) = judge(base, [rerun, *base[1:]])
        assert (finding.verdict, len(finding.new.records)) == (Verdict.WORSE, 1)
        assert ranking(render([rerun, *base[1:]])) == [("1", "a (earlier code)"), ("2", "a")]
        with pytest.raises(harness.UsageError, match="200 in BASE and 9 in NEW"):
            judge(base, [*base, replace(rerun, protocol={"examples": 9})])
        other = [record("b")]
        findings = judge([*base, *other], [*base, *other, replace(rerun, task="z")])
        assert (findings[0].verdict, findings[0].note) == (
            Verdict.MISSING,
            "NEW has only records of earlier code",
        )

    def test_seeds_that_read_files_of_their_own_are_repeats(self):
        runs = [record(seed=n, code={"model": "same", f"file {n}": str(n)}) for n in range(3)]
        assert ranking(render(runs)) == [("1", "a")]

    def test_a_change_from_zero_is_printed_as_a_difference(self):
        store("base", record(loss=0))
        store("new", record(loss=0.5))
        assert cells(command("compare base new").stdout)[1][4] == "+0.5"

    @pytest.mark.parametrize(
        ("before", "after"),
        [([1, 1.01, 1.03], [1.1, 1.13, 1.05]), ([0.9, 0.95, 1, 1.02, 1.1], [1.1])],
    )
    def test_seeds_are_pooled_as_in_students_test(self, before, after):
        def flat(values):  # every example alike, so that only the seeds vary
            metric = harness.Metric("")
            scores = [metric.mean(np.full(8, value)) for value in values]
            return [record(seed=seed, metrics={"loss": one}) for seed, one in enumerate(scores)]

        (finding,) = judge(flat(before), flat(after))
        assert finding.worse.p_value() == pytest.approx(ttest_ind(after, before).pvalue, rel=1e-4)

    def test_a_second_seed_does_not_hide_what_one_seed_shows(self):
        assert verdicts(seeds(1), seeds(1.1)) == [Verdict.WORSE]
        assert verdicts(seeds(0.985, 1.015), seeds(1.1)) == [Verdict.WORSE]

    def test_the_number_of_rows_is_allowed_for(self):
        borderline, others = record(loss=1.07, noise=0.42), [record(name) for name in "bcdefghij"]
        assert verdicts([record()], [borderline]) == [Verdict.WORSE]
        assert verdicts([record(), *others], [borderline, *others])[0] == Verdict.WITHIN_NOISE

    def test_stale_seeds_do_not_hide_a_changed_default(self):
        rerun = record(loss=1.1, resolved_options={"k": 2}, finished="later")
        assert verdicts(seeds(1, 1, 1), [rerun, *seeds(1, 1, first=1)]) == [Verdict.WORSE]

    @pytest.mark.parametrize(
        ("base", "new", "verdict", "when_allowed"),
        [
            ([record("b")], [], Verdict.MISSING, Verdict.NOT_RERUN),
            ([record("b", task="z")], [], Verdict.MISSING, Verdict.NOT_RERUN),
            ([], [record("b")], Verdict.NEW, Verdict.NEW),
            ([], [failure("b")], Verdict.FAILS, Verdict.FAILS),
            ([record("b")], [record("b"), failure("b", seed=1)], Verdict.FAILS, Verdict.FAILS),
            ([failure("b")], [failure("b", seed=1)], Verdict.STILL_FAILS, Verdict.STILL_FAILS),
            ([failure("b")], [record("b")], Verdict.FIXED, Verdict.FIXED),
        ],
    )
    def test_rows_that_come_go_or_fail(self, base, new, verdict, when_allowed):
        sides = [record(), *base], [record(), *new]
        assert verdicts(*sides) == [Verdict.WITHIN_TOLERANCE, verdict]
        assert verdicts(*sides, allow_missing=True)[1] == when_allowed

    @pytest.mark.parametrize(
        ("new", "metrics", "reason"),
        [
            ([], [], "nothing to compare.*NEW has no records"),
            ([record("c")], [], "nothing to compare"),
            ([record(train_on="complete")], [], "nothing to compare"),
            ([record("b"), record(protocol={"examples": 9})], [], "200 in BASE and 9 in NEW"),
            ([record(more={"nll": score(1)})], ["nll"], "nothing to compare"),
            ([record()], ["los"], "Did you mean loss"),
            ([record(more={"n": score(1, direction="unranked")})], ["n"], "n is unranked"),
        ],
    )
    def test_what_cannot_be_compared_is_never_green(self, new, metrics, reason):
        with pytest.raises(harness.UsageError, match=reason):
            judge([record(), record("b")], new, metrics, allow_missing=True)

    def test_the_command_prints_markdown_and_sets_the_exit_code(self):
        store("base", record(), record(HOSTILE))
        store("new", record(loss=1.1), record(HOSTILE))
        result = command("compare base new")
        _, worse, hostile = cells(result.stdout)
        assert result.exit_code == 1
        assert result.stdout.startswith("# 1 regression\n")
        assert worse[:5] == ["a", "loss", "1.0000", "1.1000", "+10.0%"]
        low, high = (float(end.strip("%")) for end in worse[5].split(" to "))
        assert 8 < low < 10 < high < 12
        assert hostile[-1] == "within tolerance"
        assert len(hostile) == len(worse)
        assert command("compare new base").exit_code == 0
        assert command("compare base new --tolerance 11%").exit_code == 0
        assert command("compare base new --tolerance 0.09").exit_code == 1
        old, fresh = (records.path_of(record(), Path(side)).as_posix() for side in ("base", "new"))
        assert command(f"compare {old} {fresh}").exit_code == 1

    @pytest.mark.parametrize(
        ("arguments", "reason"),
        [
            ("base absent", "no file or folder"),
            ("base base/new", "compared with themselves"),
            ("base base --tolerance 3", "Write 3% or 300%"),
            ("base base --tolerance nan", "not a share"),
            ("base base --tolerance some", "not a share"),
        ],
    )
    def test_a_bad_call_exits_with_2(self, arguments, reason):
        store("base", record())
        result = command(f"compare {arguments}")
        assert (result.exit_code, result.stdout) == (2, "")
        assert reason in result.stderr


def test_a_reference_is_shown_and_wins_nothing():
    made = [record("truth", 0.0, reference=True), record("a", 1.0), record("b", 1.0, noise=0.1)]
    shown = [row[:2] for row in cells(render(made))[1:]]
    assert shown[2] == ["reference", "truth"]
    assert [rank for rank, _ in shown[:2]] == ["1", "1 †"]
    found = boards(made)
    assert ",,truth,loss," in exports.as_csv(found, None)
    assert r"truth & 0.0000" in latex.document([], found)
    (row,) = cells(index.render(Suite(), {}, found, [], None, lambda board: "x"))[1:]
    assert (row[6], row[8], row[10]) in (("a", "b †", "tied with 1"), ("b", "a †", "tied with 1"))


def test_each_suite_on_the_index_orders_its_own_boards():
    made = [record(task=task) for task in ("x", "y")]
    rows = frozenset((run.board, run.row) for run in made)
    editions = {"part": Edition(Suite(runs=[{"task": ["y", "x"]}]), {}, rows)}
    page = index.render(Suite(), editions, boards(made), [], None, lambda board: "z")
    assert [row[0] for row in cells(page)[1:]] == ["[y](z)", "[x](z)"]


def test_threads_are_shown_where_rows_had_different_ones():
    one, two = (record(f"m{n}", n, provenance={"threads": n}) for n in (1, 2))
    gpu = record("gpu", 3, provenance={"threads": 1, "device": "cuda"})
    theirs = record("theirs", 4, outside=True, provenance={"threads": 8})
    assert "threads" not in render([one, replace(one, model="other"), theirs])
    shown = [row[-1] for row in cells(render([one, two, gpu, theirs]))]
    assert shown == ["threads", "1", "2", "GPU", ""]


def test_an_overview_may_have_a_column_for_each_dataset_and_training():
    made = [record("a", 1), record("a", 2, train_on="complete"), record("a", 3, task="other")]
    asked = Overview(title="Losses", metric="loss", columns="data")
    _, other, _, both = overview.blocks(asked, boards(made), lambda board: "x")
    assert cells(other)[0] == ["model", "[data](x)"]
    assert cells(both)[0] == ["model", "[data, complete](x)", "[data, incomplete](x)"]
    assert [cell[:5] for cell in cells(both)[1]] == ["a", "2.000", "1.000"]  # alone, so not bold


def test_no_two_models_of_a_board_share_a_colour_however_many_the_folder_has():
    made = [record(f"{task}{n}", task=task) for task in "tuv" for n in range(8)]
    made += [record(f"shared{n}", task=task) for task in "tuv" for n in range(4)]
    looks = looks_of(found := boards(made))
    assert [len({looks[run.row]["color"] for run in board.records}) for board in found] == [12] * 3


class TestNothingGoesStale:
    @pytest.fixture(autouse=True)
    def _drawn(self):
        store("results", record(figures=gallery(0), more={"other": score(3)}))
        command("leaderboard")

    def mend(self, line, complaint):
        """Check that this line fails, and that the command which it prints makes it pass."""
        result = command(line)
        assert (result.exit_code, complaint in result.stdout) == (1, True)
        assert command(result.stderr.partition("Redraw them: harness ")[2]).exit_code == 0
        assert command(line).exit_code == 0

    def test_html_follows_the_records_in_the_view_that_it_was_made_with(self):
        command("leaderboard --format html --rank-by other")
        assert command("leaderboard --check").exit_code == 0
        store("results", record("newcomer"))
        self.mend("leaderboard --check", "index.html is out of date")
        page = Path("results/index.html").read_text("utf-8")
        assert "newcomer" in page
        assert "Ranked by other" in page

    def test_html_that_was_edited_is_stale_and_a_users_own_is_left_alone(self):
        command("leaderboard --format html")
        page = Path("results/index.html")
        page.write_text(page.read_text("utf-8").replace("1.0000", "0.1000"), "utf-8")
        self.mend("leaderboard --format html --check", "index.html is out of date")
        page.write_text("mine")
        assert command("leaderboard").exit_code == command("leaderboard --check").exit_code == 0
        assert page.read_text() == "mine"

    @pytest.mark.parametrize("view", ["results --out site", "--rank-by other"])
    def test_the_advice_mends_any_view(self, view):
        self.mend(f"leaderboard {view} --check", "leaderboard.md")

    def test_a_pdf_is_checked_if_it_is_there(self):
        (pdf,) = Path("results").rglob("*.pdf")
        earlier = pdf.read_bytes()
        store("results", record(figures=gallery(1)))
        command("leaderboard")
        pdf.write_bytes(earlier)
        self.mend("leaderboard --check", ".pdf is out of date")
        pdf.unlink()
        assert command("leaderboard --check").exit_code == 0

    def test_pictures_of_records_that_are_gone_go_too(self):
        Path("results/figures/mine-12345678.png").write_bytes(gallery(0)["draws"].own)
        store("results", record())
        self.mend("leaderboard --check", "shows records that are gone")
        assert [path.name for path in Path("results/figures").iterdir()] == ["mine-12345678.png"]


def test_an_overview_stresses_nothing_where_nothing_was_compared():
    asked, runs = Overview(title="Losses", metric="loss"), [record(), record("b", task="other")]
    assert "**" not in "".join(overview.blocks(asked, boards(runs), str))


class TestVerdict:
    @pytest.mark.parametrize(
        ("rows", "words"),
        [
            (
                [record("b", 1.01), record("a")],
                "**a** is best by loss, and a paired test confirms its lead over every other "
                "row. It leads b by 0.010 ± 0.00",
            ),
            ([record("a"), record("b", 1.01)], "Their intervals overlap, but"),
            (
                [record("a"), record("b", 1.01), record("c", 1.02, noise=1)],
                "**a** is best by loss, but a paired test cannot tell it from c (†).",
            ),
            (
                [record("a"), record("b"), record("c", 2)],
                "**a and b** share the first place by loss.",
            ),
            (
                [
                    record(name, metrics={"loss": score(n, examples=1)})
                    for n, name in enumerate("ab")
                ],
                "too few examples to test its lead",
            ),
        ],
    )
    def test_a_sentence_says_who_is_best_in_markdown_and_html_alike(self, rows, words, monkeypatch):
        monkeypatch.setattr("harness.reports.costs.points", lambda *_: {})  # slow to draw
        assert words in (markdown := render(rows))
        page = html.render(rows, Sources([], dict), None, False)
        assert words in re.sub("</?strong>", "**", page)
        assert re.findall(r"<tr>\s*<td data-key[^>]*>(.*)</td>", page) == [
            rank for rank, _ in ranking(markdown)
        ]

    def test_a_row_alone_wins_nothing(self):
        assert "best" not in render([record("a"), record("b", 0, reference=True)])

    @pytest.mark.parametrize(
        ("losses", "shown"),
        [
            ([0.15762, 0.15764, 0.2], ["0.15762", "0.15764", "0.20000"]),
            ([20.001, 20.004], ["20.001", "20.004"]),
            ([1e-12, 2e-12], ["1.00e-12", "2.00e-12"]),
        ],
    )
    def test_two_ranks_never_show_the_same_digits(self, losses, shown):
        rows = [record(f"m{n}", loss) for n, loss in enumerate(losses)]
        assert [row[2].split()[0] for row in cells(render(rows))[1:]] == shown
        assert all(digits in latex.document([], boards(rows)) for digits in shown)

    def test_equal_scores_share_a_rank(self):
        rows = [record("a", 0.3), record("b", 0.1 + 0.2), record("c", 2)]
        assert [rank.split()[0] for rank, _ in ranking(render(rows))] == ["1", "1", "3"]


def test_the_html_page_leads_with_the_summary_and_groups_boards_by_suite(tmp_path, monkeypatch):
    monkeypatch.setattr("harness.reports.costs.points", lambda *_: {})  # slow to draw
    made = [record(model, task=task, dataset=task) for model in "ab" for task in "xyz"]
    rows = frozenset((run.board, run.row) for run in made if run.task != "x")
    suite = Suite(title="Mine", runs=[{"task": ["z", "y"]}])
    remember(tmp_path, {"mine": Edition(suite, {}, rows)})
    home = html.render(made, Sources([tmp_path], dict), None, False).partition("<template")[0]
    found = re.findall(r'<h2>(.*)</h2>|<a href="#board-\w+">(\w)', home)
    assert list(map("".join, found)) == ["Across datasets", "Mine", "z", "y", "Other boards", "x"]


def test_rows_that_a_figure_leaves_out_are_named(tmp_path):
    rows = [record(f"m{n}", n + 1, figures=gallery(0)) for n in range(18)]
    assert "Only the first 16 rows are drawn, and not m16 and m17." in publish(rows, tmp_path)


def test_no_two_rows_of_a_crowded_board_share_a_mark():
    looks = looks_of(boards([record(f"m{n}") for n in range(30)]))
    assert len({(look["color"], look["marker"]) for look in looks.values()}) == 30


def test_a_gallery_keeps_every_colour_and_needs_its_shared_strips_once(tmp_path):
    strip = harness.png(harness.mosaic(np.linspace(0, 1, 200).reshape(1, 1, 1, 10, 20)))
    part = harness.Gallery(caption="", shared={"truth": strip}, own=strip)

    def drawn(out, first):
        rows = [record("a", figures={"x": first}), record("b", 2, figures={"x": part})]
        return tmp_path / out / re.search(r"!\[x\]\((.*)\)", publish(rows, tmp_path / out))[1]

    whole, slim = drawn("whole", part), drawn("slim", replace(part, shared={}))
    assert whole.read_bytes() == slim.read_bytes()
    found, given = (Image.open(file).convert("RGB") for file in (whole, io.BytesIO(strip)))
    assert {colour for _, colour in given.getcolors()} <= {
        colour for _, colour in found.getcolors()
    }
