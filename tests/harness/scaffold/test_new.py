"""The scaffold and the example package, used without installing them."""

import json
import re
import shlex
import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest

import harness
from harness.running.registry import Registry
from harness.scaffold import Names, write_package

ROOT = Path(__file__).parents[3]


def run(line):
    command = [sys.executable, "-m", *shlex.split(line)]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_a_new_package_passes_its_own_test_and_gets_a_row(tmp_path):
    assert "pip install --editable ./my-model" in run("harness new my-model")
    project = tomllib.loads(Path("my-model/pyproject.toml").read_text())["project"]
    file = f"my-model/{project['entry-points']['harness']['my-model']}.py"
    assert not any("harness" in requirement for requirement in project["dependencies"])
    assert "21 passed, 5 skipped" in run("pytest my-model")
    (record,) = harness.run("my-model", "inpaint-12x12", plugins=[file], limit=50, train_limit=500)
    assert record.metrics["energy"].value < 0.32  # a coin scores 0.35
    written = [path for path in Path("my-model").rglob("*") if path.suffix in (".yml", ".md")]
    assert len(written) >= 2
    assert not any("@{" in path.read_text() for path in written)


@pytest.mark.parametrize("name", ["", "../up", "a b", "2d", "Big", "a--b", "mean"])
def test_a_bad_or_taken_name_is_refused(name):
    with pytest.raises(harness.UsageError, match=r"cannot name a plugin|is taken by"):
        Names.choose(name, Registry())


def test_existing_work_is_not_overwritten(tmp_path):
    readme = tmp_path / "README.md"
    readme.write_text("mine")
    with pytest.raises(harness.UsageError, match="exists already"):
        write_package(Names.choose("fresh", Registry()), tmp_path)
    assert readme.read_text() == "mine"


def test_the_example_package_conforms_and_beats_the_floor(monkeypatch):
    package = ROOT / "examples" / "bars"
    monkeypatch.setenv("PYTHONPATH", str(package))
    plugin = shlex.join(["--plugin", str(package / "bars" / "__init__.py")])
    assert run(f"harness check {plugin} --model pixel-mixture").endswith(
        "11 passed, 2 not applicable.\n"
    )
    run(f"harness run {plugin} --model pixel-mixture --model mean --dataset bars --task lost-rows")
    energy = {one.model: one.metrics["energy"] for one in harness.read_records("results")}
    assert energy["pixel-mixture"].high < energy["mean"].low


def test_workflows_need_nothing_that_a_forks_pull_request_lacks(tmp_path, monkeypatch):
    origin = {"url": "https://example.org/harness.git", "vcs_info": {"commit_id": "abc123"}}
    (tmp_path / "direct_url.json").write_text(json.dumps(origin))
    monkeypatch.setattr(metadata, "distribution", lambda _: metadata.PathDistribution(tmp_path))
    write_package(Names("fresh", "fresh_plugin", "Fresh"), tmp_path / "fresh")
    written = (tmp_path / "fresh/.github/workflows/benchmark.yml").read_text()
    assert 'HARNESS_SOURCE: "git+https://example.org/harness.git@abc123"' in written
    for workflow in written, (ROOT / "examples/benchmark.yml").read_text():
        assert not re.search(r"\b(vars|secrets)\.", workflow)
