"""What is kept, and what counts as a change."""

import shutil
from pathlib import Path

import pytest

from harness import cache_dir, read_records
from harness.running import fits, sources
from harness.support import environment

HELPED = """
class Helped(harness.Model):
    def predict(self, images, ctx):
        import shades

        return np.full(images.values.shape, shades.SHADE)

@harness.hookimpl
def harness_models():
    return {"helped": Helped}
"""

TASKS = """
from harness_tasks.inpainting import Inpainting

class Stripe(Inpainting):
    def corrupt(self, images, rng):
        return np.arange(8) != (2 if len(images) == 60 else {training_column})

class Twin(Stripe):
    pass

@harness.hookimpl
def harness_tasks():
    return {{"stripe": Stripe, "twin": Twin}}
"""


def test_a_finished_run_is_reused_unless_forced(run, diary):
    first = run("stored")
    assert first[0].key
    assert run("stored") == first
    assert (diary.count("fit"), diary.count("answer")) == (1, 1)
    assert run("stored", force=True)[0].metrics == first[0].metrics
    assert (diary.count("fit"), diary.count("answer")) == (2, 2)


@pytest.mark.parametrize(
    ("change", "fits"),
    [
        ({"seed": 1}, 2),
        ({"options": {"shift": 0.1}}, 2),
        ({"train_on": "complete"}, 2),
        ({"train_limit": 50}, 2),
        ({"split": "validation"}, 2),
        ({"task": "inpaint-2x2"}, 2),
        ({"limit": 30}, 1),
        ({"out": "elsewhere"}, 1),
    ],
)
def test_a_change_is_scored_again_and_fitted_again_only_if_it_must_be(run, diary, change, fits):
    run("stored")
    run("stored", **change)
    assert (diary.count("fit"), diary.count("answer")) == (fits, 2)


def test_libraries_in_a_second_site_packages_are_not_read(monkeypatch):
    for folder, name in ("user/site-packages", "a_library"), ("project", "a_helper"):
        Path(folder).mkdir(parents=True)
        Path(folder, f"{name}.py").touch()
        monkeypatch.syspath_prepend(Path(folder).resolve())
    assert [sources._is_local(name) for name in ("a_library", "a_helper")] == [False, True]


def test_another_library_version_is_a_change(run, diary, monkeypatch):
    run("stored")
    Path("site/numpy-99.0.dist-info").mkdir(parents=True)
    monkeypatch.syspath_prepend("site")
    monkeypatch.setattr(environment, "installed", environment.installed.__wrapped__)
    run("stored")
    assert diary.count("fit") == 2


def test_a_failure_is_never_reused(run):
    assert run("faulty")[0].finished != run("faulty")[0].finished


def test_an_edit_to_a_helper_of_a_helper_is_a_change(run, plugin):
    helped = plugin(HELPED)
    Path("shades.py").write_text("from palette import SHADE")
    Path("palette.py").write_text("SHADE = 0.5")
    first = run("helped", extra=[helped], jobs=1)
    assert run("helped", extra=[helped], jobs=1) == first
    Path("palette.py").write_text("SHADE = 0.125")
    (edited,) = run("helped", extra=[helped], jobs=1)
    assert first[0].metrics["mse"].value == 0.25 != edited.metrics["mse"].value
    assert read_records("results") == [edited]


@pytest.mark.parametrize(
    "line",
    [
        "import helper",
        "import os, helper.deep as deep  # why",
        "import os, \\\n    helper",
        "def late():\n    from helper.deep import (unused,\n other)",
        "try: import helper\nexcept ImportError: pass",
        "import os; from helper import unused",
        "importlib.import_module('helper.deep')",
        'MODELS = {"lazy": "helper.deep:Model"}',
    ],
)
def test_a_helper_is_found_however_it_is_imported(tmp_path, line):
    for name in "helper", "unused":
        Path(f"{name}.py").touch()
    Path("main.py").write_text(line)
    assert sources.neighbours(tmp_path / "main.py").keys() == {"main.py", "helper.py"}


