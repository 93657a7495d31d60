"""Packs the published records into one small file when the package is built."""

import gzip
import json
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

PICTURES = {"figures": {}, "curves": {}}  # two thirds of a record, and no part of a table


class WithPackedRecords(build_py):
    def run(self) -> None:
        super().run()
        if self.editable_mode:  # the folder itself is read
            return
        paths = sorted(Path("leaderboards").glob("*/*.json"))
        records = [json.loads(path.read_bytes()) | PICTURES for path in paths]
        content = json.dumps(records, separators=(",", ":")).encode()
        packed = Path(self.build_lib, "harness_leaderboards", "records.json.gz")
        packed.write_bytes(gzip.compress(content, mtime=0))


setup(cmdclass={"build_py": WithPackedRecords})
