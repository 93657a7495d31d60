"""Stands in for `python`: hands its command and its streams to `server.py`, and ends as that did.

Usage: python -IS client.py FOLDER ARGUMENT...
"""

import marshal
import os
import socket
import sys

with socket.socket(socket.AF_UNIX) as server:
    server.connect(f"{sys.argv[1]}/socket")
    socket.send_fds(server, [b"."], [0, 1, 2])
    server.sendall(marshal.dumps((sys.argv[2:], dict(os.environ), os.getcwd())))  # noqa: PTH109
    exit_code = marshal.load(server.makefile("rb"))
if exit_code < 0:
    os.kill(os.getpid(), -exit_code)
sys.exit(exit_code)
