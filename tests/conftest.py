import functools
import gc
import os
import socket
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

import harness
from harness.running.workers import process
from harness.support import watching

# Tests run side by side, so each keeps to one thread.
os.environ.setdefault("OMP_NUM_THREADS", "1")


def pytest_collection_finish():
    """Keep the libraries' million objects out of every later search for garbage."""
    gc.freeze()


@pytest.fixture
def _own_imports(tmp_path):
    """No test meets the plugins and helpers of an earlier one."""
    path, earlier = sys.path.copy(), set(sys.modules)
    yield
    sys.path[:] = path
    for name in sys.modules.keys() - earlier:
        file = getattr(sys.modules[name], "__dict__", {}).get("__file__")
        if str(file).startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.fixture(autouse=True)
def _own_folders(_own_imports, tmp_path, monkeypatch):
    """No test sees the user's caches or writes into the checkout."""
    monkeypatch.setenv("HARNESS_CACHE_DIR", str(tmp_path / ".cache"))
    monkeypatch.setenv("HARNESS_DATA_DIR", str(tmp_path / ".data"))
    monkeypatch.chdir(tmp_path)
    yield
    for files in list(watching.opened.values()):  # they would count among a later test's inputs
        for name in [name for name in files if name.startswith(str(tmp_path))]:
            del files[name]


@pytest.fixture(scope="session")
def _warm_python(tmp_path_factory):
    """A program that does as `python` does, but has the libraries imported: see `tests/warm`."""
    folder, source = tmp_path_factory.mktemp("warm"), Path(__file__).with_name("warm")
    path = os.environ.get("PYTHONPATH", "")
    (program := folder / "python").write_text(
        "#!/bin/sh\n"
        # Python reads this variable only as it starts.
        f'[ "$PYTHONPATH" = "{path}" ] || exec "{sys.executable}" "$@"\n'
        f'exec "{sys.executable}" -IS "{source}/client.py" "{folder}" "$@"\n'
    )
    program.chmod(0o700)
    with socket.create_server(f"{folder}/socket", family=socket.AF_UNIX) as listener:
        command = [sys.executable, "-P", source / "server.py", folder]
        server = subprocess.Popen(command, stdin=listener, env=os.environ | {"PYTHONHASHSEED": "0"})
    yield str(program)
    server.kill()
    server.wait()


@pytest.fixture(autouse=True)
def python(request, monkeypatch):
    """The program for a new process, a worker included. The mark `cold` makes it the real one."""
    if sys.platform != "linux" or request.node.get_closest_marker("cold"):
        return sys.executable
    program = request.getfixturevalue("_warm_python")
    monkeypatch.setattr(process, "_python", functools.partial(process._python, executable=program))
    return program


@pytest.fixture
def ctx():
    return harness.Context(np.random.default_rng(0))


@pytest.fixture
def cli(python):
    """Runs the real command: `cli("list", "models")`."""

    def call(*arguments):
        command = [python, "-m", "harness", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)

    return call


@pytest.fixture
def plugin(tmp_path):
    """Writes a plugin file that starts with `import numpy as np, harness`, and returns its path."""

    def write(source, name="plugin.py"):
        path = tmp_path / name
        path.write_text("import numpy as np\nimport harness\n" + textwrap.dedent(source))
        return path

    return write


@pytest.fixture
def toy(plugin):
    """A plugin with the dataset `toy` (8x8, 120 + 60 images) and the model `coin`."""
    return plugin(
        '''
        class Toy(harness.Dataset):
            """Rows of one colour."""

            def load(self, ctx):
                rows = np.random.default_rng(0).random((180, 1, 8, 1)) < 0.3
                split = harness.Split(harness.Images(rows.repeat(8, 3)))
                return split[:120], split[120:]

        class Coin(harness.Model):
            """Every missing pixel is a coin toss."""

            p: float = 0.5

            def sample(self, images, draws, ctx):
                heads = ctx.rng.random((draws, *images.values.shape)) < self.p
                return heads * (images.levels - 1)

        @harness.hookimpl
        def harness_datasets():
            return {"toy": Toy}

        @harness.hookimpl
        def harness_models():
            return {"coin": Coin}
        ''',
        "toy.py",
    )


@pytest.fixture
def frame():
    """120 rows of mixed columns that depend on each other, with a tenth of the cells missing."""
    import pandas as pd

    rng = np.random.default_rng(0)
    size = rng.normal(size=120)
    columns = {
        "length": (5 + size + rng.normal(size=120) / 5).round(2),
        "count": (40 + 10 * size + 2 * rng.normal(size=120)).round(),
        "kind": np.array(["small", "middle, or so", "tall"])[np.digitize(size, [-0.5, 0.5])],
        "noise": rng.normal(size=120).round(1),
    }
    return pd.DataFrame(columns).mask(rng.random((120, 4)) < 0.1)
