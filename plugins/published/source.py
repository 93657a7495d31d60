"""Published files: looked for on this computer, else downloaded, and checked either way."""

import gzip
import hashlib
import time
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from socket import gaierror
from urllib.error import HTTPError
from urllib.request import urlopen

from filelock import FileLock

import harness

CHUNK_BYTES = 2**16
TIMEOUT_SECONDS = 30
RETRIES, PAUSE_SECONDS = 3, 1.0  # the pause doubles each time


@dataclass(frozen=True)
class Source:
    name: str
    url: str  # of the folder that holds each file, with the suffix
    checksums: Mapping[str, str]  # SHA-256: once decompressed, where mirrors compress differently
    installed: Path | None = None  # where a system package puts the files
    suffix: str = ".gz"
    unpack: Callable[[bytes], bytes] = bytes  # gives what is checked and read, from an archive

    @property
    def folder(self) -> Path:
        return harness.data_dir() / self.name

    def read(self, file: str, ctx: harness.Context) -> bytes:
        """The decompressed content of one file."""
        path = self._find(file) or self._download(file, ctx)
        try:
            return self._checked(file, path.read_bytes())
        except (OSError, ValueError) as error:
            raise harness.UsageError(
                f"Cannot use {path} as {self.name} ({error}). Replace or delete it."
            ) from error

    def _find(self, file: str) -> Path | None:
        folders, names = filter(None, [self.folder, self.installed]), (f"{file}.gz", file)
        paths = (folder / name for folder in folders for name in names)
        return next(filter(Path.is_file, paths), None)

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

    def _checked(self, file: str, content: bytes) -> bytes:
        """The content, decompressed if need be: browsers often do that, and keep the name."""
        try:
            plain = gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise ValueError("it is cut short or damaged") from error
        plain = self.unpack(plain)
        if all(hashlib.sha256(one).hexdigest() != self.checksums[file] for one in (plain, content)):
            raise ValueError("its SHA-256 is not that of the published file")
        return plain


def _fetch(url: str, ctx: harness.Context) -> bytes:
    with urlopen(url, timeout=TIMEOUT_SECONDS) as response:
        starts = range(0, response.length or 0, CHUNK_BYTES)
        label = f"downloading {url.rpartition('/')[2]}"
        chunks = [response.read(CHUNK_BYTES) for _ in ctx.progress(starts, label)]
        return b"".join([*chunks, response.read()])  # all of it, where no length was announced
