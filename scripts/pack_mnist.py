"""Rebuild the packaged MNIST from the four official files: python scripts/pack_mnist.py FOLDER"""

import gzip
import hashlib
import io
from pathlib import Path

import click
import numpy as np

from harness import read_idx
from harness_plugins.mnist import ARCHIVE
from harness_plugins.published.datasets import MNIST


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    arrays = {}
    for name, expected in MNIST.checksums.items():
        content = gzip.decompress((folder / f"{name}.gz").read_bytes())
        if hashlib.sha256(content).hexdigest() != expected:
            raise click.ClickException(f"{name}.gz is not the official file.")
        split, kind, *_ = name.split("-")
        array = read_idx(io.BytesIO(content))
        arrays[f"{split}_{kind}"] = np.packbits(array >= 128) if kind == "images" else array
    np.savez_compressed(ARCHIVE, allow_pickle=False, **arrays)


if __name__ == "__main__":
    main()
