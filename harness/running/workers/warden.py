"""A process that ends a worker and all that it started, once its standard input is closed.

The system closes that however the caller ends. A thread in the worker could not do this job: it
would wait for any long call into compiled code, and would die with the worker in a crash.

Usage: python warden.py PID MARK, where the worker has the environment variable MARK.
"""

import contextlib
import sys

import psutil


def family(worker: psutil.Process | None, mark: str) -> set[psutil.Process]:
    """An orphan is nobody's child, but it still has the mark that it inherited."""
    found: set[psutil.Process] = set()
    with contextlib.suppress(psutil.Error):
        found |= {worker, *worker.children(recursive=True)} if worker else set()
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.create_time() >= BORN and mark in process.environ():
                found.add(process)
    return found


if __name__ == "__main__":
    BORN = psutil.Process().create_time() - 60  # older processes are none of our business
    try:
        ward = psutil.Process(int(sys.argv[1]))
    except psutil.NoSuchProcess:
        ward = None
    sys.stdin.buffer.read()
    killed: set[psutil.Process] = set()
    while living := family(ward, sys.argv[2]) - killed:  # some may have started others meanwhile
        for one in living:
            with contextlib.suppress(psutil.Error):
                one.kill()
        killed |= living
