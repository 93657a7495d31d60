"""The manual's examples run, its commands and names exist, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from harness.cli import commands
from harness.running import suites
from harness.running.registry import Registry
from harness.testing import CHECKS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "leaderboards/README.md", *sorted(ROOT.glob("docs/*.md"))]
TEXTS = {page: page.read_text("utf-8") for page in PAGES}
# A `console` block is run. The Python block before it is the file that it names.
EXAMPLE = re.compile(r"(?:```python\n((?:(?!```).)*)```\n\n)?```console\n(.*?)```", re.DOTALL)
EXAMPLES = {
    f"{page.stem}-{number}": found
    for page, text in TEXTS.items()
    for number, found in enumerate(EXAMPLE.findall(text))
}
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


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_runs(name):
    source, commands = EXAMPLES[name]
    if source:
        Path(re.search(r"\w+\.py", commands)[0]).write_text(source)
    for line in commands.splitlines():
        program, *arguments = shlex.split(line.removeprefix("$ "))
        module = [] if program == "python" else ["-m", program]
        done = subprocess.run([sys.executable, *module, *arguments], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def test_only_the_examples_that_need_a_cluster_are_not_run():
    blocks = [b for t in TEXTS.values() for b in re.findall(r"```python\n(.*?)```", t, re.DOTALL)]
    left = set(blocks) - {source for source, _ in EXAMPLES.values()}
    assert [block for block in left if "scheduler=" not in block] == []


@pytest.mark.parametrize(("name", "arguments"), COMMANDS)
def test_a_command_in_the_manual_has_only_real_options(name, arguments):
    known = {flag for parameter in commands.commands[name].params for flag in parameter.opts}
    assert set(re.findall(r"--[a-z-]+", arguments)) <= known


def test_the_manual_is_searched_rightly():
    assert min(len(EXAMPLES), len(COMMANDS), len(LINKS)) >= 10
    assert ("check", "--model my-model") in COMMANDS


def test_suites_in_the_manual_load():
    first, second, _ = re.findall(r"```toml\n(.*?)```", TEXTS[ROOT / "docs/sweeps.md"], re.DOTALL)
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
    names |= {check.__name__ for check in CHECKS} | set(suites.installed())
    assert [name for name in sorted(names) if not re.search(rf"`{name}[`= ]", manual)] == []
