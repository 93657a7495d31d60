"""Fashion-MNIST's files, and the splits that they hold."""

from io import BytesIO
from pathlib import Path

import harness

from .source import Source

LEVELS = 16

SOURCE = Source(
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


class FashionMnist(harness.Dataset):
    """Clothes in 16 grey levels: 60,000 + 10,000 images of 28x28."""

    public = True

    def load(self, ctx: harness.Context) -> tuple[harness.Split, harness.Split]:
        def split(name: str) -> harness.Split:
            grey, labels = (
                harness.read_idx(BytesIO(SOURCE.read(f"{name}-{kind}-ubyte", ctx)))
                for kind in ("images-idx3", "labels-idx1")
            )
            images = harness.Images(grey[:, None] // (256 // LEVELS), levels=LEVELS)
            return harness.Split(images, labels)

        return split("train"), split("t10k")
