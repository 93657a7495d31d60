import gzip
import hashlib
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

import harness
from harness_plugins.published.source import Source

CONTENT = np.random.default_rng(0).bytes(200_000)
PACKED = gzip.compress(CONTENT)


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append(self.path)
        time.sleep(server.delay)
        self.send_response(503 if len(server.requests) <= server.outages else server.status)
        if server.length is not None:
            self.send_header("Content-Length", server.length)
        self.end_headers()
        self.wfile.write(server.body)

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr("harness_plugins.published.source.PAUSE_SECONDS", 0)
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        vars(server).update(requests=[], delay=0, status=200, length=len(PACKED), body=PACKED)
        server.outages = 0
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def source(mirror, tmp_path):
    checksums = dict.fromkeys(["images", "labels"], hashlib.sha256(CONTENT).hexdigest())
    return Source("shoes", f"http://127.0.0.1:{mirror.server_port}", checksums, tmp_path / "system")


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def test_downloads_once_with_progress(source, mirror):
    shown = []

    def progress(items, label):
        shown.append((label, len(items)))
        return iter(items)

    for _ in range(2):
        assert source.read("images", harness.Context(progress=progress)) == CONTENT
    assert mirror.requests == ["/images.gz"]
    assert shown == [("downloading images.gz", 4)]
    assert (harness.data_dir() / "shoes" / "images.gz").read_bytes() == PACKED


def test_downloads_without_an_announced_length(source, mirror, ctx):
    mirror.length = None
    assert source.read("images", ctx) == CONTENT


def test_a_passing_failure_is_tried_again_and_a_refusal_is_not(source, mirror, ctx):
    mirror.outages = 3
    assert source.read("images", ctx) == CONTENT
    mirror.status = 404
    with pytest.raises(harness.UsageError, match="404"):
        source.read("labels", ctx)
    assert mirror.requests == ["/images.gz"] * 4 + ["/labels.gz"]


def test_two_at_once_share_a_download(source, mirror, ctx):
    mirror.delay = 0.3
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(source.read, ["images"] * 2, [ctx] * 2)) == [CONTENT] * 2
    assert mirror.requests == ["/images.gz"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"body": PACKED[:100_000]}, "cut short|IncompleteRead"),
        ({"body": PACKED[:100_000], "length": None}, "cut short"),
        ({"body": gzip.compress(b"other shoes"), "length": None}, "SHA-256"),
        ({"body": b"<html>Please sign in</html>", "length": None}, "SHA-256"),
        ({"status": 403, "body": b"", "length": 0}, "403"),
    ],
    ids=["truncated", "truncated unannounced", "wrong content", "a web page", "forbidden"],
)
def test_a_bad_download_is_explained_and_not_kept(fault, cause, source, mirror, ctx):
    healthy = {name: getattr(mirror, name) for name in fault}
    vars(mirror).update(fault)
    with pytest.raises(harness.UsageError, match=cause):
        source.read("images", ctx)
    assert not list(source.folder.glob("images*"))
    vars(mirror).update(healthy)
    assert source.read("images", ctx) == CONTENT


def test_offline_the_error_says_which_files_to_put_where(source, ctx):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        offline = replace(source, url=f"http://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(harness.UsageError, match="refused") as error:
            offline.read("images", ctx)
    assert f"put images.gz, labels.gz in {harness.data_dir() / 'shoes'}" in str(error.value)


@pytest.mark.parametrize("folder", ["folder", "installed"])
@pytest.mark.parametrize(
    ("name", "content"),
    [("images.gz", gzip.compress(CONTENT, 1)), ("images.gz", CONTENT), ("images", CONTENT)],
    ids=["packed otherwise", "unpacked by a browser", "unpacked"],
)
def test_a_local_file_spares_the_download(folder, name, content, source, mirror, ctx):
    put(getattr(source, folder) / name, content)
    assert source.read("images", ctx) == CONTENT
    assert not mirror.requests


def test_a_wrong_local_file_is_named_and_left_alone(source, ctx):
    put(source.folder / "images.gz", b"digits")
    with pytest.raises(harness.UsageError, match=r"images\.gz as shoes .*SHA-256"):
        source.read("images", ctx)
    assert (source.folder / "images.gz").read_bytes() == b"digits"
