"""Networks in safetensors files that hold their own sizes, so they open under any options."""

from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import nn

FILE = "model.safetensors"


class Sized(nn.Module):
    """A network that keeps the arguments of its constructor among its weights."""

    def __init__(self, *sizes: int) -> None:
        super().__init__()
        self.register_buffer("shape", torch.tensor(sizes))


def store(network: Sized, folder: Path) -> None:
    state = {name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items()}
    save_file(state, Path(folder, FILE), {"network": type(network).__name__})


def holds(folder: Path, cls: type[Sized]) -> bool:
    """Return whether the stored network says that it is of this class."""
    with safe_open(Path(folder, FILE), "pt") as file:
        return bool(file.metadata() == {"network": cls.__name__})


def restore[N: Sized](cls: type[N], folder: Path) -> N:
    state = load_file(Path(folder, FILE))
    network = cls(*state["shape"].tolist())
    network.load_state_dict(state)
    return network
