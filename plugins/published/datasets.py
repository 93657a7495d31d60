"""Each dataset's files, and the splits that they hold."""

from io import BytesIO
from pathlib import Path

import numpy as np

import harness

from .source import Source

FASHION = Source(
    name="fashion-mnist",
    url="http://fashion-mnist.s3-website.eu-central-1.amazonaws.com",
    installed=Path("/usr/share/datasets/fashion-mnist"),  # Debian's dataset-fashion-mnist
    checksums={
        "train-images-idx3-ubyte": "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888",  # noqa: E501
        "train-labels-idx1-ubyte": "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",  # noqa: E501
        "t10k-images-idx3-ubyte": "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",  # noqa: E501
        "t10k-labels-idx1-ubyte": "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34",  # noqa: E501
    },
)
MNIST = Source(
    name="mnist-grey",
    url="https://ossci-datasets.s3.amazonaws.com/mnist",
    checksums={
        "train-images-idx3-ubyte": "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",  # noqa: E501
        "train-labels-idx1-ubyte": "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",  # noqa: E501
        "t10k-images-idx3-ubyte": "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",  # noqa: E501
        "t10k-labels-idx1-ubyte": "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",  # noqa: E501
    },
)
CIFAR = Source(
    name="cifar-10",
    url="https://www.cs.toronto.edu/~kriz",
    checksums={
        "cifar-10-binary.tar": "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd"
    },
    members="[dt]*_batch*.bin",
    member_checksums={  # as Apache MXNet lists them
        "data_batch_1.bin": "aadd24acce27caa71bf4b10992e9e7b2d74c2540",
        "data_batch_2.bin": "c0ba65cce70568cd57b4e03e9ac8d2a5367c1795",
        "data_batch_3.bin": "1dd00a74ab1d17a6e7d73e185b69dbf31242f295",
        "data_batch_4.bin": "aab85764eb3584312d3c7f65fd2fd016e36a258e",
        "data_batch_5.bin": "26e2849e66a845b7f1e4614ae70f4889ae604628",
        "test_batch.bin": "67eb016db431130d61cd03c7ad570b013799c88c",
    },
)

Splits = tuple[harness.Split, harness.Split]


class FashionMnist(harness.Dataset):
    """Clothes in 16 grey levels: 60,000 + 10,000 images of 28x28."""

    public = True

    def load(self, ctx: harness.Context) -> Splits:
        return _like_mnist(FASHION, 16, ctx)


class GreyMnist(harness.Dataset):
    """Handwritten digits in all their 256 grey levels: 60,000 + 10,000 images of 28x28."""

    public = True

    def load(self, ctx: harness.Context) -> Splits:
        return _like_mnist(MNIST, 256, ctx)


class Cifar10(harness.Dataset):
    """Photographs of ten classes: 50,000 + 10,000 colour images of 32x32."""

    def load(self, ctx: harness.Context) -> Splits:
        content = CIFAR.read("cifar-10-binary.tar", ctx)
        rows = np.frombuffer(content, np.uint8).reshape(-1, 1 + 3 * 32 * 32)  # a label, an image
        train, test = (
            harness.Split(
                harness.Images(part[:, 1:].reshape(-1, 3, 32, 32), levels=256), part[:, 0].copy()
            )
            for part in np.split(rows, [len(rows) * 5 // 6])  # the last of six batches is the test
        )
        return train, test


def _like_mnist(source: Source, levels: int, ctx: harness.Context) -> Splits:
    def split(name: str) -> harness.Split:
        grey, labels = (
            harness.read_idx(BytesIO(source.read(f"{name}-{kind}-ubyte", ctx)))
            for kind in ("images-idx3", "labels-idx1")
        )
        return harness.Split(
            harness.Images(grey[:, None] // (256 // levels), levels=levels), labels
        )

    return split("train"), split("t10k")
