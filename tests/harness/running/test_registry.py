import subprocess
import sys

import pytest

import harness
from harness.running.registry import Registry

MODEL = '''
class {cls}(harness.Model):
    """A model of {cls}."""

@harness.hookimpl
def harness_models():
    return {{"{name}": {cls}}}
'''


def returning(value, hook="harness_models"):
    return f"@harness.hookimpl\ndef {hook}():\n    return {value}\n"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Makes a module of `tmp_path` look installed, to this process and to commands."""

    def advertise(module):
        info = tmp_path / f"{module}-1.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Name: {module}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[harness]\n{module} = {module}\n")
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))

    return advertise


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import no_such_library", "No module named 'no_such_library'"),
        ("def broken(:", "SyntaxError"),
        ("raise SystemExit(3)", "SystemExit: 3"),
        ("x = 1", "It has no hook"),
        (returning("{}", "harness_model"), "Did you mean harness_models"),
        (returning("{}") + "def harness_tasks(): ...", "harness_tasks() is not marked"),
        (returning("1 / 0"), "ZeroDivisionError"),
        (returning("[harness.Model]"), "must return a dict"),
        (returning("{'a{n}x{n}': harness.Model}"), "redefinition of group name"),
    ],
)
def test_a_broken_plugin_has_its_cause_shown_and_stops_nothing_else(plugin, toy, source, cause):
    file = plugin(source)
    registry = Registry([file, toy])
    assert cause in registry.broken[str(file)]
    assert registry.find("model", "coin").load().__name__ == "Coin"
    with pytest.raises(harness.UsageError) as error:
        registry.find("model", "wanted")
    assert cause in str(error.value)


@pytest.mark.parametrize(
    ("module", "source", "cause"),
    [
        ("lazy_absent", None, "No module named 'lazy_absent'"),
        ("lazy_needy", "import no_such_library\nclass Lazy: ...", "no_such_library"),
        ("lazy_garbled", "class Lazy(:", "SyntaxError|invalid syntax"),
        ("lazy_empty", "class Other: ...", "no (class|attribute) 'Lazy'"),
    ],
)
def test_a_lazy_class_is_known_to_be_broken_before_it_is_imported(plugin, module, source, cause):
    if source:
        plugin(source, f"{module}.py")
    entry = Registry([plugin(returning({"lazy": f"{module}:Lazy"}))]).find("model", "lazy")
    with pytest.raises((ImportError, SyntaxError, harness.UsageError), match=cause):
        entry.summary()
    assert module not in sys.modules
    with pytest.raises(harness.UsageError, match=cause):
        entry.load()


@pytest.mark.parametrize(
    ("hook", "kind", "cause"),
    [
        ("harness_models", "model", "not a subclass of harness.Model"),
        ("harness_tasks", "task", "must define prepare"),
    ],
)
def test_a_class_that_does_not_meet_its_interface_is_refused(plugin, hook, kind, cause):
    entry = Registry([plugin(returning("{'odd': harness.Task}", hook))]).find(kind, "odd")
    with pytest.raises(harness.UsageError, match=cause):
        entry.summary()


def test_a_clash_picks_neither_and_spares_other_names(plugin, toy):
    registry = Registry([toy, plugin(MODEL.format(cls="Rival", name="coin"), "rival.py")])
    with pytest.raises(harness.UsageError, match=r"taken by .*toy\.py and by .*rival\.py"):
        registry.find("model", "coin")
    assert registry.find("dataset", "toy").summary() == "Rows of one colour."


def test_a_name_clashes_with_the_template_of_another_plugin(plugin):
    registry = Registry([plugin(returning("{'inpaint-3x3': harness.Task}", "harness_tasks"))])
    with pytest.raises(harness.UsageError, match="taken by"):
        registry.find("task", "inpaint-3x3")
    assert registry.find("task", "inpaint-3x4").options == {"height": "3", "width": "4"}


def test_two_templates_of_one_plugin_clash(plugin):
    registry = Registry([plugin(returning("{'m{a}': harness.Model, 'm1{b}': harness.Model}"))])
    with pytest.raises(harness.UsageError, match="taken by"):
        registry.find("model", "m12")


def test_a_file_does_not_clash_with_itself(plugin, install):
    file = plugin(MODEL.format(cls="Own", name="own"), "own_plugin.py")
    assert Registry([file, file.name]).find("model", "own").plugin == str(file)
    install("own_plugin")
    assert Registry([file]).find("model", "own").plugin == "own_plugin"


def test_list_shows_installed_plugins_whole_and_broken(cli, plugin, install):
    plugin("print('chatter')\n" + MODEL.format(cls="Good", name="good"), "good_plugin.py")
    plugin("import no_such_library", "bad_plugin.py")
    install("good_plugin")
    install("bad_plugin")
    result = cli("list", "--plugin", plugin(MODEL.format(cls="Rival", name="mean")))
    lines = {line.split()[1]: line for line in result.stdout.splitlines() if line.startswith("| ")}
    assert result.returncode == 0
    assert "A model of Good." in lines["good"]
    assert "no_such_library" in lines["bad_plugin"]
    assert "Broken: The model name 'mean' is taken" in lines["mean"]
    assert "chatter" not in result.stdout


def test_describe_shows_options_with_types_and_defaults(cli, plugin):
    file = plugin(
        '''
        from typing import Annotated, Literal
        from msgspec import Meta

        class Rich(harness.Model):
            """One line.

            More detail.
            """

            epochs: Annotated[int, Meta(ge=1)] = 3
            shape: Literal["wide", "deep"] = "wide"
            widths: tuple[int, ...] = (8, 16)
            rate: float | None = None

        @harness.hookimpl
        def harness_models():
            return {"rich": Rich}
        '''
    )
    shown = " ".join(cli("describe", "rich", "--plugin", file).stdout.split())
    assert "More detail." in shown
    assert "| epochs | int, at least 1 | 3 |" in shown
    assert "| shape | wide or deep | wide |" in shown
    assert "| widths | list of (int) | 8,16 |" in shown
    assert "| rate | float or null | null |" in shown
    misspelt = cli("describe", "ricg", "--plugin", file)
    assert misspelt.returncode == 2
    assert "Did you mean rich" in misspelt.stderr


def test_light_commands_never_import_torch():
    harness.run("mean", "inpaint-4x4", limit=20, train_limit=20)
    for arguments in ["--help", "list", "leaderboard --out page", "compare results results"]:
        command = [sys.executable, "-X", "importtime", "-m", "harness", *arguments.split()]
        log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
        assert "click" in imported
        assert not imported & {"torch", "numba", "sklearn", "matplotlib"}, arguments
