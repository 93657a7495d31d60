"""Small parts that the networks share."""

from torch import Tensor, nn
from torch.nn import functional


def normalised(features: Tensor) -> Tensor:
    return functional.layer_norm(features, features.shape[-1:])


def zeroed(layer: nn.Module) -> nn.Module:
    """Zero a layer. A branch that starts by adding nothing lets a network train at a high rate."""
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer
