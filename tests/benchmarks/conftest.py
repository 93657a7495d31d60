import sys
from pathlib import Path

# The scripts there import each other, as they can when one is run.
sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
