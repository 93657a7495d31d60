import gzip
import hashlib
import io
import tarfile

import numpy as np
import pytest

from harness_plugins.published.datasets import CIFAR, FASHION, Cifar10, FashionMnist


@pytest.mark.skipif(not FASHION.installed.is_dir(), reason="needs Debian's dataset-fashion-mnist")
def test_debians_files_give_the_published_splits_in_16_levels(ctx):
    train, test = FashionMnist().load(ctx)
    assert train.images.values.shape == (60_000, 1, 28, 28)
    assert np.bincount(train.labels).tolist() == [6000] * 10
    assert np.bincount(test.labels).tolist() == [1000] * 10
    content = gzip.decompress((FASHION.installed / "t10k-images-idx3-ubyte.gz").read_bytes())
    grey = np.frombuffer(content, np.uint8, offset=16).astype(int)
    assert test.images.levels == 16
    assert np.array_equal(test.images.values.ravel(), grey * 16 // 256)


def test_cifar_is_read_from_its_archive_by_the_checksum_of_that(ctx, monkeypatch):
    rows = ctx.rng.integers(256, size=(6, 2, 3073), dtype=np.uint8)
    CIFAR.folder.mkdir(parents=True)
    with tarfile.open(path := CIFAR.folder / "cifar-10-binary.tar.gz", "w:gz") as archive:
        names = [*(f"data_batch_{number}" for number in range(1, 6)), "test_batch"]
        for name, batch in zip(names, rows, strict=True):
            entry = tarfile.TarInfo(f"cifar-10-batches-bin/{name}.bin")
            entry.size = batch.size
            archive.addfile(entry, io.BytesIO(batch.tobytes()))
    monkeypatch.setitem(CIFAR.checksums, path.stem, hashlib.sha256(path.read_bytes()).hexdigest())
    train, test = Cifar10().load(ctx)
    assert (len(train), test.labels.tolist()) == (10, rows[5, :, 0].tolist())
    assert test.images.values[1, 2, 3, 4] == rows[5, 1, 1 + 2 * 1024 + 3 * 32 + 4]
