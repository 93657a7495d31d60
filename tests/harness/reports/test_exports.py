"""CSV, LaTeX, the HTML page in a browser, and the plots against a rate."""

import csv
import io
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace
from playwright.sync_api import expect, sync_playwright

import harness
from harness.api.results import leaderboard
from harness.reports import contrasts
from harness.reports.looks import looks_of
from harness.reports.trends import trends
from harness.results import records as stored
from harness.results.boards import boards

HOSTILE = r"=1+1 & $x_1^2 \end{table} 50% <script>document.title='no'</script> é 漢"
pytestmark = pytest.mark.filterwarnings("ignore:Glyph")
RATES = [f"dropout-{rate}" for rate in (80, 5, 30)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    def predict(self, images, ctx):
        return np.zeros(images.values.shape)

    out = tmp_path_factory.mktemp("results")
    models = ["mean", "gaussian", type(HOSTILE, (harness.Model,), {"predict": predict})]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HARNESS_CACHE_DIR", str(out / ".cache"))
        harness.run(models, RATES, resize=8, limit=30, train_limit=300, keep_answers=True, out=out)
    return out


def export(folder, kind):
    return leaderboard([folder], False, None, None, False, kind)[0]


def test_csv_has_a_line_for_each_row_and_metric_and_no_formula(folder):
    lines = list(csv.DictReader(io.StringIO(export(folder, "csv"))))
    found = {(one["task"], one["model"], one["metric"]): float(one["value"]) for one in lines}
    assert len(found) == len(lines)
    assert found == {
        (record.task, record.model.replace("=", "'=", 1), name): score.value
        for record in harness.read_records(folder)
        for name, score in record.metrics.items()
    }


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_within_the_page(folder):
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    for name, source in ("hostile", export(folder, "latex")), ("plain", None):
        plain = (line for line in export(folder, "latex").splitlines() if "=1+1" not in line)
        body = source or "\n".join(plain)
        Path(f"{name}.tex").write_text(f"{preamble}\n{body}\n\\end{{document}}", "utf-8")
        done = subprocess.run(["pdflatex", "-halt-on-error", name], capture_output=True)
        assert done.returncode == 0, done.stdout
    assert b"Overfull" not in done.stdout


def test_one_task_at_several_rates_is_plotted_with_bands_and_comes_as_pdf(folder):
    found = boards(records := harness.read_records(folder))
    (trend,) = trends(found, None)
    own = {one.task: one.metrics["patch"] for one in records if one.model == "mean"}
    scores, curve = [own[f"dropout-{rate}"] for rate in (5, 30, 80)], trend.parts["mean"]
    assert (curve.x, curve.x_label) == ([5, 30, 80], "missing rate, in %")
    assert curve.series[title := "patch (lower is better)"] == pytest.approx(
        [one.value for one in scores], rel=1e-5
    )
    assert curve.margins[title] == pytest.approx([one.margin for one in scores], rel=1e-2)
    assert (folder / trend.path).with_suffix(".pdf").read_bytes().startswith(b"%PDF")
    assert len({look["color"] for look in looks_of(found).values()}) == 3


def test_rows_that_the_menus_leave_out_are_named(folder, monkeypatch):
    monkeypatch.setattr(contrasts, "MOST_ROWS", 2)
    rows = boards(harness.read_records(folder))[0].rows("patch")
    found = contrasts.contrasts(rows, ["patch"], contrasts.Sources([folder], dict))
    assert found["names"] == [row.name for row in rows[:2]]
    assert f"leave out {rows[2].name}." in found["absent"]


def test_the_page_that_may_be_published_has_no_picture_of_private_data(toy):
    harness.run("coin", "strokes", dataset="toy", plugins=toy, keep_answers=True, jobs=0)
    public, private = map(Path, export(Path("results"), "html").splitlines())
    assert "image/png" not in public.read_text("utf-8")
    assert "image/png" in private.read_text("utf-8")
    assert private.parent.name == "private"


@pytest.fixture(scope="module")
def site(folder, tmp_path_factory):
    out = tmp_path_factory.mktemp("site")
    (board,) = folder.glob("dropout-80-*")
    shutil.copytree(board, out / board.name)
    # These times all read 0.0, and their order is not that of the ranks.
    times = {"mean": 0.001, HOSTILE: 0.002, "gaussian": 0.003}
    for record in harness.read_records(out):
        stored.write(replace(record, seconds=stored.Seconds(times[record.model], 1)), out)
    stored.write(replace(record, model="exact", reference=True, figures={}, curves={}), out)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HARNESS_CACHE_DIR", str(out / ".cache"))
        asked = {"dataset": "penguins", "split": "holdout", "keep_answers": True, "jobs": 0}
        harness.run(["mean", "knn"], "dropout-30", out=out, **asked)
    return Path(export(out, "html").strip())


@pytest.fixture(scope="module")
def tab():
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser.new_page(viewport={"width": 375, "height": 700}, offline=True)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
class TestInABrowser:
    """One page at a phone's width, offline, with a board of images and one of a table."""

    @pytest.fixture
    def page(self, tab, site):
        problems = []
        tab.on("pageerror", lambda error: problems.append(error))
        tab.goto(site.as_uri())
        yield tab
        assert problems == []

    def opened(self, page, task):
        page.get_by_role("link", name=task).click()
        (board := page.locator("section:visible")).wait_for()
        return board

    def test_rows_sort_by_keyboard_and_by_their_values(self, page):
        board = self.opened(page, "dropout-80")
        names = board.locator(".board tbody th")
        *ranked, reference = names.all_inner_texts()
        assert (HOSTILE in ranked, reference) == (True, "exact")
        board.get_by_role("button", name="model").focus()
        page.keyboard.press("Shift+Tab")
        page.keyboard.press("Enter")
        assert names.all_inner_texts() == [*ranked[::-1], "exact"]
        board.get_by_role("button", name="fit").press("Space")
        assert [n for n in names.all_inner_texts() if n != "exact"] == ["mean", HOSTILE, "gaussian"]

    def test_a_board_is_drawn_when_opened_and_back_leaves_menus_and_table_alike(self, page, site):
        assert (page.locator("img").count(), page.title()) == (0, "Leaderboard")
        board = self.opened(page, "dropout-80")
        board.locator("select.one").select_option(label="mean")
        board.locator("select.other").select_option(label=HOSTILE)
        page.go_back()
        page.locator("a:focus", has_text="dropout-80").wait_for()
        assert page.locator("section:visible").count() == 0
        page.go_forward()
        assert board.locator(".cases thead th").all_inner_texts() == ["truth", "mean", HOSTILE]
        Path("elsewhere.html").write_text("Another page")
        page.goto(Path("elsewhere.html").absolute().as_uri())
        page.go_back()
        chosen = board.locator("option:checked").all_inner_texts()
        assert board.locator(".cases thead th").all_inner_texts() == ["truth", *chosen]
        board.get_by_role("link", name="All boards").first.click()
        page.get_by_role("navigation").wait_for()

    def test_the_worst_examples_are_only_those_that_a_model_loses(self, page, site):
        scores = {
            record.model: harness.read_answers(record, site.parent).scores["patch"]
            for record in harness.read_records(site.parent)
            if record.task == "dropout-80" and not record.reference
        }
        board, lengths = self.opened(page, "dropout-80"), []
        for one, other in ("gaussian", HOSTILE), (HOSTILE, "gaussian"):
            board.locator("select.one").select_option(label=one)
            board.locator("select.other").select_option(label=other)
            gaps = scores[one] - scores[other]
            worst = [case for case in np.argsort(-gaps, kind="stable")[:10] if gaps[case] > 0]
            shown = board.locator(".cases tbody th").all_inner_texts()
            assert shown == [f"example {number}" for number in worst]
            assert f"on {(gaps > 0).sum() or 'none'} of" in board.locator(".count").inner_text()
            lengths.append(len(worst))
        assert min(lengths) < 10 == max(lengths)
        assert "No answers were kept of exact." in board.inner_text()

    def test_an_example_of_a_table_shows_each_cell_once_be_it_hidden_or_known(self, page, site):
        (record,) = (one for one in harness.read_records(site.parent) if one.model == "knn")
        answers = harness.read_answers(record, site.parent)
        example = self.opened(page, "dropout-30").locator(".cases tbody").first
        title, *hidden = example.locator("th").all_inner_texts()
        known = re.findall(r"(\w+): ", example.locator("td").last.inner_text())[1:]
        names, case = np.array([column.name for column in answers.columns]), int(title.split()[1])
        assert hidden == list(names[answers.hidden[case]])
        assert known == list(names[answers.observed[case]])

    @pytest.mark.parametrize("task", ["dropout-80", "dropout-30"])
    def test_at_phone_width_nothing_is_cut_off_covered_or_tiny(self, page, task):
        board = self.opened(page, task)
        page.wait_for_function("() => [...document.images].every(image => image.naturalWidth)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        cut = "cells => cells.filter(c => c.scrollWidth > c.clientWidth).length"
        assert board.locator(".cases td, .cases th").evaluate_all(cut) == 0
        shrunk = "images => Math.min(...images.map(image => image.width / image.naturalWidth))"
        assert board.locator("figure img:visible").evaluate_all(shrunk) > 0.7

        row = board.locator(".board tbody tr").first
        name, score = row.locator("th"), row.locator("td").nth(1)
        into = score.bounding_box()["x"] - name.bounding_box()["x"] - name.bounding_box()["width"]
        distance = into + row.locator("td").first.bounding_box()["width"] + 25
        board.locator(".wide").first.evaluate("(box, x) => box.scrollTo(x, 0)", distance)
        expect(score).to_have_css("color", "rgba(0, 0, 0, 0)")
        expect(score.locator("small")).to_have_css("opacity", "0")
        expect(row.locator("td").nth(2)).not_to_have_class("covered")
