"""The manual's examples run, its commands and names exist, and its links lead somewhere."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest
from PIL import Image

from harness.cli import commands
from harness.running import suites
from harness.running.registry import Registry, installed_suites
from harness.testing import CHECKS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "leaderboards/README.md", *sorted(ROOT.glob("docs/*.md"))]
TEXTS = {page: page.read_text("utf-8") for page in PAGES}
# A `console` block is run. The Python block before it is the file that it names.
EXAMPLE = re.compile(r"(?:```python\n((?:(?!```).)*)```\n\n)?```console\n(.*?)```", re.DOTALL)
EXAMPLES = {page.stem: found for page, text in TEXTS.items() if (found := EXAMPLE.findall(text))}
# In a block or in the text, wherever one has an option.
COMMAND = re.compile(r"(?m)(?:^ *(?:\$ )?|`)harness ([a-z]+) ([^`#\n]*--[^`#\n]*)")
COMMANDS = sorted(
    {found for t in TEXTS.values() for found in COMMAND.findall(t.replace("\\\n", ""))}
)
LINKS = [
    (page.relative_to(ROOT).as_posix(), *found)
    for page, text in TEXTS.items()
    for found in sorted(set(re.findall(r"\]\((?!http)([^)#]*)(?:#([^)]*))?\)", text)))
]


def run_examples(page, python):
    """Run a page's examples in order, and return what each command printed."""
    printed = []
    for source, lines in EXAMPLES[page]:
        if source:
            Path(re.search(r"\w+\.py", lines)[0]).write_text(source)
        for line in lines.splitlines():
            program, *arguments = shlex.split(line.removeprefix("$ "))
            command = [python, *([] if program == "python" else ["-m", program]), *arguments]
            done = subprocess.run(command, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout + done.stderr
            printed.append(done.stdout)
    return printed


@pytest.mark.parametrize("page", sorted(EXAMPLES.keys() - {"first-run", "paper"}))
def test_the_examples_of_a_page_run(page, python):
    assert run_examples(page, python)


def test_the_first_run_prints_what_its_page_shows(python):
    def scores(text):
        lines = [line for line in text.splitlines() if re.match(r"\| (rank|\d)", line)]
        names, *rows = ([cell.strip() for cell in line.split("|")[2:-1]] for line in lines)
        return {
            (row[0], name): float(cell.split()[0])
            for row in rows
            for name, cell in zip(names, row, strict=True)
            if "±" in cell
        }

    page = TEXTS[ROOT / "docs/first-run.md"]
    first, *_, last = run_examples("first-run", python)
    assert re.search(r"(?m)^> (.*)", page)[1] in first
    assert len(shown := scores(page)) == 6
    assert {key: scores(first)[key] for key in shown} == pytest.approx(shown, abs=0.002)
    assert {row for row, _ in scores(last)} == {"mean", "gaussian", "gaussian ridge=0.1"}


def test_each_paper_is_cited_in_full_once():
    manual = " ".join(" ".join(text.split()) for text in TEXTS.values())
    titles = re.findall(r', "([A-Z][^"]{20,})"', manual)
    assert len(titles) >= 10
    assert [title for title in titles if manual.count(title) > 1] == []


def test_the_way_from_a_model_to_a_paper(python):
    _, grid, _, latex, *_ = run_examples("paper", python)
    assert re.search(r"\| 1 +\| blur width=0.5 ", grid), "The page goes on with the best width."
    assert latex.count(r"\begin{table}") == 3
    assert "Scores against the missing rate" in Path("results/leaderboard.md").read_text("utf-8")
    assert Image.open("worst.png").size == (10 * 29 - 1, 2 * 29 - 1)


def test_only_the_examples_that_need_a_cluster_are_not_run():
    blocks = [b for t in TEXTS.values() for b in re.findall(r"```python\n(.*?)```", t, re.DOTALL)]
    left = set(blocks) - {source for page in EXAMPLES.values() for source, _ in page}
    assert [block for block in left if "scheduler=" not in block] == []


@pytest.mark.parametrize(("name", "arguments"), COMMANDS)
def test_a_command_in_the_manual_has_only_real_options(name, arguments):
    known = {flag for parameter in commands.commands[name].params for flag in parameter.opts}
    assert set(re.findall(r"--[a-z-]+", arguments)) <= known


def test_the_manual_is_searched_rightly():
    assert min(sum(map(len, EXAMPLES.values())), len(COMMANDS), len(LINKS)) >= 10
    assert ("check", "--model my-model") in COMMANDS


def test_suites_in_the_manual_load():
    first, second, _ = re.findall(r"```toml\n(.*?)```", TEXTS[ROOT / "docs/suites.md"], re.DOTALL)
    head, _, tables = second.partition("[[")
    Path("mine.toml").write_text(f"{head}{first}[[{tables}")
    suite = suites.load("mine.toml")
    assert (len(suite.runs), len(suite.published), len(suite.overviews)) == (2, 1, 1)


@pytest.mark.parametrize(("page", "target", "anchor"), LINKS)
def test_a_link_leads_somewhere(page, target, anchor):
    path = (ROOT / page).parent / target if target else ROOT / page
    assert path.exists()
    if anchor:
        headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8"))
        assert anchor in {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}


def test_every_name_and_check_is_explained_outside_the_reference():
    manual = "".join(text for page, text in TEXTS.items() if page.stem != "reference")
    names = {name for kind in Registry().entries.values() for name in kind if "{" not in name}
    names |= {check.__name__ for check in CHECKS} | set(installed_suites())
    assert [name for name in sorted(names) if not re.search(rf"`{name}[`= ]", manual)] == []
