"""Counts the memory that each torch model's queries would take on a GPU. It needs no GPU.

    python benchmarks/meta_queries.py

The queries run on torch's meta device, with everything hidden, and with as many examples as a task
puts in one call. That device holds no values. So masks and indices, which decide the shapes, are
also computed on the CPU. A mask that depends on real numbers is taken to be full.
"""

import contextlib

import numpy as np
import torch
from meta_step import Count
from tabulate import tabulate
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map_only
from torch.utils.weak import WeakIdKeyDictionary
from torch_models import torch_models, untrained

import harness
from harness_plugins.photos import Photos

DRAWS, OPERATIONS = 8, 6000
STEPS = 10_000  # of a series, whose one run is never cut into calls
TRAINING_EXAMPLES = {"images": 2, "photographs": 16, "table": 40, "series": 60}
SIZES = {  # the channels, side and levels of images, or else the columns
    "images": [(1, 28, 2), (3, 32, 256), (3, 64, 256)],
    "photographs": [(3, 32, 256)],
    "table": [10, 100],
    "series": [7],
}
META, CPU, aten = torch.device("meta"), torch.device("cpu"), torch.ops.aten
SHAPED_BY_VALUES = aten.nonzero.default, aten._unique2.default
INDEXING = aten.index.Tensor, aten.index_put_.default


class Enough(Exception):
    """The query has had all the operations that were allowed."""


class Hollow(Count):
    """Counts the meta device's memory, and keeps a twin on the CPU of its masks and indices."""

    def __init__(self, most_operations):
        super().__init__()
        self.most_operations, self.twins = most_operations, WeakIdKeyDictionary()

    def __torch_dispatch__(self, function, types, arguments=(), keywords=None):
        keywords = keywords or {}
        there = [one for one in tensors_in((arguments, keywords)) if one.is_meta]
        target = keywords.get("device") or (META if there else CPU)
        if target == CPU or function is aten._local_scalar_dense.default:
            return self._on_twins(function, arguments, keywords)
        self.operations += bool(there)
        if self.operations > self.most_operations:
            raise Enough
        result, twin = self._with_twin(function, arguments, keywords, there)
        self.twins.update(zip(tensors_in(result), tensors_in(twin), strict=False))
        self.note(result)
        return result

    def _with_twin(self, function, arguments, keywords, there):
        if function in SHAPED_BY_VALUES:
            twin = self._on_twins(function, arguments, keywords)
            return tree_map_only(torch.Tensor, lambda one: one.to(META), twin), twin
        if function in INDEXING:  # a mask decides the shape, so it must have its values
            indices = tree_map_only(torch.Tensor, self._mask_on_cpu, arguments[1])
            arguments = arguments[0], indices, *arguments[2:]
        result = function(*arguments, **keywords)
        is_real = any(one.is_floating_point() for one in tensors_in(result))
        if is_real or not all(one in self.twins for one in there):
            return result, None
        return result, self._on_twins(function, arguments, keywords)

    def _on_twins(self, function, arguments, keywords):
        arguments, keywords = tree_map_only(torch.Tensor, self._twin, (arguments, keywords))
        return function(*arguments, **keywords | ({"device": CPU} if "device" in keywords else {}))

    def _twin(self, tensor):
        if not tensor.is_meta or tensor in self.twins:
            return self.twins.get(tensor, tensor)
        return torch.full(tensor.shape, tensor.dtype == torch.bool, dtype=tensor.dtype)

    def _mask_on_cpu(self, index):
        return self._twin(index) if index.dtype == torch.bool else index


def tensors_in(nested):
    return list(filter(torch.is_tensor, tree_leaves(nested)))


class Constructors(TorchFunctionMode):
    """`torch.tensor` reaches a device with no operation that could be counted."""

    def __torch_function__(self, function, types, arguments=(), keywords=None):
        keywords = dict(keywords or {})
        if function is torch.tensor and (device := keywords.pop("device", None)):
            return function(*arguments, **keywords).to(device)
        return function(*arguments, **keywords)


def examples(kind, size, count):
    rng = np.random.default_rng(0)
    if kind == "photographs":
        return Photos().load(harness.Context(rng))[0].images[:count]
    if kind == "images":
        channels, side, levels = size
        values = rng.integers(levels, size=(count, channels, side, side), dtype=np.uint8)
        return harness.Images(values, levels=levels)
    return (harness.Table if kind == "table" else harness.Series)(rng.normal(size=(count, size)))


def ready(cls, kind, size):
    """Return a model for data of this size. Its memory does not depend on its training."""
    train = examples(kind, size, TRAINING_EXAMPLES[kind])
    (model := cls(epochs=1)).accept(train)
    return untrained(model, train)


def peaks(model, asked, draws=DRAWS, most_operations=OPERATIONS):
    """Return the most bytes that the device holds during each query, the weights included.

    A query is given up after `most_operations`, which should allow for its first pass.
    The model loses its weights to the device, so it can be counted only once.
    """
    hidden, ctx = asked.keep(np.False_), harness.Context(np.random.default_rng(0), "meta")
    calls = {"sample": [hidden, draws], "predict": [hidden], "log_likelihood": [hidden]}
    found = {}
    with Constructors(), Hollow(most_operations) as counter:
        for query, inputs in calls.items():
            if hasattr(model, query):
                counter.peak = counter.operations = 0
                with contextlib.suppress(Enough):
                    getattr(model, query)(*inputs, ctx)
                found[query] = counter.peak
    return found


def row_of(name, kind, cls, size):
    count = STEPS if kind == "series" else harness.chunk_size(examples(kind, size, 1))
    row = {"model": name, "kind": kind, "size": size}
    try:
        found = peaks(ready(cls, kind, size), examples(kind, size, count))
    except harness.UsageError:
        return row | {"sample": "declined"}
    return row | {query: f"{peak / 1e9:.2f}" for query, peak in found.items()}


if __name__ == "__main__":
    models = torch_models().items()
    rows = [row_of(name, kind, cls, size) for (name, kind), cls in models for size in SIZES[kind]]
    print("GB at the peak", tabulate(rows, "keys", "github", disable_numparse=True), sep="\n")
