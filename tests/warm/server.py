"""Forks a Python for each client, with the libraries that earlier ones used already imported.

The tests start hundreds of processes, most of which would spend longer on imports than on work.
No plugin is imported here, so each process still loads those for itself.

Usage: python server.py FOLDER, with a listening socket as the standard input.
"""

import atexit
import contextlib
import gc
import importlib
import marshal
import os
import runpy
import signal
import socket
import sys
import threading
import traceback
from pathlib import Path

LIBRARIES = {
    *("harness.api", "harness.cli", "harness.running.sweep", "harness.running.workers.process"),
    *("asyncio", "click", "cloudpickle", "filelock", "jinja2", "msgspec", "pluggy", "psutil"),
    *("matplotlib.figure", "PIL.Image", "rich.progress", "tabulate", "wrapt"),
    *("numpy", "numpy.random", "numba", "torch", "torch._dynamo"),
    *("clevercsv", "openpyxl", "pandas", "pyarrow.parquet", "statsmodels.formula.api"),
    *("scipy.linalg", "scipy.ndimage", "scipy.sparse", "scipy.special", "scipy.stats"),
    *("sklearn.datasets", "sklearn.ensemble", "sklearn.linear_model"),
}
FOLDER = Path(sys.argv[1])
USED = FOLDER / "used.txt"


def serve(listener):
    USED.touch()
    while True:
        client, _ = listener.accept()
        for name in set(USED.read_text().split()) & LIBRARIES:
            importlib.import_module(name)
        gc.freeze()
        if not os.fork():
            supervise(client)
        client.close()
        with contextlib.suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:  # those that have ended since the last client
                pass


def supervise(client):
    """Run a client's command, and tell it the exit code. If the client dies, so does that."""
    _, streams, *_ = socket.recv_fds(client, 1, 3)
    command = marshal.load(client.makefile("rb"))
    if not (child := os.fork()):
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
    for stream in streams:
        os.close(stream)
    if not child:
        client.close()
        finish(exit_code_of(*command))

    def end_with_the_client():
        client.recv(1)
        os.kill(child, signal.SIGKILL)

    threading.Thread(target=end_with_the_client).start()
    with contextlib.suppress(OSError):
        client.sendall(marshal.dumps(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])))
    os._exit(0)


def exit_code_of(arguments, environment, folder):
    """Do as `python [-P] (-c CODE | -m MODULE | FILE) ...` does."""
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed()
    sys.executable = str(FOLDER / "python")
    safe_path = arguments[0] == "-P"
    first, *rest = arguments[safe_path:]
    if not safe_path:
        sys.path.insert(0, {"-c": "", "-m": folder}.get(first, str(Path(first).resolve().parent)))
    try:
        sys.argv = [first, *rest[first in ("-c", "-m") :]]
        if first == "-c":
            exec(rest[0], {"__name__": "__main__"})
        elif first == "-m":
            runpy.run_module(rest[0], run_name="__main__", alter_sys=True)
        else:
            runpy.run_path(first, run_name="__main__")
    except SystemExit as end:
        if not isinstance(end.code, int | None):
            print(end.code, file=sys.stderr)
            return 1
        return end.code or 0
    except BaseException:
        traceback.print_exc()
        return 1
    return 0


def finish(exit_code):
    """Leave as Python does, but without taking every library apart."""
    try:
        with USED.open("a") as used:
            used.write("".join(f"{name}\n" for name in LIBRARIES & sys.modules.keys()))
        atexit._run_exitfuncs()
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(exit_code)


serve(socket.socket(fileno=0))
