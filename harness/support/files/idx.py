"""The IDX file format, in which MNIST and its relatives are published."""

import math
import struct
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

TYPES = {
    bytes([0, 0, code]): np.dtype(name)
    for code, name in {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}.items()
}


def read_header(stream: IO[bytes]) -> tuple[tuple[int, ...], np.dtype]:
    """Read the shape and the type of the array in an IDX file."""
    magic, axes = struct.unpack("3sB", stream.read(4))
    if magic not in TYPES:
        raise ValueError("this is no IDX file")
    return struct.unpack(f">{axes}I", stream.read(4 * axes)), TYPES[magic]


def read_idx(stream: IO[bytes]) -> NDArray[Any]:
    """Read the array in an IDX file, the format of MNIST.

    Args:
        stream: The file, open for reading bytes and decompressed.
    """
    shape, dtype = read_header(stream)
    size = math.prod(shape) * dtype.itemsize
    if len(content := stream.read(size)) < size:
        raise ValueError("it is shorter than its header says")
    return np.frombuffer(content, dtype).reshape(shape)
