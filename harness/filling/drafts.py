"""The hidden folder in which a filling is made, so that `--out` never holds a part of one."""

import contextlib
import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

DRAFT = re.compile(r"\.[0-9a-f]{32}")


@contextlib.contextmanager
def draft_in(out: Path) -> Iterator[Path]:
    """Yield a path for a draft, which is gone afterwards. Those of killed commands go at once.

    A draft is locked while its command runs. The system releases the lock of one that is killed.
    Folders that were made only to hold the draft go with it.
    """
    for left in out.glob(".*"):
        if DRAFT.fullmatch(left.name) and left.is_dir():
            with contextlib.suppress(Timeout), _lock(left).acquire(blocking=False):
                shutil.rmtree(left, ignore_errors=True)
    draft = out / f".{uuid.uuid4().hex}"
    new_folders = [folder for folder in draft.parents if not os.path.lexists(folder)]
    with _lock(draft):
        try:
            yield draft
        finally:
            shutil.rmtree(draft, ignore_errors=True)
            for folder in new_folders:
                with contextlib.suppress(OSError):  # it holds the filling, or was never made
                    folder.rmdir()


def _lock(draft: Path) -> FileLock:
    return FileLock(Path(tempfile.gettempdir(), f"harness-draft{draft.name}"))
