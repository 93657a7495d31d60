"""The arrays in a file, known by their headers until they are loaded."""

import contextlib
import gzip
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import IO, Any, cast

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from ...errors import UsageError, blamed_on
from . import idx

Opener = Callable[[], IO[bytes]]

MOST_ARRAY_BYTES = 2**32
HDF5, MATLAB = b"\x89HDF", b"MATLAB"
MATLAB_TYPES = {"double": "f8", "single": "f4", "logical": "?", "char": "U1"}


@dataclass(frozen=True)
class Header:
    """The shape and type of an array in a file, and the means to load it."""

    key: str  # within its file; empty for a file's only array
    shape: tuple[int, ...]
    dtype: np.dtype
    _load: Callable[[], NDArray[Any]]

    def check(self, name: str) -> None:
        """Refuse an array of objects, or one that is too large. Messages call it `name`."""
        if self.dtype.hasobject:
            raise UsageError(
                f"{name} holds objects, such as pickles or cells, which are never loaded. "
                "Save an array of numbers, with images of one size."
            )
        if (size := math.prod(self.shape) * self.dtype.itemsize) > MOST_ARRAY_BYTES:
            raise UsageError(
                f"{name} takes {size / 2**30:,.1f} GiB, and the limit is "
                f"{MOST_ARRAY_BYTES // 2**30} GiB. Save fewer images, or save them as uint8."
            )

    def load(self, name: str) -> NDArray[Any]:
        """Check the array and load it. Messages call it `name`."""
        self.check(name)
        with blamed_on(name):
            return self._load()


def headers(opener: Opener) -> list[Header] | None:
    """Return the headers in an .npy, IDX, MATLAB or HDF5 file, or None for any other file.

    A file is known by its content, since names and compression change on the way.
    """
    with _unzipped(opener) as stream:
        start = stream.read(16)
        stream.seek(0)
        if start.startswith(npy.MAGIC_PREFIX):
            first = npy.read_magic(stream) == (1, 0)
            read = npy.read_array_header_1_0 if first else npy.read_array_header_2_0
            shape, _, dtype = read(stream)
            return [Header("", shape, dtype, partial(_through, opener, npy.read_array))]
        if start.startswith(tuple(idx.TYPES)):
            return [Header("", *idx.read_header(stream), partial(_through, opener, idx.read_idx))]
        if start.startswith((HDF5, MATLAB + b" 7.3")):
            return _of_hdf5(opener, stream, from_matlab=start.startswith(MATLAB))
        return _of_matlab(opener, stream) if start.startswith(MATLAB) else None


def _of_matlab(opener: Opener, stream: IO[bytes]) -> list[Header]:
    from scipy.io import loadmat, whosmat

    def read(key: str, stream: IO[bytes]) -> Any:
        return loadmat(stream, variable_names=[key], mat_dtype=True)[key]

    return [
        Header(
            key,
            shape,
            np.dtype(kind if "int" in kind else MATLAB_TYPES.get(kind, "O")),
            partial(_through, opener, partial(read, key)),
        )
        for key, shape, kind in whosmat(stream)
    ]


def _of_hdf5(opener: Opener, stream: IO[bytes], from_matlab: bool) -> list[Header]:
    """Return the headers in an HDF5 file. One from MATLAB has its axes in reverse."""
    import h5py

    def read(key: str, stream: IO[bytes]) -> Any:
        with h5py.File(stream) as file:
            return file[key][()].T if from_matlab else file[key][()]

    def note(key: str, item: Any) -> None:
        if isinstance(item, h5py.Dataset) and not key.startswith("#"):
            shape = (item.shape or ())[:: -1 if from_matlab else 1]
            found.append(
                Header(key, shape, item.dtype, partial(_through, opener, partial(read, key)))
            )

    found: list[Header] = []
    with h5py.File(stream) as file:
        file.visititems(note)
    return found


def _through(opener: Opener, read: Callable[[IO[bytes]], Any]) -> Any:
    with _unzipped(opener) as stream:
        return read(stream)


@contextlib.contextmanager
def _unzipped(opener: Opener) -> Iterator[IO[bytes]]:
    with opener() as file:
        packed = file.read(2) == b"\x1f\x8b"
        file.seek(0)
        with gzip.open(file) if packed else contextlib.nullcontext(file) as stream:
            yield cast(IO[bytes], stream)
