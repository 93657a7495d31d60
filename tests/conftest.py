import os
import subprocess
import sys
import textwrap

import numpy as np
import pytest

import harness
from harness.support import watching

# Tests run side by side, so each keeps to one thread.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture
def _own_imports(tmp_path):
    """No test meets the plugins and helpers of an earlier one."""
    path = sys.path.copy()
    yield
    sys.path[:] = path
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(tmp_path)):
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


@pytest.fixture
def ctx():
    return harness.Context(np.random.default_rng(0))


@pytest.fixture
def cli():
    """Runs the real command: `cli("list", "models")`."""

    def call(*arguments):
        command = [sys.executable, "-m", "harness", *map(str, arguments)]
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
