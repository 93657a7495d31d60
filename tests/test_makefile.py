import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize(
    ("system", "folder", "other"), [("Windows_NT", "Scripts", "bin"), ("", "bin", "Scripts")]
)
def test_every_target_takes_its_programs_from_the_systems_own_folder(system, folder, other):
    command = ["make", "--dry-run", "--always-make", f"OS={system}"]
    targets = ["run", "test", "lint", "benchmark"]
    lines = subprocess.check_output([*command, *targets], cwd=Path(__file__).parents[1], text=True)
    assert f".venv/{folder}/harness run" in lines
    assert f".venv/{other}" not in lines
