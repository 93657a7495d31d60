"""Published files: looked for on this computer, else downloaded, and checked either way."""

import hashlib
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from http.client import HTTPException
from pathlib import Path
from socket import gaierror
from urllib.error import HTTPError
from urllib.request import urlopen

from filelock import FileLock

import harness

from . import archives

CHUNK_BYTES = 2**16
TIMEOUT_SECONDS = 30
RETRIES, PAUSE_SECONDS = 3, 1.0  # the pause doubles each time


@dataclass(frozen=True)
class Source:
    """Where a dataset's files are published, and how they are known.

    Attributes:
        name: The dataset's.
        url: Of the folder that holds each file, with the suffix.
        checksums: For each file, the SHA-256 of what `read` returns, or else of the download.
        installed: Where a system package puts the files.
        suffix: What a file's name has added when it is downloaded.
        members: If the file is an archive, a pattern for the names of the files that count in it.
        member_checksums: The SHA-1 of each of those, where only the download's SHA-256 is known.
    """

    name: str
    url: str
    checksums: Mapping[str, str]
    installed: Path | None = None
    suffix: str = ".gz"
    members: str | None = None
    member_checksums: Mapping[str, str] = field(default_factory=dict)

    @property
    def folder(self) -> Path:
        return harness.data_dir() / self.name

    def read(self, file: str, ctx: harness.Context) -> bytes:
        """Return a file decompressed, or an archive's members end to end, sorted by name."""
        path = self._find(file) or self._download(file, ctx)
        try:
            return self._checked(file, path if path.is_dir() else path.read_bytes())
        except (OSError, ValueError) as error:
            raise harness.UsageError(
                f"Cannot use {path} as {self.name} ({error}). Replace or delete it."
            ) from error

    def _find(self, file: str) -> Path | None:
        """Return the file, or else the folder into which it was unpacked."""
        # Some programs restore the name that gzip stored, which for MNIST has a dot.
        names = f"{file}.gz", file, file.replace("-idx", ".idx")
        folders = filter(None, [self.folder, self.installed])
        paths = (folder / name for folder in folders for name in names)
        if found := next(filter(Path.is_file, paths), None):
            return found
        parts = [self.members, "*.zip"] if self.members else []
        return self.folder if any(any(self.folder.rglob(part)) for part in parts) else None

    def _download(self, file: str, ctx: harness.Context) -> Path:
        path, url = self.folder / (file + self.suffix), f"{self.url}/{file}{self.suffix}"
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder / ".lock"):
                if not path.exists():  # another process may have fetched it while this one waited
                    draft = path.with_suffix(".part")
                    draft.write_bytes(self._fetched(file, url, ctx))
                    draft.replace(path)
        except (OSError, HTTPException, ValueError) as error:
            missing = ", ".join(
                name + self.suffix for name in self.checksums if not self._find(name)
            )
            raise harness.UsageError(
                f"Could not download {url} ({error}). Try again, or put {missing} in "
                f"{self.folder}. HARNESS_DATA_DIR sets the folder above it."
            ) from error
        return path

    def _fetched(self, file: str, url: str, ctx: harness.Context, retries: int = RETRIES) -> bytes:
        """A checked download. Only a refusal or an unknown host is not worth another try."""
        try:
            self._checked(file, content := _fetch(url, ctx))
        except (OSError, HTTPException, ValueError) as error:
            refused = isinstance(error, HTTPError) and error.code < 500 and error.code != 429
            if refused or not retries or isinstance(getattr(error, "reason", None), gaierror):
                raise
            time.sleep(PAUSE_SECONDS * 2 ** (RETRIES - retries))
            return self._fetched(file, url, ctx, retries - 1)
        return content

    def _checked(self, file: str, found: bytes | Path) -> bytes:
        """Return what `read` does, from a file's content or from a folder."""
        try:
            parts = self._parts(file, found)
        except archives.DAMAGE as error:
            raise ValueError("it is cut short or damaged") from error
        plain = b"".join(parts[name] for name in sorted(parts))
        wholes = [plain] if isinstance(found, Path) else [found, plain]
        if any(hashlib.sha256(one).hexdigest() == self.checksums[file] for one in wholes):
            return plain
        sums = {name: hashlib.sha1(part).hexdigest() for name, part in parts.items()}
        if parts and sums == self.member_checksums:
            return plain
        if lacking := sorted(self.member_checksums.keys() - parts.keys()):
            raise ValueError(f"it lacks {', '.join(lacking)}")
        algorithm = "SHA-1" if self.member_checksums else "SHA-256"
        raise ValueError(f"its {algorithm} is not that of the published file")

    def _parts(self, file: str, found: bytes | Path) -> dict[str, bytes]:
        if isinstance(found, Path):
            return dict(archives.in_folder(found, self.members or file))
        plain = archives.decompressed(found)
        return dict(archives.in_archive(plain, self.members)) if self.members else {file: plain}


def _fetch(url: str, ctx: harness.Context) -> bytes:
    with urlopen(url, timeout=TIMEOUT_SECONDS) as response:
        starts = range(0, response.length or 0, CHUNK_BYTES)
        label = f"downloading {url.rpartition('/')[2]}"
        chunks = [response.read(CHUNK_BYTES) for _ in ctx.progress(starts, label)]
        return b"".join([*chunks, response.read()])  # all of it, where no length was announced
