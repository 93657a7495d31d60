"""On a GPU, the memory of a query grows neither with its examples nor with its draws."""

import pytest
import torch
from meta_queries import examples, peaks, ready
from torch_models import KINDS, torch_models

from harness.running.registry import Registry
from harness_plugins.shared.neural.blender import Blender

MODELS = torch_models()
# A size, and enough examples of it to fill a pass.
ASKED = {"images": ((3, 32, 256), 200), "table": (10, 500), "series": (7, 1500)}
ASKED["photographs"] = ASKED["images"]


def test_every_model_that_trains_is_covered():
    entries = Registry().entries["model"].items()
    classes = {cls for _, (entry, *_) in entries for cls in entry.load_all()}
    built_in = {cls for cls in classes if cls.__module__.startswith("harness_plugins")}
    assert set(MODELS.values()) == {cls for cls in built_in if hasattr(cls, "epochs")}
    assert {kind for _, kind in MODELS} == {*KINDS.values(), "photographs"}


def test_the_count_is_of_what_the_device_holds_at_once():
    class Wasteful:
        def predict(self, table, ctx):
            hidden = torch.tensor(~table.observed, device=ctx.device)  # 50 bytes
            for _ in range(3):
                torch.ones(int(hidden.sum()), 1000, device=ctx.device).cpu()

    assert peaks(Wasteful(), examples("table", 5, 10)) == {"predict": 50 + 50 * 1000 * 4}


@pytest.mark.parametrize(("name", "kind"), MODELS)
def test_a_query_is_bounded(name, kind):
    size, count = ASKED[kind]

    def peak(times):
        model, asked = ready(MODELS[name, kind], kind, size), examples(kind, size, times * count)
        assert isinstance(getattr(model, "network", None), Blender) == (kind == "photographs")
        return max(peaks(model, asked, draws=times * 16, most_operations=200).values())

    usual, larger = peak(1), peak(3)
    assert 1e6 < larger < min(1.5 * usual, 3e9)
