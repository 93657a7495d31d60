"""What is kept, and what counts as a change."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

import harness
from harness import Model, cache_dir, digest, read_records
from harness.results.boards import boards
from harness.results.versions import outdated
from harness.running.registry import Registry
from harness.running.reuse import fits, sources
from harness.running.reuse.keys import Code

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


def install(name, version="1", source="", needs=(), module=None):
    """Makes a library in a second site-packages, which commands see through PYTHONPATH."""
    site, module = Path("site-packages"), module or name
    for old in site.glob(f"{name}-*"):
        shutil.rmtree(old)
    (info := site / f"{name}-{version}.dist-info").mkdir(parents=True)
    (site / f"{module}.py").write_text(source)
    (info / "RECORD").write_text(f"{module}.py,{digest(source)}\n")
    (info / "METADATA").write_text(
        "\n".join([f"Name: {name}", *(f"Requires-Dist: {n}" for n in needs)])
    )


@pytest.mark.parametrize(
    ("change", "fits"),
    [
        (lambda: install("unrelated"), 1),
        (lambda: install("an_extra", "2"), 1),
        (lambda: install("paints", "2", needs=["their-base"], module="brush"), 2),
        (lambda: install("their_base", "2"), 2),
        (lambda: install("their_base", source="# another build of one version"), 2),
    ],
    ids=["unrelated", "an extra", "imported", "required", "rebuilt"],
)
def test_only_the_libraries_that_a_model_uses_count(run, plugins, diary, monkeypatch, change, fits):
    install("their_base"), install("an_extra")
    install("paints", needs=["their-base>=1", 'an-extra; extra == "all"'], module="brush")
    monkeypatch.syspath_prepend("site-packages")
    plugins[1].write_text(plugins[1].read_text() + "\ndef later():\n    import brush")
    run("stored")
    change()
    sources._part.cache_clear()
    run("stored")
    assert diary.count("fit") == fits


def test_a_built_in_model_is_made_of_its_own_modules_only():
    registry = Registry()
    names = {path.name for path in Code(registry.find("model", "dlt"), registry.packages).files}
    assert {"models.py", "lanes.py", "geometry.py"} <= names
    assert not {"gaussian.py", "diffusion.py", "runner.py"} & names


SETTINGS = """
import functools, importlib, subprocess, sys
from pathlib import Path
from safetensors.numpy import load_file
from zoo import Stored

HERE = Path(__file__).parent
{at_import}

class Tuned(Stored):
    file: str = ""

    def fit(self, train, ctx):
        super().fit(train, ctx)
        self.shade = {in_fit}

    def predict(self, images, ctx):
        return np.full(images.values.shape, {in_query})

@harness.hookimpl
def harness_models():
    return {{"tuned": Tuned}}