def test_code_saved_between_its_import_and_the_run_gets_no_key(run, plugin):
    restless = plugin(HELPED + "open(__file__, 'a').write('# saved again')")
    Path("shades.py").write_text("SHADE = 0.5")
    (record,) = run("helped", extra=[restless], jobs=1)
    assert (record.status, record.key) == ("ok", None)


def test_an_edit_to_the_training_corruption_is_a_change(run, plugin, diary):
    # With complete images and the same test holes, only `ctx.corruption` differs.
    for column in 3, 4:
        tasks = plugin(TASKS.format(training_column=column))
        run("stored", "stripe", train_on="complete", extra=[tasks], jobs=1)
    assert diary.count("fit") == 2


def test_code_that_changed_under_a_running_process_is_never_reused(run, plugins, diary):
    run("stored")
    plugins[1].write_text(plugins[1].read_text() + "\n# edited")
    assert run("stored")[0].key is None
    assert diary.count("fit") == 2


@pytest.mark.parametrize("model", ["learner", "stored"])
def test_tasks_with_the_same_training_data_share_one_fit(run, plugin, diary, model):
    tasks = plugin(TASKS.format(training_column=3))
    stripe, _, twin = run(model, ["stripe", "inpaint-2x2", "twin"], extra=[tasks], force=True)
    assert (diary.count("fit"), diary.count("answer")) == (2, 3)
    assert stripe.metrics == twin.metrics


@pytest.mark.parametrize(
    "damage",
    [
        lambda fit: (fit / "state/shade.npy").write_bytes(
            (fit / "state/shade.npy").read_bytes()[:-8] + bytes(8)  # still loads, as 0
        ),
        lambda fit: (fit / "receipt").unlink(),
        lambda fit: shutil.rmtree(fit / "state"),
    ],
    ids=["altered", "unfinished", "emptied"],
)
def test_a_damaged_fit_is_named_and_replaced(run, diary, capsys, damage):
    (first,) = run("stored")
    damage(next(cache_dir().rglob("receipt")).parent)
    for out in "second", "third":
        assert run("stored", out=out)[0].metrics == first.metrics
    assert diary.count("fit") == 2
    assert capsys.readouterr().err.count("stored fit of stored is unusable") == 1


def test_a_full_cache_drops_the_fit_that_was_used_longest_ago(run, diary, monkeypatch):
    run("stored", seed=[0, 1])
    run("stored", seed=0, out="again")
    one = next(cache_dir().rglob("receipt")).parent
    monkeypatch.setattr(fits, "MOST_BYTES", 1.5 * sum(p.stat().st_size for p in one.rglob("*")))
    run("stored", seed=2)
    run("stored", seed=[0, 2], out="kept")
    assert diary.count("fit") == 3
    run("stored", seed=1, out="dropped")
    assert diary.count("fit") == 4


def test_a_cache_that_cannot_be_written_costs_no_result(run, toy, monkeypatch, capsys):
    monkeypatch.setenv("HARNESS_CACHE_DIR", str(toy / "cache"))
    assert run("stored")[0].status == "ok"
    assert "cannot be stored" in capsys.readouterr().err


@pytest.mark.parametrize(("base", "fits"), [("Stored", 1), ("Learner", 2)])
def test_an_option_that_fit_does_not_read_needs_no_new_fit(
    run, plugin, diary, monkeypatch, base, fits
):
    monkeypatch.syspath_prepend(Path.cwd())  # ahead of the zoos of earlier tests
    tuned = plugin(f"""
        from zoo import {base}

        class Tuned({base}):
            gain: float = 1.0
            query_options = ("gain",)

            def predict(self, images, ctx):
                return super().predict(images, ctx) * self.gain

        @harness.hookimpl
        def harness_models():
            return {{"tuned": Tuned}}
        """)
    first, second = (run("tuned", extra=[tuned], options={"gain": g}, jobs=1)[0] for g in (1, 0))
    assert diary.count("fit") == fits
    assert first.key != second.key
    assert first.metrics["mse"].value < second.metrics["mse"].value
