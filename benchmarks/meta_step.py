"""Counts one training step of `dlt` through the kernels that a GPU uses, on torch's meta device.

    python benchmarks/meta_step.py

Prints the operations that are no views, and the peak of memory. It needs no GPU.
"""

import weakref

import numpy as np
import torch
from tabulate import tabulate
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from harness_plugins.latent_trees.learning import gradients
from harness_plugins.latent_trees.models import DenseLatentTree
from harness_plugins.latent_trees.tree import Tree

SIZES = [
    ((1, 28, 28), 2),
    ((3, 32, 32), 256),
    ((3, 64, 64), 256),
    ((3, 295, 295), 256),
    ((1, 512, 512), 256),
]


class Count(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.operations = self.peak = 0
        self.alive = weakref.WeakKeyDictionary()

    def __torch_dispatch__(self, function, types, arguments=(), keywords=None):
        result = function(*arguments, **(keywords or {}))
        self.operations += not (function.is_view or "view" in function.__name__)
        self.note(result)
        return result

    def note(self, result):
        for tensor in filter(torch.is_tensor, tree_leaves(result)):
            if tensor.is_meta:
                self.alive[tensor.untyped_storage()] = tensor.untyped_storage().nbytes()
        self.peak = max(self.peak, sum(self.alive.values()))


def step(shape, levels):
    """The operations and bytes of the gradient, with 20 bytes more for each parameter."""
    model = DenseLatentTree()
    geometry = model.geometry(shape, levels)
    with torch.device("meta"):
        weights = [torch.empty(layer.weight_shape) for layer in geometry.layers]
        tree = Tree(geometry, weights, torch.empty(model.states[-1]))
        pixels = torch.empty(model.batch_size, np.prod(shape), dtype=torch.int32)
    with Count() as count:
        gradients(tree, pixels, pixels)
    return count.operations, count.peak + 20 * geometry.parameters


if __name__ == "__main__":
    rows = [["x".join(map(str, shape)), levels, *step(shape, levels)] for shape, levels in SIZES]
    rows = [[*row, peak / 1e9] for *row, peak in rows]
    print(tabulate(rows, ["images", "levels", "operations", "GB"], "github", floatfmt=".2f"))
