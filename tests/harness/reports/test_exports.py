"""CSV, LaTeX, the HTML page and the plots against a rate."""

import csv
import io
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import harness
from harness.api.results import leaderboard
from harness.reports.looks import looks_of
from harness.reports.trends import trends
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
    assert curve.x == [5, 30, 80]
    assert curve.series["patch"] == pytest.approx([one.value for one in scores], rel=1e-5)
    assert curve.margins["patch"] == pytest.approx([one.margin for one in scores], rel=1e-2)
    assert (folder / trend.path).with_suffix(".pdf").read_bytes().startswith(b"%PDF")
    assert len({look["color"] for look in looks_of(found).values()}) == 3


def test_the_page_that_may_be_published_has_no_picture_of_private_data(toy):
    harness.run("coin", "strokes", dataset="toy", plugins=toy, keep_answers=True, jobs=0)
    public, private = map(Path, export(Path("results"), "html").splitlines())
    assert "image/png" not in public.read_text("utf-8")
    assert "image/png" in private.read_text("utf-8")
    assert private.parent.name == "private"


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_the_page_works_offline_by_keyboard_and_at_phone_width(folder):
    problems = []
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 375, "height": 700}, offline=True)
        page.on("pageerror", lambda error: problems.append(error))
        page.goto(Path(export(folder, "html").strip()).as_uri())
        board = page.locator("section", has=page.locator("h2", has_text="dropout-80"))
        names = board.locator(".board tbody th")
        ranked = names.all_inner_texts()
        assert HOSTILE in ranked
        board.get_by_role("button", name="model").focus()
        page.keyboard.press("Tab")  # on to the ranking metric
        page.keyboard.press("Enter")
        page.keyboard.press("Space")
        assert names.all_inner_texts() == ranked[::-1]

        scores = {
            record.model: harness.read_answers(record, folder).scores["patch"]
            for record in harness.read_records(folder)
            if record.task == "dropout-80"
        }
        board.locator("select.other").focus()
        page.keyboard.press("ArrowDown")
        worst = np.argsort(scores[ranked[2]] - scores[ranked[0]], kind="stable")[:10]
        shown = board.locator(".cases tbody td:first-child").all_inner_texts()
        assert shown == [f"example {number}" for number in worst]
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert (page.title(), problems) == ("Leaderboard", [])
