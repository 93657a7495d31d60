"""The public names: that they are explained, take the same options and survive a crash."""

import inspect
import re
import runpy
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import harness
import harness.testing
from harness.api.keywords import BUILT_IN_READERS
from harness.cli import commands
from harness.contract import options
from harness.running.registry import Registry
from harness.running.request import names_in

READING = names_in(BUILT_IN_READERS)
REFERENCE = runpy.run_path(str(Path(__file__).parents[3] / "scripts/reference.py"))
DOCUMENTED = {
    name: getattr(module, name)
    for module in (harness, harness.testing)
    for name in module.__all__
    if name not in REFERENCE["VALUES"]
}


def test_the_reference_is_what_the_code_gives():
    assert REFERENCE["PAGE"].read_text("utf-8") == REFERENCE["render"](), "Run scripts/reference.py"


@pytest.mark.parametrize("name", DOCUMENTED)
def test_a_public_name_explains_itself_and_each_parameter(name):
    thing = DOCUMENTED[name]
    assert thing.__doc__
    if not (isinstance(thing, type) and issubclass(thing, Exception)):
        explained = set(re.findall(r"(?m)^ +(\w+): ", thing.__doc__))
        assert inspect.signature(thing).parameters.keys() <= explained


def test_every_built_in_option_has_a_description():
    registry = Registry()
    hints = [
        (name, option, hint)
        for names in registry.entries.values()
        for name, (entry, *_) in names.items()
        if entry.plugin.startswith("harness_")
        for cls in entry.load_all()
        for option, hint in options.declared(cls).items()
    ]
    assert len(hints) > 50
    assert [(*names,) for *names, hint in hints if not options.described(hint).description] == []


def test_every_way_in_takes_the_same_data_options():
    for name in "run", "fill", "inspect", "check":
        assert {option.name for option in commands.commands[name].params} >= set(READING)
    for function in harness.run, harness.fit, harness.fill:
        assert inspect.signature(function).parameters.keys() >= set(READING)
    (trial,) = harness.testing.Subject("mean", dataset="mnist", resize=7, levels=2).trials
    assert trial.name == "images of 7x7, grey, 2 levels"


@pytest.mark.parametrize("jobs", [None, 1])
def test_fit_and_fill_take_a_class(jobs):
    class Counter(harness.Model):
        def fit(self, train, ctx):
            self.seen = len(train)

        def predict(self, images, ctx):
            return np.full(images.values.shape, 0.25)

    assert harness.fit(Counter, "strokes", train_limit=7, jobs=jobs).seen == 7
    chequers = np.indices((8, 8)).sum(0) % 2  # where any model beats the floor, interpolation
    np.save("holed.npy", np.where(np.eye(64).reshape(64, 8, 8), np.nan, chequers))
    harness.fill("holed.npy", Counter, "out", jobs=jobs)
    assert np.load("out/completed/holed.npy")[0, 0, :2].tolist() == [0.25, 1]


CRASHES = """
import os

class Crash(harness.Model):
    def fit(self, train, ctx):
        os._exit(7)

    predict = figures = save = load = fit

@harness.hookimpl
def harness_models():
    return {"crash": Crash}
"""


@pytest.mark.parametrize(
    "command", ["inspect --train-limit 9", "fill holed.npy --out out", "check"]
)
def test_a_crash_ends_no_command_without_a_word(cli, plugin, command):
    np.save("holed.npy", np.where(np.eye(64).reshape(64, 8, 8), np.nan, 1))
    result = cli(*command.split(), "--model", "crash", "--plugin", plugin(CRASHES))
    assert result.returncode == 1
    assert "exited with code 7" in result.stdout + result.stderr


def test_fit_survives_a_crash(plugin):
    with pytest.raises(harness.WorkerError, match="exited with code 7"):
        harness.fit("crash", "strokes", train_limit=9, plugins=plugin(CRASHES))


@pytest.mark.parametrize("module", ["numpy", "distributed", "psutil"])
def test_ctrl_c_during_start_up_prints_no_traceback(monkeypatch, module):
    """The command's group is interrupted the moment that any of its processes imports this."""
    Path("sitecustomize.py").write_text(
        "import os, sys\n"
        f"sys.addaudithook(lambda event, given: event == 'import' and given[0] == {module!r} "
        f"and os.killpg(int(os.environ['GROUP']), {signal.SIGINT}))\n"
        "os.environ.setdefault('GROUP', str(os.getpgrp()))"
    )
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()))
    line = "-m harness run --model mean --task strokes --limit 9 --scheduler tcp://127.0.0.1:1"
    done = subprocess.run(
        [sys.executable, *line.split()], capture_output=True, start_new_session=True
    )
    assert (done.returncode, b"Traceback" in done.stderr) == (130, False), done.stderr
