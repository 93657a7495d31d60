"""The files that go beside a table's filling, and what a killed command leaves."""

import html
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import harness


@pytest.fixture
def filled(frame):
    frame = frame.rename(columns={"noise": "<b>noise</b>"}).assign(id=np.arange(120) + 500)
    frame.to_csv("t.csv", index=False, sep=";", decimal=",")
    harness.fill("t.csv", "gaussian", "out", draws=3, jobs=0)
    return frame


def test_the_long_form_has_the_input_and_then_every_draw(filled):
    long = pd.read_csv("out/draws.csv")
    files = ["t.csv", *(f"out/draw-{n}/t.csv" for n in (1, 2, 3))]
    assert list(long) == [".imp", ".id", *filled]
    for (_, part), file in zip(long.groupby(".imp"), files, strict=True):
        assert part[".id"].tolist() == list(range(1, 121))
        expected = pd.read_csv(file, sep=";", decimal=",")
        pd.testing.assert_frame_equal(
            part[list(filled)].reset_index(drop=True), expected, check_dtype=False
        )


def test_the_report_has_the_check_the_gaps_the_values_and_the_schema(filled):
    page = Path("out/report.html").read_text("utf-8")
    assert f"<td>{filled['length'].isna().sum()}</td>" in page
    assert f'<td class="mark">{filled.notna().all(axis=1).sum()}</td>' in page
    assert page.count("<figure>") == 4
    assert "middle, or so" in page
    assert "decimal = &#34;,&#34;" in page
    assert "<b>noise" not in page


def test_the_reports_charts_can_be_read_without_the_data(ctx):
    columns = {
        "dose": ctx.rng.lognormal(0, 2, 2500),
        "age": ctx.rng.integers(20, 60, 2500),
        "sex": ["f", "f", "f", "m"] * 625,
        "instant": 1.7e9 + 100 * ctx.rng.random(2500),
    }
    frame = pd.DataFrame(columns).mask(np.arange(2500)[:, None] < [50, 50, 0, 50])
    frame.loc[100, "sex"] = None
    frame.to_csv("t.csv", index=False)
    harness.fill("t.csv", "mean", "out", draws=2, seed=3, jobs=0)
    page = html.unescape(re.sub(r"(<[^>]*>\s*)+", " ", Path("out/report.html").read_text("utf-8")))
    assert re.search(r"Filled by mean, with the seed 3\. Checked mean .* score 0\.\d+", page)
    assert re.search(r"dose +2,450 known, 50 filled 0\.0\d+ logarithmic \d", page)
    assert re.search(r"age +2,450 known, 50 filled 20 59 ", page)
    assert re.search(r"sex +2,499 known, 1 filled f 75% \d+% m 25%", page)
    assert re.search(r"filled 1,700,000,00\d(\.\d)? 1,700,000,(09\d|100)", page)
    assert "sex <0.1%" in page


def test_the_next_fill_removes_a_killed_ones_draft_and_spares_a_running_ones(frame, plugin):
    file = plugin("""
        import time

        class Stuck(harness.Model):
            handles = (harness.Table,)

            def predict(self, table, ctx):
                time.sleep(60)

        @harness.hookimpl
        def harness_models():
            return {"stuck": Stuck}
        """)
    frame.to_csv("t.csv", index=False)
    line = ["fill", "t.csv", "--out", "out", "--plugin", file, "--model", "stuck"]
    with subprocess.Popen([sys.executable, "-m", "harness", *line]) as other:
        while not (drafts := list(Path("out").glob(".*"))):
            assert other.poll() is None
            time.sleep(0.05)
        harness.fill("t.csv", "mean", "out", jobs=0)
        assert list(Path("out").glob(".*")) == drafts
        other.send_signal(signal.SIGKILL)
    with pytest.raises(harness.UsageError, match="never overwritten"):
        harness.fill("t.csv", "mean", "out", jobs=0)
    assert list(Path("out").glob(".*")) == []


def test_a_refusal_on_the_command_line_ends_in_a_schema_that_settles_it(frame, cli):
    frame.assign(count=frame["count"].fillna(-999)).to_csv("t.csv", index=False)
    refusal = cli("describe", "t.csv").stderr
    Path("schema.toml").write_text(refusal.partition("\n\n")[2])
    printed = cli("describe", "t.csv", "--schema", "schema.toml")
    assert printed.returncode == 0, printed.stderr
    whole = cli("describe", "t.csv", "--missing-value", "-999", "--schema").stdout
    assert "[columns.count]" in whole
    assert "-999" in whole
