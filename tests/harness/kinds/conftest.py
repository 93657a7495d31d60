import gzip
import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import harness
from harness.running.datasets import Source
from harness.running.registry import Registry
from harness.running.request import RUN, Request


@pytest.fixture
def grey():
    """24 images of 9x7."""
    return np.random.default_rng(0).integers(256, size=(24, 9, 7), dtype=np.uint8)


@pytest.fixture
def colour():
    return np.random.default_rng(1).integers(256, size=(24, 9, 7, 3), dtype=np.uint8)


class Save:
    """Each method writes one format, and returns the path."""

    def npy(self, array, name="data.npy"):
        np.save(name, array)
        return name

    def npz(self, **arrays):
        np.savez_compressed("data.npz", **arrays)
        return "data.npz"

    def idx(self, array, name="data-idx3-ubyte"):
        content = struct.pack(f">3sB{array.ndim}I", b"\0\0\x08", array.ndim, *array.shape)
        content += array.tobytes()
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
        return name

    def pictures(self, images, pattern="data/{}.png", start=0, **options):
        for index, image in enumerate(images, start):
            path = Path(pattern.format(index))
            path.parent.mkdir(parents=True, exist_ok=True)
            (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(
                path, **options
            )
        return pattern.partition("/")[0]


@pytest.fixture
def save():
    return Save()


@pytest.fixture
def load():
    """The two splits, with options as a user would give them."""

    def call(path, **options):
        data = Source(str(path), reading=Request(RUN, **options).reading).load(Registry())
        call.summary = data.summary
        return data.train, data.test

    return call


@pytest.fixture
def same():
    """Whether two pairs of splits have the same images."""
    return lambda *pairs: len({harness.digest([s.images for s in pair]) for pair in pairs}) == 1
