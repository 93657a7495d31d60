"""The built-in models that train with torch, for the checks that must cover every one."""

import importlib
import pkgutil
import tomllib
from pathlib import Path

import numpy as np

import harness

KINDS = {harness.Images: "images", harness.Table: "table", harness.Series: "series"}
WITH_A_NETWORK_FOR_PHOTOGRAPHS = "masked-diffusion", "one-pass"


def torch_models():
    """Return each class by its name and its kind of data. This needs no installed package."""
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
    found = {}
    for plugin in project["project"]["entry-points"]["harness"].values():
        for name, named in getattr(
            importlib.import_module(plugin), "harness_models", dict
        )().items():
            for one in named if isinstance(named, list) else [named]:
                cls = pkgutil.resolve_name(one) if isinstance(one, str) else one
                if hasattr(cls, "epochs"):
                    found[name, KINDS[(cls.handles or [harness.Images])[0]]] = cls
    return found | {
        (name, "photographs"): found[name, "images"] for name in WITH_A_NETWORK_FOR_PHOTOGRAPHS
    }


def untrained(model, train):
    """Return the model after a fit on the CPU that has everything but the training steps."""

    def without_steps(items, label=""):
        return iter(() if label == "training" else items)

    model.fit(train, harness.Context(np.random.default_rng(0), "cpu", without_steps))
    return model
