"""Runs every torch model on a device that is not the CPU.

The device computes on the CPU, and refuses what a GPU refuses: an operation that mixes devices,
and NumPy's view of a tensor.
"""

import importlib
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map_only

import harness
from harness.running.registry import Registry
from harness.testing import trials

DEVICE = torch.device("meta")  # only its name is borrowed
ADAM = importlib.import_module("torch.optim.adam")
ENTRIES = {name: entry for name, (entry, *_) in sorted(Registry().entries["model"].items())}
CLASSES = [(name, cls) for name, entry in ENTRIES.items() for cls in entry.load_all()]
CLASSES += [("calibrated", type("Calibrated", (ENTRIES["dlt"].load(),), {"sampler": "calibrated"}))]
CASES = [
    pytest.param(name, cls, group[0], id=f"{name}-{kind.__name__}-{number}")
    for name, cls in CLASSES
    if hasattr(cls, "epochs")
    for kind in cls.handles or [harness.Images]
    for number, group in enumerate(trials.made_up_splits(kind))
]
SMALL = {"dlt": {"states": (4, 8)}, "rbm": {"units": 16}}
aten = torch.ops.aten
INDEXING = aten.index.Tensor, aten.index_put_.default, aten._index_put_impl_.default


class There(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, inner):
        layout = {"strides": inner.stride(), "storage_offset": inner.storage_offset()}
        made = cls._make_wrapper_subclass(
            cls, inner.shape, dtype=inner.dtype, device=DEVICE, **layout
        )
        made.inner = inner
        return made

    def tolist(self):
        return self.inner.tolist()

    @classmethod
    def __torch_dispatch__(cls, function, types, arguments=(), keywords=None):
        keywords = dict(keywords or {})
        checked = (arguments[0], *arguments[2:]) if function in INDEXING else (arguments, keywords)
        here = [t for t in tree_leaves(checked) if torch.is_tensor(t) and not isinstance(t, There)]
        there = any(isinstance(t, There) for t in tree_leaves((arguments, keywords)))
        if there and function is not aten.copy_.default and any(t.ndim for t in here):
            raise RuntimeError(f"{function} mixes devices")
        if target := keywords.get("device"):
            there, keywords["device"] = target.type == DEVICE.type, torch.device("cpu")
        inner, named = tree_map_only(There, lambda t: t.inner, (arguments, keywords))
        result = function(*inner, **named)
        if not there or function is aten.copy_.default:
            return arguments[0] if function is aten.copy_.default else result
        result = tree_map_only(torch.Tensor, There, result)
        return return_and_correct_aliasing(function, arguments, keywords, result)


class Operations(TorchDispatchMode):
    """Also sees those that make a tensor there from nothing."""

    def __torch_dispatch__(self, function, types, arguments=(), keywords=None):
        return There.__torch_dispatch__(function, types, arguments, keywords)


class Constructors(TorchFunctionMode):
    """These two copy their data without an operation."""

    def __torch_function__(self, function, types, arguments=(), keywords=None):
        keywords = dict(keywords or {})
        if function is torch.Tensor.new_tensor:
            return torch.tensor(arguments[1]).to(arguments[0])
        if function is torch.tensor and (device := keywords.pop("device", None)):
            return function(*arguments, **keywords).to(device)
        return function(*arguments, **keywords)


@pytest.fixture
def _stand_in(monkeypatch):
    monkeypatch.setattr(ADAM, "_device_dtype_check_for_fused", lambda *_, **__: None)
    with Operations(), Constructors():
        yield


@pytest.mark.usefixtures("_stand_in")
@pytest.mark.parametrize(
    "action", [lambda t: t + torch.ones(2), lambda t: t.numpy(), lambda t: torch.ones(2)[t.long()]]
)
def test_the_device_computes_and_refuses(action):
    there = torch.ones(2, device=DEVICE) / 2
    assert there.sum().item() == 1
    with pytest.raises((RuntimeError, TypeError), match=r"mixes devices|numpy"):
        action(there)


@pytest.mark.usefixtures("_stand_in")
@pytest.mark.parametrize(("name", "cls", "splits"), CASES)
def test_a_model_runs_there(name, cls, splits):
    """It is fitted, stored, loaded and asked there, and answers alike on the CPU."""
    cases = trials.usual_cases(*(split.examples for split in splits))
    model, again = cls(epochs=1, **SMALL.get(name, {})), cls()
    model.fit(cases.train[:20], harness.Context(np.random.default_rng(0), str(DEVICE)))
    model.save(Path())
    again.load(Path())
    for call in trials.usual_calls(cls, cases.shown):
        ours, theirs, loaded = (
            harness.Examinee(one, device=device).ask(call.query, *call.inputs)
            for one, device in ((model, str(DEVICE)), (again, "cpu"), (again, str(DEVICE)))
        )
        assert np.isclose(ours, theirs, 1e-2, 1e-2).mean() > 0.95
        assert np.allclose(ours, loaded)
    if name == "dlt":
        assert model.figures(harness.Context(device=str(DEVICE)))