"""
READ = 'float((HERE / "shade.py").read_text()[8:])'
WAYS = {
    "at import": {"at_import": f"SHADE = {READ}", "in_fit": "SHADE"},
    "in fit": {"in_fit": READ},
    "once": {"at_import": f"once = functools.cache(lambda: {READ})", "in_fit": "once()"},
    "in a query": {"in_query": READ},
    "by a computed name": {"in_fit": 'importlib.import_module("sha" + "de").SHADE'},
    "in compiled code": {"in_fit": 'load_file(HERE / "shade.safetensors")["x"][0]'},
    "by another program": {
        "in_fit": "float(subprocess.check_output([sys.executable, '-c', "
        "'import sys; print(open(sys.argv[1]).read()[8:])', HERE / 'shade.py']))"
    },
}


def write_shade(shade, folder=Path()):
    (folder / "shade.py").write_text(f"SHADE = {shade}")
    save_file({"x": np.array([shade])}, folder / "shade.safetensors")


@pytest.fixture
def tuned(plugin):
    def write(way, name="plugin.py"):
        parts = {"at_import": "", "in_fit": "0", "in_query": "self.shade"} | WAYS[way]
        return {"extra": [plugin(SETTINGS.format(**parts), name)], "jobs": 1, "model": "tuned"}

    return write


@pytest.mark.parametrize("way", WAYS)
def test_a_file_that_a_plugin_reads_is_part_of_its_code(run, tuned, way):
    call = tuned(way)
    write_shade(0.5)
    first = run(**call, seed=[0, 1])
    assert run(**call, seed=1) == first[1:]
    write_shade(0.125)
    (edited,) = run(**call, seed=1)
    assert first[1].metrics["mse"].value == 0.25 != edited.metrics["mse"].value
    (board,) = boards(read_records("results"))
    assert {row.name for row in board.rows("mse")} == {"tuned", "tuned (earlier code)"}


def test_a_second_checkout_reads_its_own_files(run, tuned):
    scores = []
    for folder, shade in ("base", 0.5), ("new", 0.125):
        Path(folder).mkdir()
        write_shade(shade, Path(folder))
        scores += [run(**tuned("in fit", f"{folder}/plugin.py"))[0].metrics["mse"].value]
    assert scores[0] == 0.25 != scores[1]


def test_a_file_that_an_option_names_counts(run, diary):
    for content in "a", "a", "b":
        Path("weights").write_text(content)
        record = run("faulty", options={"fault": "none", "message": "weights"})[0]
        diary.path.write_text(f"{diary.path.read_text()}{record.key}\n")
    first, same, other = diary.path.read_text().split()
    assert first == same != other


def test_code_that_is_brought_back_is_the_latest_again(run, plugins):
    original = plugins[0].read_text()
    (first,) = run("coin")
    plugins[0].write_text(original.replace("0.5", "0.9"))
    run("coin", limit=9)
    assert outdated(read_records("results")) == {first.run}
    plugins[0].write_text(original)
    assert run("coin")[0].metrics == first.metrics
    assert [run[0] != first.board for run in outdated(read_records("results"))] == [True]


def test_a_class_is_known_by_what_it_does(run):
    def model(shade):
        class Grey(Model):
            def predict(self, images, ctx):
                return np.full(images.values.shape, shade)

        return Grey

    for seed, shade in enumerate([0.5, 0.25, 0.25]):
        run(model(shade), seed=seed)
    (board,) = boards(read_records("results"))
    seeds = {row.name: [record.seed for record in row.records] for row in board.rows("mse")}
    assert seeds == {"Grey": [1, 2], "Grey (earlier code)": [0]}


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
def test_a_helper_is_found_however_it_is_imported(tmp_path, monkeypatch, line):
    monkeypatch.syspath_prepend(tmp_path)
    for name in "helper", "unused":
        Path(f"{name}.py").touch()
    Path("main.py").write_text(line)
    assert sources.sources_of(["main"], ()).modules.keys() == {"main", "helper"}


def test_code_saved_between_its_import_and_the_run_gets_no_key(run, plugin):
    restless = plugin(HELPED + "open(__file__, 'a').write('# saved again')")
    Path("shades.py").write_text("SHADE = 0.5")
    (record,) = run("helped", extra=[restless], jobs=1)
    assert (record.status, record.key) == ("ok", None)


def test_an_edit_to_the_training_corruption_is_a_change(run, plugin, diary):
    # With complete images and the same test holes, only `ctx.corruption` differs.
    for column in 3, 4:
        tasks = plugin(TASKS.format(training_column=column))
        run("supervised", "stripe", train_on="complete", extra=[tasks], jobs=1)
    assert diary.count("fit") == 2


@pytest.mark.parametrize(
    ("model", "fits"), [("stored", 1), ("learner", 1), ("supervised", 2), ("keeper", 2)]
)
def test_complete_data_needs_one_fit_unless_the_corruption_is_read(run, diary, model, fits):
    records = run(model, ["inpaint-2x2", "strokes"], train_on="complete")
    assert [record.error for record in records] == [None, None]
    assert diary.count("fit") == fits


@pytest.mark.parametrize("train", ["np.zeros((4, 3))", "{'rows': [1, 2]}"])
def test_corruptions_of_other_kinds_of_data_are_told_apart(run, plugin, diary, train):
    tasks = plugin(f"""
        class Own(harness.Task):
            uses_dataset, needs, rank_by = False, (harness.PREDICT,), "none"
            rate: int = 0

            def prepare(self, setting):
                def corruption(data, rng):
                    return self.rate

                return harness.Cases(
                    train={train}, corruption=corruption, test=None, examples=1, protocol={{}}
                )

            def evaluate(self, cases, model):
                return harness.Outcome({{}})

        @harness.hookimpl
        def harness_tasks():
            return {{"own-{{rate}}": Own}}
        """)
    assert [one.error for one in run("supervised", ["own-1", "own-2"], extra=[tasks])] == [None] * 2
    assert diary.count("fit") == 2


STALE = """
import sys, time, pathlib, numpy as np, harness
{start}
pathlib.Path("shades.py").write_text("SHADE = 0.125  # edited")
{call}
"""
CALLS = {
    "run": "harness.run('tuned', 'inpaint-3x3', dataset='toy', jobs=0, out='other', **how)",
    "fit": "harness.fit('tuned', 'inpaint-3x3', dataset='toy', **how)",
}


@pytest.mark.parametrize(
    ("start", "call"), [("import shades", "run"), ("import shades", "fit"), (CALLS["run"], "run")]
)
def test_the_fit_of_old_code_never_gets_the_key_of_new_code(plugin, plugins, python, start, call):
    parts = {"at_import": "import shades", "in_fit": "shades.SHADE", "in_query": "self.shade"}
    files = [*plugins, plugin(SETTINGS.format(**parts))]
    Path("shades.py").write_text("SHADE = 0.5")
    script = f"how = dict(plugins={list(map(str, files))})" + STALE.format(
        start=start, call=CALLS[call]
    )
    subprocess.run([python, "-c", script], check=True)
    later = f"assert {CALLS['run'].replace('jobs=0', 'jobs=1')}[0].metrics['mse'].value != 0.25"
    subprocess.run([python, "-c", f"import harness; {script.splitlines()[0]}; {later}"], check=True)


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
def test_an_option_that_fit_does_not_read_needs_no_new_fit(run, plugin, diary, base, fits):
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


LISTER = """
import glob, os
from pathlib import Path

