"""A real scheduler and two workers, on loopback."""

import shutil
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dask
import psutil
import pytest
from distributed import LocalCluster

import harness
from harness.running import cluster

PACKAGED = """
from kitchen import shade

class Packaged(harness.Model):
    def predict(self, images, ctx):
        return np.full(images.values.shape, shade())

@harness.hookimpl
def harness_models():
    return {"packaged": Packaged}
"""


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    """The workers have a cache of their own. Their nannies start again any that dies."""
    home = tmp_path_factory.mktemp("cluster")
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        local_directory=home,
        env={"HARNESS_CACHE_DIR": str(home / "cache")},
    ) as running:
        yield running.scheduler_address


def test_scores_equal_those_of_a_serial_run_and_need_no_shared_disk(
    run, plugin, address, monkeypatch
):
    Path("kitchen").mkdir()
    Path("kitchen/shade.txt").write_text("0.125")
    Path("kitchen/__init__.py").write_text(
        "import pathlib\n"
        "def shade(): return float(pathlib.Path(__file__).with_name('shade.txt').read_text())"
    )
    grid = {"model": ["packaged", "wild"], "extra": [plugin(PACKAGED)]}
    serial = run(**grid, jobs=1, out="serial")
    pack = cluster._pack

    def pack_and_remove(*arguments):
        parcel = pack(*arguments)
        shutil.rmtree("kitchen")
        for path in Path().glob("*.py"):
            path.unlink()
        return parcel

    monkeypatch.setattr(cluster, "_pack", pack_and_remove)
    remote = run(**grid, jobs=1, scheduler=address, device="auto")
    assert [record.error for record in remote] == [None, None]
    assert [record.metrics for record in remote] == [record.metrics for record in serial]
    assert len(harness.read_records("results")) == 2


def test_kept_answers_come_back(run, address):
    found = run("coin", ["inpaint-3x3", "strokes"], scheduler=address, jobs=1, keep_answers=True)
    assert [harness.read_answers(record).draws.shape for record in found] == [(8, 60, 1, 8, 8)] * 2


def test_a_dataframe_scores_as_it_does_here(run, address, frame):
    grid = {"model": "gaussian", "task": "mar-25", "dataset": frame}
    (there,), (here,) = run(**grid, scheduler=address, jobs=1), run(**grid, out="here")
    assert there.metrics["energy"].value == pytest.approx(here.metrics["energy"].value)


def test_a_killed_worker_loses_no_run(run, address, diary, until, gone):
    grid = {"model": ["faulty", "wild"], "options": {"fault": "hang"}}
    with ThreadPoolExecutor() as threads:
        sweep = threads.submit(run, **grid, jobs=1, scheduler=address)
        _, child = hanging = until(lambda: diary.pids("hang"))
        diary.release()
        psutil.Process(child).parent().kill()
        remote = sweep.result()
    until(lambda: all(map(gone, hanging)))
    assert [record.error for record in remote] == [None, None]
    serial = run(**grid, out="serial")
    assert [record.metrics for record in remote] == [record.metrics for record in serial]


def test_a_crash_costs_one_row_and_a_finished_run_is_reused(run, address):
    (earlier,) = run("coin")
    coin, faulty = run(["coin", "faulty"], options={"fault": "crash"}, jobs=1, scheduler=address)
    assert coin == earlier
    assert "died of signal 9" in faulty.error


def test_a_caller_that_is_killed_leaves_nothing_running(
    launch, command, address, diary, until, gone
):
    caller = launch("harness", *command(f"--model faulty --set fault=hang --scheduler {address}"))
    hanging = until(lambda: diary.pids("hang"))
    caller.kill()
    until(lambda: all(map(gone, hanging)))


def test_other_code_on_the_cluster_gives_no_score(run, plugins, address, monkeypatch):
    pack = cluster._pack

    def pack_other_code(*arguments):
        parcel = pack(*arguments)
        parcel.plugins["0/toy.py"]["toy.py"] += b"\nCoin.p = 0.9"
        return parcel

    monkeypatch.setattr(cluster, "_pack", pack_other_code)
    (record,) = run("coin", jobs=1, scheduler=address)
    assert "The cluster has other code for coin" in record.error


def test_an_absent_scheduler_is_a_clear_error(run):
    with socket.socket() as deaf, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(harness.UsageError, match="Cannot reach a dask scheduler at tcp"):
            run("coin", jobs=1, scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")


def test_ctrl_c_keeps_the_runs_that_shared_a_fit_with_the_running_one(
    launch, command, plugin, address, diary, until, gone
):
    slow = plugin("""
        from zoo import Learner, note, time

        class Slow(Learner):
            def predict(self, images, ctx):
                if (~images.observed).sum() != 9 * len(images):
                    note("hang"), time.sleep(600)
                return super().predict(images, ctx)

        @harness.hookimpl
        def harness_models():
            return {"slow": Slow}
        """)
    line = f"--model slow --task inpaint-3x3 --task strokes --train-on complete --plugin {slow}"
    caller = launch("harness", *command(f"{line} --scheduler {address}"))
    until(lambda: diary.pids("hang") and list(Path("results").rglob("*.json")))
    caller.send_signal(signal.SIGINT)
    assert "Traceback" not in caller.communicate()[1]
    assert (caller.returncode, diary.count("fit")) == (130, 1)
    assert [record.task for record in harness.read_records("results")] == ["inpaint-3x3"]
    until(lambda: all(map(gone, diary.pids("hang"))))


def test_a_scheduler_that_is_lost_is_a_clear_error(launch, command, until):
    place = "--host 127.0.0.1 --port 0 --no-dashboard --dashboard-address 127.0.0.1:0"
    scheduler = launch("distributed.cli.dask_scheduler", *place.split())
    address = next(line for line in scheduler.stderr if "Scheduler at:" in line).split()[-1]
    caller = launch("harness", *command(f"--model coin --scheduler {address}"))
    assert any("Runs sent to the cluster" in line for line in caller.stderr)
    scheduler.kill()
    errors = caller.communicate()[1]
    assert (caller.returncode, errors.count("\n")) == (2, 1), errors
    assert "Lost the scheduler" in errors
