"""A real scheduler and two workers, on loopback."""

import shutil
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import dask
import psutil
import pytest
from distributed import LocalCluster

import harness
from harness.running.workers import cluster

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
