import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize(
    ("shape", "levels", "operations"),
    [((1, 28, 28), 2, 64), ((3, 32, 32), 256, 64), ((3, 64, 64), 256, 200)],
)
def test_a_step_of_the_dlt_on_a_gpu_is_small(shape, levels, operations):
    counted, peak = runpy.run_path(str(ROOT / "benchmarks/meta_step.py"))["step"](shape, levels)
    assert counted <= operations
    assert 1e8 < peak < 3e9