class Lister(harness.Model):
    folder: str = ""

    def fit(self, train, ctx):
        self.shade = len(list({listing})) / 10

    def predict(self, images, ctx):
        return np.full(images.values.shape, self.shade)

    def save(self, folder):
        np.save(folder / "shade.npy", self.shade)

    def load(self, folder):
        self.shade = np.load(folder / "shade.npy")

@harness.hookimpl
def harness_models():
    return {{"lister": Lister}}
"""


@pytest.mark.parametrize(
    ("listing", "options"),
    [
        ("os.listdir('bank/deep')", {}),
        ("os.scandir('bank/deep')", {}),
        ("glob.glob('bank/*/*.txt')", {}),
        ("Path('bank/deep').iterdir()", {}),
        ("Path('bank').rglob('*.txt')", {}),
        ("subprocess.check_output(['ls', self.folder + '/deep']).split()", {"folder": "bank"}),
    ],
)
def test_a_file_that_is_added_to_a_listed_folder_is_a_change(run, plugin, listing, options):
    extra = [plugin("import subprocess" + LISTER.format(listing=listing))]
    Path("bank/deep").mkdir(parents=True)
    Path("bank/deep/one.txt").touch()
    (first,) = run("lister", extra=extra, options=options)
    Path("bank/deep/.DS_Store").touch()
    assert run("lister", extra=extra, options=options) == [first]
    Path("bank/deep/.DS_Store").unlink()
    Path("bank/deep/two.txt").touch()
    (second,) = run("lister", extra=extra, options=options)
    assert second.metrics["mse_mean"].value != first.metrics["mse_mean"].value


def test_the_fits_of_every_mask_are_stored_and_count_as_fitting(frame, plugin):
    file = plugin("""
        import time

        class Slow(harness.Model):
            handles = (harness.Table,)

            def fit(self, train, ctx):
                time.sleep(0.05)
                with open("fitted", "a") as log:
                    log.write("x")

            def predict(self, table, ctx):
                return table.values

            def save(self, folder): ...

            def load(self, folder): ...

        @harness.hookimpl
        def harness_models():
            return {"slow": Slow}
        """)
    for out in "first", "second":
        (record,) = harness.run("slow", "mar-25", dataset=frame, plugins=file, out=out, jobs=0)
        assert Path("fitted").read_text() == "xxxxx"
        assert record.seconds.fit >= 0.25
