import gzip
import hashlib
import shutil
from pathlib import Path

import numpy as np
import pytest

import harness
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


@pytest.fixture
def batches(ctx, monkeypatch):
    """Six small batches in the folder `unpacked`, which pass for the published ones."""
    rows = ctx.rng.integers(256, size=(6, 2, 3073), dtype=np.uint8)
    (folder := Path("unpacked/cifar-10-batches-bin")).mkdir(parents=True)
    (folder / "batches.meta.txt").write_text("airplane")
    (folder / "._test_batch.bin").write_text("what macOS adds")
    for name, batch in zip(CIFAR.member_checksums, rows, strict=True):
        (folder / name).write_bytes(batch)
        monkeypatch.setitem(CIFAR.member_checksums, name, hashlib.sha1(batch).hexdigest())
    return rows


def packed(form, name):
    CIFAR.folder.mkdir(parents=True)
    return Path(shutil.make_archive("made", form, "unpacked")).rename(CIFAR.folder / name)


@pytest.mark.parametrize(
    "put",
    [
        lambda: packed("gztar", "cifar-10-binary.tar.gz"),
        lambda: packed("tar", "cifar-10-binary.tar.gz"),
        lambda: packed("tar", "cifar-10-binary.tar"),
        lambda: shutil.copytree("unpacked", CIFAR.folder),
    ],
    ids=["packed otherwise", "decompressed by a browser", "decompressed", "unpacked"],
)
def test_cifar_is_read_in_any_form(ctx, batches, put):
    put()
    train, test = Cifar10().load(ctx)
    assert train.labels.tolist() == batches[:5, :, 0].ravel().tolist()
    assert test.labels.tolist() == batches[5, :, 0].tolist()
    assert test.images.values[1, 2, 3, 4] == batches[5, 1, 1 + 2 * 1024 + 3 * 32 + 4]


def test_cifars_download_is_known_by_its_own_checksum(ctx, batches, monkeypatch):
    Path("unpacked/cifar-10-batches-bin/test_batch.bin").write_bytes(batches[0])
    path = packed("gztar", "cifar-10-binary.tar.gz")
    with pytest.raises(harness.UsageError, match=r"tar\.gz as cifar-10 .*SHA-1 is not"):
        Cifar10().load(ctx)
    monkeypatch.setitem(CIFAR.checksums, path.stem, hashlib.sha256(path.read_bytes()).hexdigest())
    assert Cifar10().load(ctx)[1].labels.tolist() == batches[0, :, 0].tolist()


@pytest.mark.usefixtures("batches")
def test_a_part_of_cifar_is_refused_with_the_cause(ctx):
    path = packed("tar", "cifar-10-binary.tar")
    path.write_bytes(path.read_bytes()[:12_000])
    with pytest.raises(harness.UsageError, match="cut short"):
        Cifar10().load(ctx)
    path.unlink()
    shutil.copytree("unpacked", CIFAR.folder / "here", ignore=shutil.ignore_patterns("*_3.bin"))
    with pytest.raises(harness.UsageError, match=r"lacks data_batch_3\.bin"):
        Cifar10().load(ctx)


def test_a_file_of_mnist_is_found_under_the_name_that_gzip_stored(ctx, monkeypatch):
    FASHION.folder.mkdir(parents=True)
    (FASHION.folder / "t10k-labels.idx1-ubyte").write_bytes(b"labels")
    name = "t10k-labels-idx1-ubyte"
    monkeypatch.setitem(FASHION.checksums, name, hashlib.sha256(b"labels").hexdigest())
    assert FASHION.read(name, ctx) == b"labels"
