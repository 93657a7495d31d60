"""Worker processes on this machine: crashes, timeouts, interruptions and sharing."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import pytest
from filelock import FileLock

import harness
from harness.running import dispatch, sharing
from harness.running.workers import process as workers
from harness.support import environment

pytestmark = pytest.mark.cold


@pytest.fixture
def eight_cores(monkeypatch):
    for module in dispatch, sharing:
        monkeypatch.setattr(module, "cores", lambda: 8)
    for name in *sharing.THREAD_LIMITS, "CUDA_VISIBLE_DEVICES":
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize(
    ("fault", "error"), [("crash", "died of signal 9"), ("crash-early", "exited with code 4")]
)
def test_a_crash_costs_only_its_own_row(run, fault, error):
    faulty, coin = run(["faulty", "coin"], options={"fault": fault}, jobs=None)
    assert (faulty.status, coin.status) == ("failed", "ok")
    assert error in faulty.error
    assert faulty.board == coin.board


def test_a_timeout_costs_only_its_own_row_and_leaves_no_process(run, diary, until, gone):
    faulty, coin = run(["faulty", "coin"], options={"fault": "hang"}, jobs=1, timeout=2)
    assert (faulty.error, coin.status) == ("Timed out after 2 s.", "ok")
    assert diary.pids("hang")
    until(lambda: all(map(gone, diary.pids("hang"))))


def test_a_timeout_covers_accept(run):
    (record,) = run("faulty", options={"fault": "hang-early"}, jobs=1, timeout=0.5)
    assert record.error == "Timed out after 0.5 s."


def test_a_timeout_does_not_count_waiting_for_another_commands_fit(run, launch, command):
    run("stored", device="auto", out="first")
    with FileLock(next(harness.cache_dir().glob("fits/*.lock"))):
        process = launch("harness", *command("--model stored --timeout 1"))
        assert any("Waiting for another process" in line for line in process.stderr)
        time.sleep(1.2)
    assert process.wait() == 0


@pytest.mark.parametrize("fault", ["orphan", "orphan-and-crash"])
def test_what_a_model_starts_ends_with_its_worker(run, diary, until, gone, fault):
    run("faulty", options={"fault": fault}, jobs=1)
    assert len(diary.pids("hang")) == 2
    until(lambda: all(map(gone, diary.pids("hang"))))


def test_a_worker_in_a_long_call_into_c_ends_with_its_command(launch, command, diary, until, gone):
    process = launch("harness", *command("--model faulty --set fault=busy"))
    (worker,) = until(lambda: diary.pids("hang"))
    process.kill()
    until(lambda: gone(worker))


def test_on_windows_ctrl_c_reaches_neither_the_worker_nor_its_warden(monkeypatch):
    """Nothing is started: this sees only what Windows would be asked for."""
    new_group, own_console = 0x200, 0x8000000
    windows = mock.Mock(CREATE_NEW_PROCESS_GROUP=new_group, CREATE_NO_WINDOW=own_console)
    monkeypatch.setattr(workers, "subprocess", windows)
    monkeypatch.setattr(workers, "sys", mock.Mock(platform="win32", path=[]))
    monkeypatch.setattr(workers, "_listen", lambda *_: None)
    workers.Worker(id)._start()
    flags = [call.kwargs["creationflags"] for call in windows.Popen.call_args_list]
    assert flags == [new_group, new_group | own_console]


def test_a_users_module_cannot_hide_one_of_pythons(run, monkeypatch):
    for name in "random", "signal", "select", "queue":
        Path(f"{name}.py").write_text("raise SystemExit('not the real one')")
    monkeypatch.setattr(sys, "path", ["", *sys.path])
    assert run("wild", jobs=1)[0].error is None


def test_a_plugin_that_crashes_on_import_is_a_clear_error(run, plugin):
    with pytest.raises(harness.UsageError, match=r"being loaded.*exited with code 3"):
        run("coin", extra=[plugin("import os; os._exit(3)")], jobs=1)


@pytest.mark.parametrize(
    ("stop", "exit_code"),
    [
        (lambda pid: os.killpg(pid, signal.SIGINT), 130),  # as a terminal sends it
        (lambda pid: os.kill(pid, signal.SIGKILL), -9),
    ],
    ids=["ctrl-c", "kill"],
)
def test_after_an_interruption_only_what_is_left_is_done(
    launch, command, run, diary, until, gone, stop, exit_code
):
    process = launch("harness", *command("--model learner --model faulty --set fault=hang"))
    hanging = until(lambda: diary.pids("hang"))
    stop(process.pid)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == exit_code
    until(lambda: all(map(gone, hanging)))

    (earlier,) = harness.read_records("results")
    diary.release()
    learner, faulty = run(["learner", "faulty"], options={"fault": "hang"}, device="auto")
    assert (learner, faulty.status, diary.count("fit")) == (earlier, "ok", 1)


def test_two_commands_on_one_folder_lose_nothing_and_fit_once(launch, command, diary):
    lines = [f"--model stored --limit {limit}" for limit in (20, 30)]
    for process in [launch("harness", *command(line)) for line in lines]:
        _, errors = process.communicate()
        assert process.returncode == 0, errors
    assert sorted(record.examples for record in harness.read_records("results")) == [20, 30]
    page = Path("results/leaderboard.md").read_text("utf-8")
    assert all(f"{limit} test examples" in page for limit in (20, 30))
    assert diary.count("fit") == 1


@pytest.mark.usefixtures("eight_cores")
def test_several_workers_give_the_scores_of_a_serial_run(run, diary, gone):
    grid = {"model": ["learner", "wild"], "seed": [0, 1]}
    parallel = run(**grid, jobs=2, out="parallel")
    pids = set(diary.pids("fit"))
    assert len(pids - {os.getpid()}) == 2
    assert all(map(gone, pids))
    assert [record.metrics for record in parallel] == [record.metrics for record in run(**grid)]
    assert all(record.status == "ok" for record in parallel)


def test_one_model_cannot_change_the_process_of_another(run, diary):
    run(["learner", "stored"], jobs=1)
    assert len(set(diary.pids("fit"))) == 2


@pytest.mark.usefixtures("eight_cores")
def test_workers_share_the_cores_within_any_limit_already_set(monkeypatch):
    assert sharing.share(1) == {}
    assert {sharing.share(3)[name] for name in sharing.THREAD_LIMITS} == {"2"}
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    assert sharing.share(2)["MKL_NUM_THREADS"] == "3"


def test_workers_take_the_least_used_gpu_whatever_their_process(monkeypatch, tmp_path):
    def assigned(count):
        with contextlib.ExitStack() as held:
            taken = [held.enter_context(sharing.own_gpu("cuda")) for _ in range(count)]
            return [one["CUDA_VISIBLE_DEVICES"] for one in taken]

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(sharing, "gpus", lambda: 2)
    assert assigned(3) == ["0", "1", "0"]
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "5,7")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    other = f"import {sharing.__name__} as d\nwith d.own_gpu('cuda') as gpu: print(*gpu.values())"
    with sharing.own_gpu("cuda"):
        assert subprocess.check_output([sys.executable, "-c", other]).strip() == b"7"
    assert assigned(1) == ["5"]


def test_a_gpu_on_which_no_kernel_runs_is_passed_over_with_the_reason(monkeypatch, capsys):
    Path("torch.py").write_text(
        "class cuda:\n    device_count = lambda: 1\n"
        "def ones(*shape, device): raise RuntimeError('The driver is too old.\\nUpdate it.')"
    )
    monkeypatch.setenv("PYTHONPATH", ".")
    monkeypatch.setattr(environment.ctypes, "CDLL", id)
    monkeypatch.setattr(environment, "_output", environment._output.__wrapped__)
    monkeypatch.setattr(environment, "_probed", environment._probed.__wrapped__)
    assert environment.choose_device.__wrapped__("auto") == "cpu"
    assert "no kernel runs on the GPU: The driver is too old." in capsys.readouterr().err
    with pytest.raises(harness.UsageError, match="The driver is too old"):
        environment.choose_device.__wrapped__("cuda")
